const { Dispatcher } = require("./dispatcher");
const { drive, resultOf } = require("./drive");
const { Emitter } = require("./emitter");
const { Functions } = require("./functions");
const { only, stringify, stringifyCall, stringifyOptions, threw } = require("./json");
const { SessionMethods } = require("./methods");

/** @import { AgentOptions, Decision, EventName, Outcome, ToolResult } from "./types" */
/** @import { Abortable, Callback, CallbackOptions, CallOptions, Fields, Run } from "./options" */

const ABORTABLE = ["signal"];
const CALL_OPTIONS = ["id", "cwd", "parts", "signal"];
const RUN_OPTIONS = [...CALL_OPTIONS, "run", "approved"];

/** @type {WeakMap<Session, Promise<unknown>>} The SessionEnd that each session is waiting for as it closes. */
const endings = new WeakMap();

/**
 * Returns true if closing `session` has to wait. Its workspace then waits too, even if the host has not awaited it.
 * @param {Session} session
 */
const waitsToClose = (session) => endings.has(session) || session.needsEnd;

/** One conversation. Get one from `Workspace.session()`. */
class Session extends SessionMethods {
  #native;
  #functions;
  #emitter;

  /**
   * @param {import("./native").NativeSession} native
   * @param {Functions} functions
   */
  constructor(native, functions) {
    super(new Dispatcher(native, functions));
    this.#native = native;
    this.#functions = functions;
    this.#emitter = new Emitter(native, functions);
  }

  /**
   * Registers a callback for this session. It gets the event as a hook would read it, and returns nothing, a hook's
   * JSON output, or `allow()`, `ask()` or `deny()`. Only an async one can time out.
   * @template {EventName} E
   * @param {E} event
   * @param {Callback<E>} callback
   * @param {CallbackOptions} [options]
   */
  on(event, callback, options = {}) {
    this.#functions.on(this.#native, event, callback, options);
  }

  /**
   * Removes every registration of `callback`.
   * @param {Callback<any>} callback
   */
  off(callback) {
    this.#functions.off(this.#native, callback);
  }

  /**
   * Fires an event. `fields` are its own; the session adds the common ones.
   * @param {EventName} event
   * @param {Fields} [fields]
   * @param {Abortable} [options]
   * @returns {Promise<Readonly<Outcome>>}
   */
  emit(event, fields = {}, options = undefined) {
    // Not `async`, which would make a new promise for each event.
    try {
      return this.#emitter.emit(event, fields ?? {}, options && only(options, ABORTABLE).signal);
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /**
   * Decides a call short of asking the user, so the answer may be `ask`.
   * @param {string} tool
   * @param {Fields} input
   * @param {CallOptions & Abortable} [options]
   * @returns {Promise<Decision>}
   */
  async authorize(tool, input, options) {
    const { id, cwd, parts, signal } = only(options, CALL_OPTIONS);
    signal?.throwIfAborted();
    const [json, long] = stringifyCall("input", { tool, input, id, cwd, parts });
    return resultOf(this.#native.authorize(json, long), this.#functions, signal);
  }

  /**
   * Fires the after-hooks for a call that you ran, with its output or its error.
   * @param {Decision} decision
   * @param {{output?: unknown, error?: unknown} & Abortable} [options]
   * @returns {Promise<Outcome>}
   */
  async finish(decision, options) {
    const { output, error, signal } = only(options, ["output", "error", "signal"]);
    const reply = error === undefined || error === null ? stringify("output", { value: output }) : threw(error);
    signal?.throwIfAborted();
    const { behavior, tool, id, cwd, input, parts } = { ...decision };
    const [json, long] = stringifyCall("decision", { behavior, tool, id, cwd, input, parts });
    return resultOf(this.#native.finish(json, long, reply), this.#functions, signal);
  }

  /**
   * Decides a call, asks the user if need be, runs it and fires the after-hooks. `run` takes the input and gives the
   * output; without it the tool must be one of `tools()`. A call that is denied or fails gives a result with `error`.
   * `approved` says that a person has approved this very call already.
   * @param {string} tool
   * @param {Fields} input
   * @param {{run?: Run, approved?: boolean} & CallOptions & Abortable} [options]
   * @returns {Promise<ToolResult>}
   */
  async callTool(tool, input, options) {
    const { run, id, cwd, parts, approved, signal } = only(options, RUN_OPTIONS);
    const functions = run === undefined ? this.#functions : new Functions(this.#functions);
    const [json, long] = stringifyCall("input", { tool, input, id, cwd, parts, approved });
    return await drive(this.#native.callTool(json, long, functions.add(run)), functions, signal);
  }

  /**
   * A subagent's session, with the tools and hooks of the agent of that name, and of the `skill` that forked.
   * @param {string} name
   * @param {AgentOptions} [options]
   * @returns {Session}
   */
  agent(name, options = {}) {
    return new Session(this.#native.agent(name, stringifyOptions(options)), new Functions(this.#functions));
  }

  /**
   * Fires SessionEnd if `needsEnd`. The session then lets go of your functions, and refuses further calls. If there is
   * no event to fire, the session is closed before this returns.
   */
  async close() {
    try {
      if (this.needsEnd) endings.set(this, this.end());
      if (endings.has(this)) await endings.get(this);
    } finally {
      endings.delete(this);
      this.#native.close();
      this.#functions.clear();
      this.#emitter = new Emitter(this.#native, this.#functions);
    }
  }
}

exports.Session = Session;
exports.waitsToClose = waitsToClose;
