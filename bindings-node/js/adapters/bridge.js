// What an adapter does with a session, in no framework's terms.
const { isDeepStrictEqual } = require("node:util");

/** @import { Decision, Fields, Notice, Outcome, Session, ToolResult } from "agentcore" */
/** @typedef {{toolName: string, input: any, toolCallId: string}} Call A tool call as the model made it. */

const STOPPED = "A hook stopped the agent.";

/** A hook blocked the prompt. The message is for the user. */
class Stopped extends Error {
  name = "Stopped";
}

/** @param {unknown[]} texts */
const join = (texts) => texts.filter((text) => typeof text === "string" && text).join("\n\n");

/** @param {unknown} value */
const asJson = (value) => JSON.parse(JSON.stringify(value) ?? "null");

/** One conversation's turns. */
class Bridge {
  #session;
  #show;
  #pause;
  #hasStarted = false;
  /** @type {unknown[]} */
  #context = [];
  /** True from when a hook ends the turn until the next prompt. */
  isStopped = false;
  /** Why, for the user. */
  stopReason = STOPPED;

  /**
   * @param {Session} session
   * @param {(line: string) => unknown} show
   * @param {boolean} pause
   */
  constructor(session, show, pause) {
    this.#session = session;
    this.#show = show;
    this.#pause = pause;
  }

  /** What hooks have said for the model since it was last taken. */
  takeContext() {
    return join(this.#context.splice(0));
  }

  /** @param {string} context What could not be delivered, to go with the next message to the model. */
  keepContext(context) {
    this.#context.push(context);
  }

  instructions() {
    const listing = this.#session.skillListing();
    return listing && `These skills can be used through the Skill tool:\n\n${listing}`;
  }

  /**
   * Opens a turn, or throws `Stopped` if the prompt must be dropped.
   * @param {string} prompt
   * @param {boolean} hasHistory
   * @param {AbortSignal} [signal]
   */
  async submit(prompt, hasHistory, signal) {
    this.isStopped = false;
    if (!this.#hasStarted) {
      const start = await this.#session.emit("SessionStart", { source: hasHistory ? "resume" : "startup" }, { signal });
      this.#hasStarted = true;
      this.#context.push(...start.context, start.values.initialUserMessage);
      if (this.#heed(start, start.stopped)) throw new Stopped(start.reason ?? STOPPED);
    }
    const outcome = await this.#session.emit("UserPromptSubmit", { prompt }, { signal });
    if (this.#heed(outcome, outcome.blocked || outcome.stopped)) throw new Stopped(outcome.reason ?? STOPPED);
    this.#context.push(...outcome.context);
    this.#session.record("user", prompt);
  }

  /**
   * @param {Call} call
   * @param {AbortSignal} [signal]
   */
  decision({ toolName, input, toolCallId }, signal) {
    return this.#session.authorize(toolName, input, { id: toolCallId, signal });
  }

  /**
   * The decision to put to a person, if the framework must pause.
   * @param {Call} call
   * @param {boolean} insist Ask about an allowed call too.
   * @param {AbortSignal} [signal]
   */
  async question(call, insist, signal) {
    if (this.isStopped) return undefined;
    const decision = await this.decision(call, signal);
    if (decision.stopped && this.#heed(decision, true)) return undefined;
    const asks = decision.behavior === "ask" ? this.#pause || insist : decision.behavior === "allow" && insist;
    return asks ? decision : undefined;
  }

  /**
   * Passes the gate, runs the tool and fires the after-hooks. It throws the tool's own error, or a refusal.
   * @param {Call} call
   * @param {((input: any) => Promise<unknown>) | undefined} execute Without it, the tool is the session's.
   * @param {{approved: boolean, signal?: AbortSignal}} options
   * @returns {Promise<{output: unknown} | {content: Fields[]}>} The tool's own output, if that stands.
   */
  async call({ toolName, input, toolCallId }, execute, options) {
    if (this.isStopped) throw new Error(STOPPED);
    /** @type {{output?: unknown, error?: unknown}} */
    const ran = {};
    /** @param {Fields} allowed */
    const run = async (allowed) => {
      try {
        // The input that was validated may hold values, such as dates, that JSON loses.
        ran.output = await execute?.(isDeepStrictEqual(allowed, asJson(input)) ? input : allowed);
        return asJson(ran.output);
      } catch (error) {
        throw (ran.error = error);
      }
    };
    const result = await this.#session.callTool(toolName, input, { ...options, id: toolCallId, run: execute && run });
    // That a server is connecting is no news for the user, and the inventory has its state.
    const notices = (await this.#session.notices()).filter((notice) => notice.kind !== "server");
    for (const report of [result, ...notices]) {
      this.#report(report);
      this.#context.push(...report.context);
    }
    this.isStopped ||= result.stopped;
    if (result.stopped) this.stopReason = result.messages.at(-1) ?? STOPPED;
    if (result.error) throw ran.error ?? new Error(join(result.content.map((block) => block.text)));
    return execute && !result.replaced ? { output: ran.output } : { content: result.content };
  }

  /**
   * Fires Stop. If the turn must go on, what to tell the model joins the context.
   * @param {string} answer
   * @param {AbortSignal} [signal]
   */
  async stop(answer, signal) {
    if (this.isStopped) return false;
    this.#session.record("assistant", answer);
    const outcome = await this.#session.emit("Stop", { last_assistant_message: answer }, { signal });
    if (this.#heed(outcome, outcome.stopped) || !outcome.blocked) return false;
    this.#context.push(join([outcome.reason, ...outcome.context]) || "A Stop hook says to go on.");
    return true;
  }

  /**
   * @param {Outcome | Decision} result
   * @param {boolean} endsTurn
   */
  #heed(result, endsTurn) {
    this.#report(result);
    if (endsTurn) this.#show((this.stopReason = result.reason ?? STOPPED));
    this.isStopped ||= endsTurn;
    return endsTurn;
  }

  /** @param {Outcome | Decision | ToolResult | Notice} result */
  #report({ messages, failures }) {
    for (const line of [...messages, ...failures.map(({ hook, message }) => `${hook}: ${message}`)]) this.#show(line);
  }
}

exports.Bridge = Bridge;
exports.Stopped = Stopped;
exports.join = join;
