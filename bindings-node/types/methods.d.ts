export { SERVICES };
export { WorkspaceMethods };
export { SessionMethods };
import type * as core from "./types";
import type { Fields } from "./options";
/** @import * as core from "./types" */
/** @import { Fields, Run } from "./options" */
declare class WorkspaceMethods {
    #private;
    /** @param {import("./dispatcher").Dispatcher} dispatcher */
    constructor(dispatcher: import("./dispatcher").Dispatcher);
    /**
     * Returns what was loaded, and what was wrong with it.
     * @returns {core.Inventory}
     */
    inventory(): core.Inventory;
    /**
     * Returns what trusting the workspace would run and grant, with the digest to pass as `approved`.
     * @returns {core.Review}
     */
    review(): core.Review;
    /**
     * Reads every file again. Sessions see the result at their next call.
     *
     * If a digest is given as `approved`, the workspace is trusted by that digest from now on. The call is refused if the
     * files do not match it.
     * @param {object} [options]
     * @param {string | null} [options.approved]
     * @returns {void}
     */
    reload(options?: {
        approved?: string | null;
    }): void;
}
declare class SessionMethods {
    #private;
    /** @param {import("./dispatcher").Dispatcher} dispatcher */
    constructor(dispatcher: import("./dispatcher").Dispatcher);
    /**
     * The session's id. A subagent has its parent's.
     * @returns {string}
     */
    get id(): string;
    /**
     * A subagent's own id. Other sessions have none.
     * @returns {string | null}
     */
    get agentId(): string | null;
    /**
     * The permission mode in force.
     * @returns {core.Mode}
     */
    get mode(): core.Mode;
    /**
     * Returns what the rules and the mode say about a call, with the hooks that would run in its trace. It runs nothing.
     * @param {string} tool
     * @param {Fields} input
     * @param {object} [options]
     * @param {string | null} [options.id] The model's id for it, which hooks get as `tool_use_id`. Until the call is
     * finished, asking again with the same id and input runs no hook twice.
     * @param {string | null} [options.cwd] Where the host's shell now stands. By default, where the last CwdChanged left
     * it, or the start directory.
     * @param {Array<core.Part>} [options.parts] The known calls that it amounts to. They are judged as well as the call
     * itself, and the strictest decides.
     * @returns {core.Decision}
     */
    explain(tool: string, input: Fields, options?: {
        id?: string | null;
        cwd?: string | null;
        parts?: Array<core.Part>;
    }): core.Decision;
    /**
     * Returns the tools that the session offers to the model. This starts the MCP servers.
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<Array<core.Tool>>}
     */
    tools(options?: {
        signal?: AbortSignal;
    }): Promise<Array<core.Tool>>;
    /**
     * Returns the status of each MCP server. It starts none.
     * @returns {Array<core.ServerStatus>}
     */
    servers(): Array<core.ServerStatus>;
    /**
     * Connects every MCP server that may start, and returns the status of each.
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<Array<core.ServerStatus>>}
     */
    connectAll(options?: {
        signal?: AbortSignal;
    }): Promise<Array<core.ServerStatus>>;
    /**
     * Signs in to an MCP server with OAuth, and connects. The `openUrl` service gets the page to open.
     * @param {string} server
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.ServerStatus>}
     */
    login(server: string, options?: {
        signal?: AbortSignal;
    }): Promise<core.ServerStatus>;
    /**
     * Forgets an MCP server's tokens, and asks their issuer to revoke them.
     * @param {string} server
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.ServerStatus>}
     */
    logout(server: string, options?: {
        signal?: AbortSignal;
    }): Promise<core.ServerStatus>;
    /**
     * Returns one line for each skill that the model may use. The text is empty if there is no such skill.
     * @returns {string}
     */
    skillListing(): string;
    /**
     * Returns the skills that the model may use as the open format's `<available_skills>`, with each one's file.
     * @returns {string}
     */
    skillCatalog(): string;
    /**
     * Returns every skill that can be invoked now, for a menu.
     * @returns {Array<core.AvailableSkill>}
     */
    skills(): Array<core.AvailableSkill>;
    /**
     * Says that the model has read or edited a file, and returns the skills that this brings to light.
     * @param {string} path
     * @returns {Array<core.AvailableSkill>}
     */
    touch(path: string): Array<core.AvailableSkill>;
    /**
     * Renders a skill, and adds its grants and hooks to the session. `name` may be the user's line as typed. `by` is
     * `user`, `model` or `host`.
     * @param {string} name
     * @param {string} [args]
     * @param {object} [options]
     * @param {core.Invoker} [options.by]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Invocation>}
     */
    invokeSkill(name: string, args?: string, options?: {
        by?: core.Invoker;
        signal?: AbortSignal;
    }): Promise<core.Invocation>;
    /**
     * Takes what has happened between calls. If there is nothing yet, it waits for up to `wait` seconds.
     * @param {object} [options]
     * @param {number} [options.wait]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<Array<core.Notice>>}
     */
    notices(options?: {
        wait?: number;
        signal?: AbortSignal;
    }): Promise<Array<core.Notice>>;
    /**
     * Returns shell code to run before each Bash command. It sets the settings' `env`, and what hooks have set.
     * @returns {string}
     */
    envScript(): string;
    /**
     * Adds a message to the transcript that hooks read. `content` is a string, or a list of content blocks.
     * @param {"user" | "assistant"} role
     * @param {unknown} content
     * @returns {void}
     */
    record(role: "user" | "assistant", content: unknown): void;
    /**
     * Applies permission updates, such as a decision's suggestions, from the next call on.
     * @param {Array<core.PermissionUpdate>} updates
     * @returns {void}
     */
    apply(updates: Array<core.PermissionUpdate>): void;
    /**
     * Returns the session's state as versioned JSON. Pass that text as the option `state` to resume it.
     * @returns {string}
     */
    save(): string;
}
/** The core's name for each of a session's options that is a service. */
declare const SERVICES: {
    approve: string;
    classify: string;
    model: string;
    runTool: string;
    runShell: string;
    progress: string;
    elicit: string;
    openUrl: string;
    authenticate: string;
    secrets: string;
};
