export { SERVICES };
export { WorkspaceMethods };
export { SessionMethods };
import type * as core from "./types";
import type { Fields, Run } from "./options";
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
     * Returns the review that the user has yet to answer. Without the option `consent` there is none.
     * @returns {core.Review | null}
     */
    pendingReview(): core.Review | null;
    /**
     * Stores the user's answer to the review that has this digest. With the option `consent`, it also reloads.
     * @param {string} digest
     * @param {boolean} approve
     * @returns {void}
     */
    recordConsent(digest: string, approve: boolean): void;
    /**
     * Removes the stored answer for this folder. With the option `consent`, it also reloads.
     * @returns {void}
     */
    forgetConsent(): void;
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
     * Fires SessionStart, and returns the system prompt and the tools for every request to the model. Calling it again
     * returns the same two. The first `prompt` calls it if you have not.
     *
     * `source` is what hooks are told. By default it is `startup`, or `resume` for a session that was saved.
     * @param {object} [options]
     * @param {string | null} [options.source]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Start>}
     */
    start(options?: {
        source?: string | null;
        signal?: AbortSignal;
    }): Promise<core.Start>;
    /**
     * Takes the user's message. It fires UserPromptSubmit, expands a typed `/skill` and attaches `@files`. Append the
     * step's `history` to yours, and call the model if its `status` is `continue`.
     * @param {string} text
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Step>}
     */
    prompt(text: string, options?: {
        signal?: AbortSignal;
    }): Promise<core.Step>;
    /**
     * Takes the model's reply, in the session's `format`. It decides and runs the reply's tool calls, or fires Stop if
     * there are none. The step's `history` starts with the reply itself.
     * @param {unknown} reply
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Step>}
     */
    answer(reply: unknown, options?: {
        signal?: AbortSignal;
    }): Promise<core.Step>;
    /**
     * Gives a person's answer to the pending call `id`, and carries on. The rules are consulted again before the call
     * runs.
     * @param {string} id
     * @param {boolean} approve Whether the call may run.
     * @param {object} [options]
     * @param {string | null} [options.by] Who answered. The decision's reason names them.
     * @param {string | null} [options.reason] Their own words. The model is told those of a refusal.
     * @param {Array<core.PermissionUpdate>} [options.updates] The suggestions that they accepted. These are applied only
     * if the call is allowed.
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Step>}
     */
    resolve(id: string, approve: boolean, options?: {
        by?: string | null;
        reason?: string | null;
        updates?: Array<core.PermissionUpdate>;
        signal?: AbortSignal;
    }): Promise<core.Step>;
    /**
     * Returns the decisions of the calls that wait for `resolve`.
     * @returns {Array<core.Decision>}
     */
    pending(): Array<core.Decision>;
    /**
     * Fires PreCompact. Unless the outcome is blocked, summarise the history, with the outcome's `context` as
     * instructions. `trigger` is `auto`, which is the default, or `manual`.
     * @param {object} [options]
     * @param {string | null} [options.trigger]
     * @param {string | null} [options.instructions]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Outcome>}
     */
    beforeCompact(options?: {
        trigger?: string | null;
        instructions?: string | null;
        signal?: AbortSignal;
    }): Promise<core.Outcome>;
    /**
     * Fires PostCompact and SessionStart. The step's `history` replaces your whole history. It holds the summary, and the
     * skills and context that the model still needs.
     * @param {string} summary
     * @param {object} [options]
     * @param {string | null} [options.trigger]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Step>}
     */
    afterCompact(summary: string, options?: {
        trigger?: string | null;
        signal?: AbortSignal;
    }): Promise<core.Step>;
    /**
     * Fires SessionEnd, unless that has been done. `reason` is what hooks are told, and is `other` by default.
     * @param {string | null} [reason]
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Outcome>}
     */
    end(reason?: string | null, options?: {
        signal?: AbortSignal;
    }): Promise<core.Outcome>;
    /**
     * Whether closing the session would fire SessionEnd. It would once `start` has run, unless the session has ended or
     * has not been used since it was saved.
     * @returns {boolean}
     */
    get needsEnd(): boolean;
    /**
     * Takes the model's reply as `answer` does, but leaves its tool calls to `runCall`. This is for a framework that owns
     * the loop. The step's `history` has only what the framework lacks.
     * @param {unknown} reply
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Step>}
     */
    observe(reply: unknown, options?: {
        signal?: AbortSignal;
    }): Promise<core.Step>;
    /**
     * The same as `observe`, for a framework that decides by itself which reply is the last. It never fires Stop, so call
     * `stop` when the framework's run ends.
     * @param {unknown} reply
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Step>}
     */
    observeOnly(reply: unknown, options?: {
        signal?: AbortSignal;
    }): Promise<core.Step>;
    /**
     * Fires Stop for the final `answer` of a framework's run, unless a hook has ended the turn already. If the status is
     * `continue`, give the model the step's `history`.
     * @param {string} answer
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Step>}
     */
    stop(answer: string, options?: {
        signal?: AbortSignal;
    }): Promise<core.Step>;
    /**
     * Call this before each request that a framework makes to the model. It ends the calls that the framework has
     * answered by itself. Give the model the outcome's `context`, or end the run if it is `stopped`.
     * @param {object} [options]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Outcome>}
     */
    proceed(options?: {
        signal?: AbortSignal;
    }): Promise<core.Outcome>;
    /**
     * The same as `question`, for a tool that always needs a person. It returns the decision unless the call is refused.
     * @param {string} tool
     * @param {Fields} input
     * @param {object} [options]
     * @param {string | null} [options.id] The model's id for it, which hooks get as `tool_use_id`. Until the call is
     * finished, asking again with the same id and input runs no hook twice.
     * @param {string | null} [options.cwd] Where the host's shell now stands. By default, where the last CwdChanged left
     * it, or the start directory.
     * @param {Array<core.Part>} [options.parts] The known calls that it amounts to. They are judged as well as the call
     * itself, and the strictest decides.
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Decision | null>}
     */
    questionAlways(tool: string, input: Fields, options?: {
        id?: string | null;
        cwd?: string | null;
        parts?: Array<core.Part>;
        signal?: AbortSignal;
    }): Promise<core.Decision | null>;
    /**
     * Decides a call, and returns the decision only if a person must approve it. After their yes, pass the call to
     * `runCall` with `approved`.
     * @param {string} tool
     * @param {Fields} input
     * @param {object} [options]
     * @param {string | null} [options.id] The model's id for it, which hooks get as `tool_use_id`. Until the call is
     * finished, asking again with the same id and input runs no hook twice.
     * @param {string | null} [options.cwd] Where the host's shell now stands. By default, where the last CwdChanged left
     * it, or the start directory.
     * @param {Array<core.Part>} [options.parts] The known calls that it amounts to. They are judged as well as the call
     * itself, and the strictest decides.
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.Decision | null>}
     */
    question(tool: string, input: Fields, options?: {
        id?: string | null;
        cwd?: string | null;
        parts?: Array<core.Part>;
        signal?: AbortSignal;
    }): Promise<core.Decision | null>;
    /**
     * Runs one call of an observed reply, as `callTool` does. The result's `content` also holds all the context for the
     * model, and `context` has that part alone. PostToolBatch fires after the reply's last call.
     * @param {string} tool
     * @param {Fields} input
     * @param {object} [options]
     * @param {string | null} [options.id] The model's id for it, which hooks get as `tool_use_id`. Until the call is
     * finished, asking again with the same id and input runs no hook twice.
     * @param {string | null} [options.cwd] Where the host's shell now stands. By default, where the last CwdChanged left
     * it, or the start directory.
     * @param {Array<core.Part>} [options.parts] The known calls that it amounts to. They are judged as well as the call
     * itself, and the strictest decides.
     * @param {boolean} [options.approved] For `call_tool`: a person has approved what `authorize` showed for this id. A
     * deny still holds.
     * @param {Run} [options.run]
     * @param {AbortSignal} [options.signal] Aborting rejects the promise, and ends what the call started.
     * @returns {Promise<core.ToolResult>}
     */
    runCall(tool: string, input: Fields, options?: {
        id?: string | null;
        cwd?: string | null;
        parts?: Array<core.Part>;
        approved?: boolean;
        run?: Run;
        signal?: AbortSignal;
    }): Promise<core.ToolResult>;
    /**
     * Adds a tool of yours to this session and its subagents, in place of any with the same name. `run` takes the input
     * and returns the output, and is called only if the call is allowed. Add your tools before `start`.
     * @param {string} name The name that the model calls it by.
     * @param {Run} run
     * @param {object} [options]
     * @param {string} [options.description] What the model is told of it.
     * @param {Fields | null} [options.schema] The JSON Schema of its input. By default, it takes any object.
     * @param {core.HostTool | null} [options.mapping] The known tool that it is, as in the workspace option `tools`.
     * Without one, it asks unless a rule allows it.
     * @returns {void}
     */
    addTool(name: string, run: Run, options?: {
        description?: string;
        schema?: Fields | null;
        mapping?: core.HostTool | null;
    }): void;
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
     * Returns shell code to run before each Bash command. It sets the settings' `env` and what hooks have set, and puts
     * the plugins' programs on the `PATH`.
     * @returns {string}
     */
    envScript(): string;
    /**
     * Returns those of `paths` that no deny or ask rule keeps from being read. A host that searches by itself passes its
     * results through this.
     * @param {Array<string>} paths
     * @returns {Array<string>}
     */
    readable(paths: Array<string>): Array<string>;
    /**
     * Adds a message to the transcript that hooks read. `content` is a string, or a list of content blocks.
     *
     * For a reply, also give its `model` and its `usage`, from which hooks add up costs.
     * @param {"user" | "assistant"} role
     * @param {unknown} content
     * @param {object} [options]
     * @param {string | null} [options.model] The model that wrote the reply.
     * @param {Fields | null} [options.usage] Its token counts, such as `input_tokens` and `output_tokens`.
     * @returns {void}
     */
    record(role: "user" | "assistant", content: unknown, options?: {
        model?: string | null;
        usage?: Fields | null;
    }): void;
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
