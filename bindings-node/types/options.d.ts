// The core's options under JavaScript's names, and the shapes of the host's functions.
import type * as core from "./types";

type Camel<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<Camel<Tail>>}` : Name;
type Group = "hooks" | "mcp" | "model_api" | "skills";
type Renamed<Options> = {
  [Name in keyof Options as Camel<Name>]: Name extends Group ? Renamed<Options[Name]> : Options[Name];
};
/** A host function's second argument. The signal aborts once nobody waits for the function any more. */
type Scope = { signal: AbortSignal };
type Eventually<Value> = Value | PromiseLike<Value>;

export type Fields = Record<string, any>;
/** An event as a hook reads it. Tools differ, so their input is not typed further. */
export type HookInput<E extends core.EventName = core.EventName> = E extends core.EventName
  ? core.CommonInput & { hook_event_name: E } & Loose<core.EventInputs[E]>
  : never;
type Loose<Input> = { [Name in keyof Input]: Name extends "tool_input" ? Fields : Input[Name] };
/** Returns nothing, a hook's JSON output, or `allow()`, `ask()` or `deny()`. */
export type Callback<E extends core.EventName = core.EventName> = (
  event: HookInput<E>,
  scope: Scope,
) => Eventually<core.Approval | Fields | null | undefined | void>;
export type Approve = (decision: core.Decision) => Eventually<boolean | core.Approval | null | undefined>;

type ConsentAnswer = boolean | null | undefined;
type WithConsent<Answer> = Omit<Renamed<core.WorkspaceOptions>, "consent"> & {
  /** Asks the user about a project that has something new to approve. `true` only follows the stored answer. */
  consent?: boolean | ((review: core.Review) => Answer);
};
export type WorkspaceOptions = WithConsent<ConsentAnswer>;
export type OpenOptions = WithConsent<Eventually<ConsentAnswer>>;
export type CallbackOptions = Renamed<core.CallbackOptions>;
export type SessionOptions = Renamed<core.SessionOptions> & {
  /** Asks the user about a call. Without it, a call that would ask is denied when it is to be run. */
  approve?: Approve;
  /** Judges calls in `auto` mode. Without it, that mode is `default`. */
  classify?: Approve;
  /** Completes a request in the shape of Anthropic's Messages API, for prompt and agent hooks and forked skills. */
  model?: (request: Fields, scope: Scope) => Eventually<string | { content: unknown[] }>;
  /** Runs one of `agentTools`, once the call has passed the gate. */
  runTool?: (call: { tool: string; input: Fields }, scope: Scope) => unknown;
  /** Runs a skill's inline command in our place, and gives its output or throws. */
  runShell?: (request: { command: string; shell: string; cwd: string }, scope: Scope) => Eventually<string>;
  /** Is told of each hook as it starts and ends, and of an MCP tool's progress. */
  progress?: (progress: core.Progress) => unknown;
  /** Puts an MCP server's question to the user. */
  elicit?: (question: Fields) => Eventually<Fields | null | undefined>;
  /** Opens a page on which the user signs in to an MCP server. */
  openUrl?: (request: Fields) => unknown;
  /** Supplies a remote MCP server's credentials: headers, an OAuth client, or an identity for cross-app access. */
  authenticate?: (server: Fields, scope: Scope) => Eventually<Fields | null | undefined>;
  /** Keeps MCP servers' tokens, in place of files. */
  secrets?: (request: { action: "get" | "set" | "delete"; key: string; value?: string }, scope: Scope) => unknown;
};

/** Runs a tool of yours, and gives text, JSON or MCP content. */
export type Run = (input: Fields, scope: Scope) => unknown;
/** A tool of a server of the type `sdk`. */
export type HostedTool = core.ServedTool & { run: Run };

export interface CallOptions {
  /** The model's id for the call, which hooks get as `tool_use_id`. Asking again before `finish` runs no hook twice. */
  id?: string;
  /** Where the host's shell now stands. */
  cwd?: string;
  /** The known calls that this one amounts to. They are judged in its place, and the strictest decides. */
  parts?: core.Part[];
}

export interface Abortable {
  /** Aborting rejects the promise, and ends the hooks that the call started. */
  signal?: AbortSignal;
}
