const { drive, resultOf } = require("./drive");
const { Emitter } = require("./emitter");
const { Functions } = require("./functions");
const { invalidInput, only, refuseOpaque, stringify, stringifyCall, stringifyOptions, threw } = require("./json");

/** @import { Decision, EventName, Invocation, Invoker, Outcome, PermissionUpdate, Tool, ToolResult } from "./types" */
/** @import { AgentOptions, AvailableSkill, Notice, ServerStatus } from "./types" */
/** @import { Abortable, Callback, CallbackOptions, CallOptions, Fields } from "./options" */

const ABORTABLE = ["signal"];
const CALL_OPTIONS = ["id", "cwd", "parts", "signal"];
const RUN_OPTIONS = [...CALL_OPTIONS, "run", "approved"];

/** One conversation. Get one from `Workspace.session()`. */
class Session {
  #native;
  #functions;
  #emitter;

  /**
   * @param {import("./native").NativeSession} native
   * @param {Functions} functions
   */
  constructor(native, functions) {
    this.#native = native;
    this.#functions = functions;
    this.#emitter = new Emitter(native, functions);
  }

  get id() {
    return this.#native.id();
  }

  /** Only a subagent has one. */
  get agentId() {
    return this.#native.agentId();
  }

  /** The permission mode in force. */
  get mode() {
    return this.#native.mode();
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
   * What the rules and the mode say, with the hooks that would run in its trace. It runs nothing.
   * @param {string} tool
   * @param {Fields} input
   * @param {CallOptions} [options]
   * @returns {Decision}
   */
  explain(tool, input, options) {
    const { id, cwd, parts } = only(options, CALL_OPTIONS);
    return JSON.parse(this.#native.explain(stringify("input", { tool, input, id, cwd, parts }, refuseOpaque)));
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
    const { tool, id, cwd, input, parts } = { ...decision };
    const [json, long] = stringifyCall("decision", { tool, id, cwd, input, parts });
    return resultOf(this.#native.finish(json, long, reply), this.#functions, signal);
  }

  /**
   * Decides a call, asks the user if need be, runs it and fires the after-hooks. `run` takes the input and gives the
   * output; without it the tool must be one of `tools()`. A call that is denied or fails gives a result with `error`.
   * `approved` says that a person has approved this very call already.
   * @param {string} tool
   * @param {Fields} input
   * @param {{run?: (input: Fields, scope: {signal: AbortSignal}) => unknown, approved?: boolean} & CallOptions & Abortable} [options]
   * @returns {Promise<ToolResult>}
   */
  async callTool(tool, input, options) {
    const { run, id, cwd, parts, approved, signal } = only(options, RUN_OPTIONS);
    const functions = run === undefined ? this.#functions : new Functions(this.#functions);
    const [json, long] = stringifyCall("input", { tool, input, id, cwd, parts, approved });
    return await drive(this.#native.callTool(json, long, functions.add(run)), functions, signal);
  }

  /**
   * `Skill` and every MCP tool, for the model. This starts the servers.
   * @param {Abortable} [options]
   * @returns {Promise<Tool[]>}
   */
  async tools(options) {
    const { signal } = only(options, ABORTABLE);
    return await drive(this.#native.tools(), this.#functions, signal);
  }

  /**
   * How each MCP server stands. It starts none.
   * @returns {ServerStatus[]}
   */
  servers() {
    return JSON.parse(this.#native.servers());
  }

  /**
   * Connects every MCP server that may start, and gives how they stand.
   * @param {Abortable} [options]
   * @returns {Promise<ServerStatus[]>}
   */
  async connectAll(options) {
    const { signal } = only(options, ABORTABLE);
    return await drive(this.#native.connectAll(), this.#functions, signal);
  }

  /**
   * Signs in to an MCP server with OAuth, and connects. The session's `openUrl` gets the page to open.
   * @param {string} server
   * @param {Abortable} [options]
   * @returns {Promise<ServerStatus>}
   */
  async login(server, options) {
    const { signal } = only(options, ABORTABLE);
    return await drive(this.#native.login(server), this.#functions, signal);
  }

  /**
   * Forgets an MCP server's tokens, and asks their issuer to revoke them.
   * @param {string} server
   * @param {Abortable} [options]
   * @returns {Promise<ServerStatus>}
   */
  async logout(server, options) {
    const { signal } = only(options, ABORTABLE);
    return await drive(this.#native.logout(server), this.#functions, signal);
  }

  /** One line for each skill that the model may use, or nothing if there is none. */
  skillListing() {
    return this.#native.skillListing();
  }

  /** The same skills as the open format's `<available_skills>`, with each one's file. */
  skillCatalog() {
    return this.#native.skillCatalog();
  }

  /**
   * Every skill that can be invoked now, for a menu.
   * @returns {AvailableSkill[]}
   */
  skills() {
    return JSON.parse(this.#native.skills());
  }

  /**
   * Says that the model has read or edited a file, and gives the skills that this brings to light.
   * @param {string} path
   * @returns {AvailableSkill[]}
   */
  touch(path) {
    return JSON.parse(this.#native.touch(path));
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
   * Takes what has happened between calls. If there is nothing yet, it waits for up to `wait` seconds.
   * @param {{wait?: number} & Abortable} [options]
   * @returns {Promise<Notice[]>}
   */
  async notices(options) {
    const { wait = 0, signal } = only(options, ["wait", "signal"]);
    return await drive(this.#native.notices(wait), this.#functions, signal);
  }

  /** Shell code to run before each Bash command: the settings' `env`, and what hooks have set. */
  envScript() {
    return this.#native.envScript();
  }

  /**
   * Adds a message to the transcript that hooks read.
   * @param {"user" | "assistant"} role
   * @param {string | Fields[]} content
   */
  record(role, content) {
    this.#native.record(role, stringify("content", content));
  }

  /**
   * Renders a skill, and adds its grants and hooks to the session. `name` may be the user's line as typed.
   * @param {string} name
   * @param {string} [args]
   * @param {{by?: Invoker} & Abortable} [options]
   * @returns {Promise<Invocation>}
   */
  async invokeSkill(name, args = "", options) {
    const { by = "user", signal } = only(options, ["by", "signal"]);
    signal?.throwIfAborted();
    if (typeof name !== "string" || typeof args !== "string") throw invalidInput("name and args must be strings");
    return resultOf(this.#native.invokeSkill(name, args, by), this.#functions, signal);
  }

  /**
   * Applies permission updates, such as a decision's suggestions, from the next call on.
   * @param {PermissionUpdate[]} updates
   */
  apply(updates) {
    this.#native.apply(stringify("updates", updates));
  }

  /** Its state as versioned JSON, for `workspace.session({state})`. */
  save() {
    return this.#native.save();
  }

  /** Lets go of its callbacks, and refuses further calls. It fires no event. */
  close() {
    this.#native.close();
    this.#functions.clear();
    this.#emitter = new Emitter(this.#native, this.#functions);
  }
}

exports.Session = Session;
