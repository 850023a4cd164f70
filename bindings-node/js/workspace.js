const { drive } = require("./drive");
const { Functions } = require("./functions");
const { only, stringify, stringifyOptions } = require("./json");
const { native } = require("./native");
const { Session } = require("./session");
const { Transport } = require("./transport");

/** @import { EventName, Inventory, Review } from "./types" */
/** @import { Callback, CallbackOptions, SessionOptions, WorkspaceOptions } from "./options" */

/** What is on disk, loaded and frozen, and the MCP connections. Any number of sessions can share one. */
class Workspace {
  #native;
  #functions = new Functions();

  /**
   * Loads every file. It runs nothing and connects to nothing.
   * @param {WorkspaceOptions} [options]
   */
  constructor(options = {}) {
    this.#native = new native.Workspace(stringifyOptions(options));
  }

  /**
   * Starts a conversation, or resumes what `session.save()` gave. `approve` asks the user about a call.
   * @param {SessionOptions} [options]
   */
  session(options) {
    const { approve, classify, model, runTool, runShell, progress, elicit, openUrl, authenticate, secrets, ...rest } =
      only(options);
    const functions = new Functions(this.#functions);
    const session = this.#native.session(stringifyOptions(rest));
    const services = {
      approve,
      classify,
      model,
      run_tool: runTool,
      run_shell: runShell,
      progress,
      elicit,
      open_url: openUrl,
      authenticate,
      secrets,
    };
    for (const [name, service] of Object.entries(services)) {
      const number = functions.add(service ?? undefined);
      if (number !== undefined) session.serve(name, number);
    }
    return new Session(session, functions);
  }

  /**
   * What was loaded, and what was wrong with it.
   * @returns {Inventory}
   */
  inventory() {
    return JSON.parse(this.#native.inventory());
  }

  /**
   * What trusting the workspace would run and grant, with the digest to pass as `approved`.
   * @returns {Review}
   */
  review() {
    return JSON.parse(this.#native.review());
  }

  /**
   * Reads every file again. With a digest, it trusts them if they match it, and otherwise throws.
   * @param {{approved?: string | null}} [options]
   */
  reload(options) {
    const { approved } = only(options, ["approved"]);
    this.#native.reload(approved ?? undefined);
  }

  /**
   * Registers a callback for all of its sessions.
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
   * Gives a server of the type `sdk` its tools, in place of what it had.
   * @param {string} server
   * @param {import("./options").HostedTool[]} tools
   */
  serveTools(server, tools) {
    const described = stringify(
      "tools",
      tools.map((tool) => ({ ...tool, run: undefined })),
    );
    const calls = tools.map((tool) => tool.run);
    this.#functions.replaceGroup(server, calls, (numbers) => this.#native.serveTools(server, described, numbers));
  }

  /**
   * Has you carry the messages of a server of the type `sdk`, for one connection.
   * @param {string} server
   */
  attach(server) {
    return new Transport(this.#functions.replaceGroup(server, [], () => this.#native.attach(server)));
  }

  /** Ends its sessions, servers and hooks, and waits for them. */
  async close() {
    const operation = this.#native.close();
    this.#functions.clear();
    await drive(operation, this.#functions);
  }
}

exports.Workspace = Workspace;
