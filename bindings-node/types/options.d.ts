// The core's options under JavaScript's names, and the shapes of the host's functions.
import type * as core from "./types";

type Camel<Name> = Name extends `${infer Head}_${infer Tail}` ? `${Head}${Capitalize<Camel<Tail>>}` : Name;
type Renamed<Options> = { [Name in keyof Options as Camel<Name>]: Options[Name] };
type Eventually<Value> = Value | PromiseLike<Value>;

export type Fields = Record<string, any>;
/** Returns nothing, a hook's JSON output, or `allow()`, `ask()` or `deny()`. */
export type Callback = (event: Fields) => Eventually<core.Approval | Fields | null | undefined | void>;
export type Approve = (decision: core.Decision) => Eventually<boolean | core.Approval | null | undefined>;

export type WorkspaceOptions = Renamed<core.WorkspaceOptions>;
export type CallbackOptions = Renamed<core.CallbackOptions>;
export type SessionOptions = Renamed<core.SessionOptions> & {
  /** Asks the user about a call. Without it, a call that would ask is denied when it is to be run. */
  approve?: Approve;
  /** Judges calls in `auto` mode. Without it, that mode is `default`. */
  classify?: Approve;
};

export interface CallOptions {
  /** The model's id for the call, which hooks get as `tool_use_id`. */
  id?: string;
  /** Where the host's shell now stands. */
  cwd?: string;
}

export interface Abortable {
  /** Aborting rejects the promise, and ends the hooks that the call started. */
  signal?: AbortSignal;
}
