export { Session };
export { waitsToClose };
import { Functions } from "./functions";
import { SessionMethods } from "./methods";
import type { AgentOptions, Decision, EventName, Outcome, ToolResult } from "./types";
import type { Abortable, Callback, CallbackOptions, CallOptions, Fields, Run } from "./options";
/**
 * Returns true if closing `session` has to wait. Its workspace then waits too, even if the host has not awaited it.
 * @param {Session} session
 */
declare const waitsToClose: (session: Session) => boolean;
/** One conversation. Get one from `Workspace.session()`. */
declare class Session extends SessionMethods {
    #private;
    /**
     * @param {import("./native").NativeSession} native
     * @param {Functions} functions
     */
    constructor(native: import("./native").NativeSession, functions: Functions);
    /**
     * Registers a callback for this session. It gets the event as a hook would read it, and returns nothing, a hook's
     * JSON output, or `allow()`, `ask()` or `deny()`. Only an async one can time out.
     * @template {EventName} E
     * @param {E} event
     * @param {Callback<E>} callback
     * @param {CallbackOptions} [options]
     */
    on<E extends EventName>(event: E, callback: Callback<E>, options?: CallbackOptions): void;
    /**
     * Removes every registration of `callback`.
     * @param {Callback<any>} callback
     */
    off(callback: Callback<any>): void;
    /**
     * Fires an event. `fields` are its own; the session adds the common ones.
     * @param {EventName} event
     * @param {Fields} [fields]
     * @param {Abortable} [options]
     * @returns {Promise<Readonly<Outcome>>}
     */
    emit(event: EventName, fields?: Fields, options?: Abortable): Promise<Readonly<Outcome>>;
    /**
     * Decides a call short of asking the user, so the answer may be `ask`.
     * @param {string} tool
     * @param {Fields} input
     * @param {CallOptions & Abortable} [options]
     * @returns {Promise<Decision>}
     */
    authorize(tool: string, input: Fields, options?: CallOptions & Abortable): Promise<Decision>;
    /**
     * Fires the after-hooks for a call that you ran, with its output or its error.
     * @param {Decision} decision
     * @param {{output?: unknown, error?: unknown} & Abortable} [options]
     * @returns {Promise<Outcome>}
     */
    finish(decision: Decision, options?: {
        output?: unknown;
        error?: unknown;
    } & Abortable): Promise<Outcome>;
    /**
     * Decides a call, asks the user if need be, runs it and fires the after-hooks. `run` takes the input and gives the
     * output; without it the tool must be one of `tools()`. A call that is denied or fails gives a result with `error`.
     * `approved` says that a person has approved this very call already.
     * @param {string} tool
     * @param {Fields} input
     * @param {{run?: Run, approved?: boolean} & CallOptions & Abortable} [options]
     * @returns {Promise<ToolResult>}
     */
    callTool(tool: string, input: Fields, options?: {
        run?: Run;
        approved?: boolean;
    } & CallOptions & Abortable): Promise<ToolResult>;
    /**
     * A subagent's session, with the tools and hooks of the agent of that name, and of the `skill` that forked.
     * @param {string} name
     * @param {AgentOptions} [options]
     * @returns {Session}
     */
    agent(name: string, options?: AgentOptions): Session;
    /**
     * Fires SessionEnd if `needsEnd`. The session then lets go of your functions, and refuses further calls. If there is
     * no event to fire, the session is closed before this returns.
     */
    close(): Promise<void>;
}
