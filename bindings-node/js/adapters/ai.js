// Vercel's AI SDK: `generateText(await extensions.apply({model, tools, prompt}))`, the same for `streamText`, and
// `extensions.attach(agent)` for a `ToolLoopAgent`.
const { isDeepStrictEqual } = require("node:util");

const convert = require("./ai-messages");
const { observer } = require("./ai-observer");

/** @import { Decision, Fields, Session } from "agentcore" */
/** @import * as sdk from "ai" with { "resolution-mode": "import" } */
/**
 * What belongs to one call of `generateText` or `streamText`.
 * @typedef {object} Run
 * @property {sdk.Experimental_Steering} steering
 * @property {AbortSignal} [signal]
 */

// The SDK's own default is one step, in which no model could act on a refusal. This is its `ToolLoopAgent`'s.
const DEFAULT_STEPS = 20;

/** A hook blocked the prompt or ended the turn. The message is for the user. */
class Stopped extends Error {
  name = "Stopped";
}

// The SDK is an ES module, which not every Node can require.
const loadSdk = () => import("ai");

/**
 * @param {Fields} options
 * @returns {Promise<Run>}
 */
async function runOf({ experimental_steering: steering, abortSignal: signal }) {
  return { steering: steering ?? (await loadSdk()).experimental_createSteering(), signal };
}

/**
 * A tool's final output. Earlier ones are held back, since the after-hooks have not seen them.
 * @param {any} returned
 */
async function finalOutput(returned) {
  if (!returned?.[Symbol.asyncIterator]) return await returned;
  let last;
  for await (const output of returned) last = output;
  return last;
}

/**
 * What the host's own `toolApproval` or `needsApproval` says, which the gate's `toolApproval` would otherwise hide.
 * @param {Fields} options
 * @param {Fields} request
 * @returns {Promise<{type?: string, reason?: string}>}
 */
async function hostApproval({ toolApproval, tools }, request) {
  const { toolCall, messages, toolsContext, runtimeContext } = request;
  const context = toolsContext?.[toolCall.toolName];
  const about = { toolCallId: toolCall.toolCallId, messages, context, toolContext: context, runtimeContext };
  const own = toolApproval?.[toolCall.toolName] ?? tools?.[toolCall.toolName]?.needsApproval;
  let status = own;
  if (typeof toolApproval === "function") status = await toolApproval(request);
  else if (typeof own === "function") status = await own(toolCall.input, about);
  if (status === true) return { type: "user-approval" };
  return typeof status === "string" ? { type: status } : status || {};
}

/** Gives calls of the AI SDK one session's hooks, rules, skills and MCP tools. */
class Extensions {
  #session;
  #show;
  #pause;
  /** @type {sdk.UserModelMessage[]} Context that a call ended too early to give the model. The next call gives it. */
  #undelivered = [];

  /**
   * @param {Session} session
   * @param {object} [options]
   * @param {(line: string) => unknown} [options.show] Takes text for the user. The default is a process warning.
   * @param {boolean} [options.pause] If false, a call that needs a person goes to the session's `approve`.
   */
  constructor(session, { show = (line) => process.emitWarning(line, "agentcore"), pause = true } = {}) {
    this.#session = session;
    this.#show = show;
    this.#pause = pause;
  }

  /**
   * What to show the person for an approval request's `toolCall`. Its `input` is what will run.
   * @param {{toolName: string, input: unknown, toolCallId: string}} toolCall
   * @returns {Promise<Decision>}
   */
  decision({ toolName, input, toolCallId }) {
    return this.#session.authorize(toolName, /** @type {Fields} */ (input), { id: toolCallId });
  }

  /**
   * Takes the prompt, and gives the options for one call of `generateText` or `streamText`. It throws `Stopped` if the
   * prompt is blocked, and a `TypeError` for a tool that cannot be gated.
   * @template {{model: unknown, tools?: Record<string, sdk.Tool>}} const Options
   * @param {Options} given
   * @returns {Promise<Options>}
   */
  async apply(given) {
    /** @type {Fields} */
    const options = given;
    // An agent drops the steering and the callbacks that its `prepareCall` returns, and hooks would be lost with them.
    if (options.prepareCall || (options.prompt ?? options.messages) === undefined) {
      throw new TypeError("apply takes the options of one call, with its prompt; for a ToolLoopAgent, use attach");
    }
    const run = await runOf(options);
    const onStepEnd = this.#onStepEnd(run, options.onStepEnd ?? options.onStepFinish);
    return { ...given, ...(await this.#prepare(options, run)), experimental_steering: run.steering, onStepEnd };
  }

  /**
   * Returns an agent with the settings of this `ToolLoopAgent`, each of whose calls is gated as `apply` would gate it.
   * @template {{settings: object, version: string, id?: string, tools: object, generate: any, stream: any}} Agent
   * @param {Agent} agent
   * @returns {Pick<Agent, "version" | "id" | "tools" | "generate" | "stream">}
   */
  attach(agent) {
    /** @type {Fields} */
    const settings = agent.settings;
    if (!settings) throw new TypeError("attach takes a ToolLoopAgent");
    /** @type {(method: "generate" | "stream") => (call: Fields) => Promise<any>} */
    const gated = (method) => async (call) => {
      const [{ ToolLoopAgent }, run] = await Promise.all([loadSdk(), runOf(call)]);
      const prepareCall = async (/** @type {Fields} */ given) => {
        const options = (await settings.prepareCall?.(given)) ?? given;
        return { ...options, ...(await this.#prepare(options, run)) };
      };
      const onStepEnd = this.#onStepEnd(run, call.onStepEnd ?? call.onStepFinish);
      const copy = new ToolLoopAgent(/** @type {any} */ ({ ...settings, prepareCall }));
      return copy[method](/** @type {any} */ ({ ...call, experimental_steering: run.steering, onStepEnd }));
    };
    // The SDK's UI functions read these tools to turn stored outputs back into messages.
    const tools = Object.entries(/** @type {Fields} */ (agent.tools ?? {})).map(([name, tool]) => [
      name,
      { ...tool, toModelOutput: convert.toModelOutput(tool) },
    ]);
    const { version, id } = agent;
    return { version, id, tools: Object.fromEntries(tools), generate: gated("generate"), stream: gated("stream") };
  }

  /**
   * Gives the session the prompt, if there is a new one, and returns the options that replace the host's.
   * @param {Fields} options
   * @param {Run} run
   */
  async #prepare(options, run) {
    const [ai, session, { signal }] = [await loadSdk(), this.#session, run];
    const { prompt, messages = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt } = options;
    const approved = convert.approvedCalls(messages);
    /** @type {Fields} */
    const tools = {};
    for (const [name, tool] of Object.entries(/** @type {Fields} */ (options.tools ?? {}))) {
      if (!tool.execute && !tool.isProviderExecuted)
        throw new TypeError(`${name} has no execute, so it cannot be gated`);
      tools[name] = tool.execute ? this.#gate(name, tool, run, approved) : tool;
    }

    const hasHistory = messages.some((/** @type {Fields} */ { role }) => role !== "user" && role !== "system");
    const { system } = this.#report(await session.start({ source: hasHistory ? "resume" : undefined, signal }));
    const said = convert.promptOf(messages);
    const step = said === undefined ? undefined : this.#report(await session.prompt(said, { signal }));
    if (step?.status === "done") throw new Stopped(step.messages.at(-1));
    this.#tell(run, [...this.#undelivered.splice(0), ...convert.historyMessages(step?.history ?? [], said)]);

    for (const { name, description, schema } of await session.tools({ signal })) {
      const tool = { type: "dynamic", description, inputSchema: ai.jsonSchema(schema) };
      tools[name] ??= this.#gate(name, tool, run, approved);
    }
    return {
      tools,
      instructions: convert.withSystem(options.instructions ?? options.system, system),
      toolApproval: (/** @type {Fields} */ request) => this.#approval(options, request, run, approved),
      stopWhen: [options.stopWhen ?? ai.isStepCount(DEFAULT_STEPS), () => this.#isStopped(run)].flat(),
      prepareStep: (/** @type {Fields} */ next) => this.#prepareStep(options, next, run),
    };
  }

  /**
   * The SDK consults this between two steps, once every call has a result.
   * @param {Run} run
   */
  async #isStopped(run) {
    const { stopped, context } = this.#report(await this.#session.proceed({ signal: run.signal }));
    this.#tell(run, convert.contextMessages(context));
    return stopped;
  }

  /**
   * Calls that a person has answered end before the first step, where neither `stopWhen` nor steering has a say.
   * @param {Fields} options
   * @param {Fields} step
   * @param {Run} run
   */
  async #prepareStep(options, step, { signal }) {
    const ai = await loadSdk();
    const { stopped, reason, context } = this.#report(await this.#session.proceed({ signal }));
    if (stopped) throw new Stopped(reason ?? undefined);
    const messages = [...step.messages, ...convert.contextMessages(context)];
    const own = await options.prepareStep?.({ ...step, messages });
    const chosen = own?.model ?? step.model;
    // A name stands for a model of the global provider.
    const model =
      typeof chosen === "string" ? (globalThis.AI_SDK_DEFAULT_PROVIDER ?? ai.gateway).languageModel(chosen) : chosen;
    const middleware = observer(async (reply, signal) => {
      this.#report(await this.#session.observeOnly(reply, { signal }));
    });
    return { ...own, messages: own?.messages ?? messages, model: ai.wrapLanguageModel({ model, middleware }) };
  }

  /**
   * @param {Run} run
   * @param {((step: Fields) => unknown) | undefined} own The host's callback.
   */
  #onStepEnd(run, own) {
    return async (/** @type {Fields} */ step) => {
      const hasOwnCalls = step.toolCalls.some((/** @type {Fields} */ call) => !call.providerExecuted);
      if (step.finishReason !== "error" && !hasOwnCalls) {
        const { history } = this.#report(await this.#session.stop(step.text, { signal: run.signal }));
        const request = convert.join(history.flatMap(convert.partsOf).map((part) => part.text));
        this.#tell(
          run,
          convert.historyMessages(history),
          `A Stop hook asked for more, but this call cannot go on: ${request}`,
        );
      }
      await own?.(step);
    };
  }

  /**
   * Sends messages to the model within this call, or keeps them for the next call if this one ends first.
   * @param {Run} run
   * @param {sdk.UserModelMessage[]} messages
   * @param {string} [warning] What the user is shown in the second case.
   */
  #tell({ steering }, messages, warning) {
    for (const message of messages) {
      void steering.steer(message).then((outcome) => {
        if (outcome.type !== "not-delivered") return;
        this.#undelivered.push(message);
        if (warning) this.#show(warning);
      });
    }
  }

  /**
   * @template {{messages: readonly string[]}} Result
   * @param {Result} result
   */
  #report(result) {
    for (const line of result.messages) this.#show(line);
    return result;
  }

  /**
   * @param {Fields} options
   * @param {Fields} request
   * @param {Run} run
   * @param {Set<string>} approved
   * @returns {Promise<sdk.ToolApprovalStatus>}
   */
  async #approval(options, request, { signal }, approved) {
    const { toolName, input, toolCallId: id, providerExecuted } = request.toolCall;
    const own = await hostApproval(options, request);
    if (own.type === "denied" || providerExecuted) return /** @type {any} */ (own.type && own);
    const hostAsks = own.type === "user-approval";
    // The SDK asks again on resuming, when nobody would be shown the question.
    if (approved.has(id) || !(this.#pause || hostAsks)) return undefined;
    const decision = await this.#session[hostAsks ? "questionAlways" : "question"](toolName, input, { id, signal });
    // Anything else is settled in `execute`, which passes the gate whatever is said here.
    if (!decision) return undefined;
    // The request holds the model's own input, so a UI that shows only the request still gets the real one.
    const reason = convert.join([own.reason, decision.reason, `It will run with ${JSON.stringify(decision.input)}`]);
    return { type: "user-approval", reason };
  }

  /**
   * @param {string} name
   * @param {Fields} tool Without `execute`, it is the session's.
   * @param {Run} run
   * @param {Set<string>} approved
   */
  #gate(name, tool, run, approved) {
    /**
     * @param {Fields} input
     * @param {Fields} about
     */
    const execute = async (input, about) => {
      /** @type {{output?: unknown, error?: unknown}} */
      const ran = {};
      const runOwn = async (/** @type {Fields} */ allowed) => {
        try {
          // The input that was validated may hold values, such as dates, that JSON loses.
          const same = isDeepStrictEqual(allowed, convert.asJson(input)) ? input : allowed;
          ran.output = await finalOutput(tool.execute(same, about));
          return convert.asJson(ran.output);
        } catch (error) {
          throw (ran.error = error);
        }
      };
      const { toolCallId: id, abortSignal: signal } = about;
      const call = { id, signal, approved: approved.delete(id), run: tool.execute && runOwn };
      const { content, context, error, replaced } = this.#report(await this.#session.runCall(name, input, call));
      const keepsOwn = !replaced && (error ? "error" in ran : "output" in ran);
      if (!keepsOwn && error) throw new Error(convert.join(content.map((block) => block.text)));
      if (!keepsOwn) return convert.outputOf(tool, content);
      // The host's code may read its tool's own output or error, so the context travels beside that.
      this.#tell(run, convert.contextMessages(context));
      if (error) throw ran.error;
      return ran.output;
    };
    return { ...tool, execute, toModelOutput: convert.toModelOutput(tool) };
  }
}

exports.Extensions = Extensions;
exports.Stopped = Stopped;
exports.newMessages = convert.newMessages;
