export { Session };
import { Functions } from "./functions";
import type { Decision, EventName, Invocation, Invoker, Outcome, PermissionUpdate, Tool, ToolResult } from "./types";
import type { AgentOptions, AvailableSkill, Notice, ServerStatus } from "./types";
import type { Abortable, Callback, CallbackOptions, CallOptions, Fields } from "./options";
/** One conversation. Get one from `Workspace.session()`. */
declare class Session {
    #private;
    /**
     * @param {import("./native").NativeSession} native
     * @param {Functions} functions
     */
    constructor(native: import("./native").NativeSession, functions: Functions);
    get id(): string;
    /** Only a subagent has one. */
    get agentId(): string | null;
    /** The permission mode in force. */
    get mode(): import("./types").Mode;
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
     * What the rules and the mode say, with the hooks that would run in its trace. It runs nothing.
     * @param {string} tool
     * @param {Fields} input
     * @param {CallOptions} [options]
     * @returns {Decision}
     */
    explain(tool: string, input: Fields, options?: CallOptions): Decision;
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
     * @param {{run?: (input: Fields, scope: {signal: AbortSignal}) => unknown, approved?: boolean} & CallOptions & Abortable} [options]
     * @returns {Promise<ToolResult>}
     */
    callTool(tool: string, input: Fields, options?: {
        run?: (input: Fields, scope: {
            signal: AbortSignal;
        }) => unknown;
        approved?: boolean;
    } & CallOptions & Abortable): Promise<ToolResult>;
    /**
     * `Skill` and every MCP tool, for the model. This starts the servers.
     * @param {Abortable} [options]
     * @returns {Promise<Tool[]>}
     */
    tools(options?: Abortable): Promise<Tool[]>;
    /**
     * How each MCP server stands. It starts none.
     * @returns {ServerStatus[]}
     */
    servers(): ServerStatus[];
    /**
     * Connects every MCP server that may start, and gives how they stand.
     * @param {Abortable} [options]
     * @returns {Promise<ServerStatus[]>}
     */
    connectAll(options?: Abortable): Promise<ServerStatus[]>;
    /**
     * Signs in to an MCP server with OAuth, and connects. The session's `openUrl` gets the page to open.
     * @param {string} server
     * @param {Abortable} [options]
     * @returns {Promise<ServerStatus>}
     */
    login(server: string, options?: Abortable): Promise<ServerStatus>;
    /**
     * Forgets an MCP server's tokens, and asks their issuer to revoke them.
     * @param {string} server
     * @param {Abortable} [options]
     * @returns {Promise<ServerStatus>}
     */
    logout(server: string, options?: Abortable): Promise<ServerStatus>;
    /** One line for each skill that the model may use, or nothing if there is none. */
    skillListing(): string;
    /** The same skills as the open format's `<available_skills>`, with each one's file. */
    skillCatalog(): string;
    /**
     * Every skill that can be invoked now, for a menu.
     * @returns {AvailableSkill[]}
     */
    skills(): AvailableSkill[];
    /**
     * Says that the model has read or edited a file, and gives the skills that this brings to light.
     * @param {string} path
     * @returns {AvailableSkill[]}
     */
    touch(path: string): AvailableSkill[];
    /**
     * A subagent's session, with the tools and hooks of the agent of that name, and of the `skill` that forked.
     * @param {string} name
     * @param {AgentOptions} [options]
     * @returns {Session}
     */
    agent(name: string, options?: AgentOptions): Session;
    /**
     * Takes what has happened between calls. If there is nothing yet, it waits for up to `wait` seconds.
     * @param {{wait?: number} & Abortable} [options]
     * @returns {Promise<Notice[]>}
     */
    notices(options?: {
        wait?: number;
    } & Abortable): Promise<Notice[]>;
    /** Shell code to run before each Bash command: the settings' `env`, and what hooks have set. */
    envScript(): string;
    /**
     * Adds a message to the transcript that hooks read.
     * @param {"user" | "assistant"} role
     * @param {string | Fields[]} content
     */
    record(role: "user" | "assistant", content: string | Fields[]): void;
    /**
     * Renders a skill, and adds its grants and hooks to the session. `name` may be the user's line as typed.
     * @param {string} name
     * @param {string} [args]
     * @param {{by?: Invoker} & Abortable} [options]
     * @returns {Promise<Invocation>}
     */
    invokeSkill(name: string, args?: string, options?: {
        by?: Invoker;
    } & Abortable): Promise<Invocation>;
    /**
     * Applies permission updates, such as a decision's suggestions, from the next call on.
     * @param {PermissionUpdate[]} updates
     */
    apply(updates: PermissionUpdate[]): void;
    /** Its state as versioned JSON, for `workspace.session({state})`. */
    save(): string;
    /** Lets go of its callbacks, and refuses further calls. It fires no event. */
    close(): void;
}
