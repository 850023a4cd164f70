export { Workspace };
import { SERVICES, WorkspaceMethods } from "./methods";
import { Session, waitsToClose } from "./session";
import { Transport } from "./transport";
import type { EventName } from "./types";
import type { Callback, CallbackOptions, SessionOptions, WorkspaceOptions } from "./options";
/** What is on disk, loaded and frozen, and the MCP connections. Any number of sessions can share one. */
declare class Workspace extends WorkspaceMethods {
    #private;
    /**
     * Loads every file. It runs nothing and connects to nothing.
     * @param {WorkspaceOptions} [options]
     */
    constructor(options?: WorkspaceOptions);
    /**
     * The same as the constructor, but `consent` may be an async function.
     * @param {import("./options").OpenOptions} [options]
     */
    static open({ consent, ...options }?: import("./options").OpenOptions): Promise<Workspace>;
    /**
     * Starts a conversation, or resumes what `session.save()` gave. `approve` asks the user about a call.
     * @param {SessionOptions} [options]
     */
    session(options?: SessionOptions): Session;
    /**
     * Registers a callback for all of its sessions.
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
     * Gives a server of the type `sdk` its tools, in place of what it had.
     * @param {string} server
     * @param {import("./options").HostedTool[]} tools
     */
    serveTools(server: string, tools: import("./options").HostedTool[]): void;
    /**
     * Has you carry the messages of a server of the type `sdk`, for one connection.
     * @param {string} server
     */
    attach(server: string): Transport;
    /** Ends its sessions, servers and hooks, and waits for them. Each session that `needsEnd` fires SessionEnd. */
    close(): Promise<void>;
}
