// The package's types. This file and options.d.ts are written by hand; tools/generate writes the others.
export { allow, ask, deny } from "./answers";
export { version } from "./native";
export { Session } from "./session";
export { Transport } from "./transport";
export { Workspace } from "./workspace";
export type * from "./types";
export type { Abortable, Approve, Callback, CallbackOptions, CallOptions, Fields, HookInput } from "./options";
export type { HostedTool, Run, SessionOptions, WorkspaceOptions } from "./options";
