export { Workspace };
import { Session } from "./session";
import type { EventName, Inventory, Review } from "./types";
import type { Callback, CallbackOptions, SessionOptions, WorkspaceOptions } from "./options";
/** @import { EventName, Inventory, Review } from "./types" */
/** @import { Callback, CallbackOptions, SessionOptions, WorkspaceOptions } from "./options" */
/** What is on disk, loaded and frozen, and the MCP connections. Any number of sessions can share one. */
declare class Workspace {
    #private;
    /**
     * Loads every file. It runs nothing and connects to nothing.
     * @param {WorkspaceOptions} [options]
     */
    constructor(options?: WorkspaceOptions);
    /**
     * Starts a conversation, or resumes what `session.save()` gave. `approve` asks the user about a call.
     * @param {SessionOptions} [options]
     */
    session({ approve, classify, ...options }?: SessionOptions): Session;
    /**
     * What was loaded, and what was wrong with it.
     * @returns {Inventory}
     */
    inventory(): Inventory;
    /**
     * What trusting the workspace would run and grant, with the digest to pass as `approved`.
     * @returns {Review}
     */
    review(): Review;
    /** Reads every file again. Sessions see the result at their next call. */
    reload(): void;
    /**
     * Registers a callback for all of its sessions.
     * @param {EventName} event
     * @param {Callback} callback
     * @param {CallbackOptions} [options]
     */
    on(event: EventName, callback: Callback, options?: CallbackOptions): void;
    /**
     * Removes every registration of `callback`.
     * @param {Callback} callback
     */
    off(callback: Callback): void;
    /** Ends its sessions, servers and hooks, and waits for them. */
    close(): Promise<void>;
}
