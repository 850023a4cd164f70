const { Dispatcher } = require("./dispatcher");
const { drive } = require("./drive");
const { Functions } = require("./functions");
const { only, stringify, stringifyOptions } = require("./json");
const { SERVICES, WorkspaceMethods } = require("./methods");
const { native } = require("./native");
const { Session, waitsToClose } = require("./session");
const { Transport } = require("./transport");

/** @import { EventName } from "./types" */
/** @import { Callback, CallbackOptions, SessionOptions, WorkspaceOptions } from "./options" */

/** @type {FinalizationRegistry<[Set<WeakRef<Session>>, WeakRef<Session>]>} */
const collected = new FinalizationRegistry(([sessions, reference]) => sessions.delete(reference));

/** What is on disk, loaded and frozen, and the MCP connections. Any number of sessions can share one. */
class Workspace extends WorkspaceMethods {
  #native;
  #functions;
  /** @type {Set<WeakRef<Session>>} */
  #sessions = new Set();

  /**
   * Loads every file. It runs nothing and connects to nothing.
   * @param {WorkspaceOptions} [options]
   */
  constructor(options = {}) {
    const consent = options?.consent;
    // The core cannot tell a stated "untrusted" from its default.
    const plain = consent ? { ...options, consent: !options.trust } : options;
    const [own, functions] = [new native.Workspace(stringifyOptions(plain)), new Functions()];
    super(new Dispatcher(own, functions));
    this.#native = own;
    this.#functions = functions;
    const review = typeof consent === "function" && this.pendingReview();
    if (review) this.#record(review.digest, consent(review));
  }

  /**
   * The same as the constructor, but `consent` may be an async function.
   * @param {import("./options").OpenOptions} [options]
   */
  static async open({ consent, ...options } = {}) {
    const workspace = new Workspace({ ...options, consent: Boolean(consent) });
    const review = typeof consent === "function" && workspace.pendingReview();
    if (review) workspace.#record(review.digest, await consent(review));
    return workspace;
  }

  /**
   * @param {string} digest
   * @param {unknown} answer What `consent` returned.
   */
  #record(digest, answer) {
    if (typeof answer === "boolean") this.recordConsent(digest, answer);
    else if (answer !== undefined && answer !== null) {
      throw new TypeError("consent must return true, false or nothing; for an async function, use Workspace.open");
    }
  }

  /**
   * Starts a conversation, or resumes what `session.save()` gave. `approve` asks the user about a call.
   * @param {SessionOptions} [options]
   */
  session(options) {
    /** @type {Record<string, any>} */
    const given = only(options);
    const plain = Object.entries(given).filter(([name]) => !Object.hasOwn(SERVICES, name));
    const own = this.#native.session(stringifyOptions(Object.fromEntries(plain)));
    const functions = new Functions(this.#functions);
    for (const [option, service] of Object.entries(SERVICES)) {
      const number = functions.add(given[option] ?? undefined);
      if (number !== undefined) own.serve(service, number);
    }
    const session = new Session(own, functions);
    const reference = new WeakRef(session);
    collected.register(session, [this.#sessions.add(reference), reference]);
    return session;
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

  /** Ends its sessions, servers and hooks, and waits for them. Each session that `needsEnd` fires SessionEnd. */
  async close() {
    const unended = [...this.#sessions].flatMap((reference) => reference.deref() ?? []).filter(waitsToClose);
    if (unended.length > 0) await Promise.allSettled(unended.map((session) => session.close()));
    const operation = this.#native.close();
    this.#functions.clear();
    await drive(operation, this.#functions);
  }
}

exports.Workspace = Workspace;
