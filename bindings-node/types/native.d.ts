export { native };
export { version };
export type LongTexts = [key: string, text: string][] | undefined;
export type NativeDoorbell = {
    take: () => number[];
    hold: (isHeld: boolean) => void;
};
export type NativeOperation = {
    step: () => string | null;
    longTexts: () => string[];
    watch: (doorbell: NativeDoorbell, number: number) => void;
    answer: (ticket: number, reply: string) => void;
    end: () => void;
};
export type NativePlan = {
    functions: () => number[];
    isRepeatable: () => boolean;
    fold: (replies: string[], field: (name: string) => string | undefined) => string | null;
    suspend: (fields: string) => NativeOperation;
};
export type NativeTransport = {
    send: (message: string) => void;
    receive: () => NativeOperation;
    close: () => void;
};
export type NativeTarget = {
    dispatch: (method: string, values: string, number: number | undefined) => NativeOperation | string;
    on: (event: string, number: number, options: string) => number;
    off: (id: number) => void;
};
export type NativeSession = NativeTarget & {
    handle(): object;
    plan(event: string, subject: string | undefined): NativePlan | null;
    commonFields(event: string): string;
    emit(event: string, fields: string): NativeOperation;
    authorize(call: string, long: LongTexts): NativeOperation | string;
    callTool(call: string, long: LongTexts, run: number | undefined): NativeOperation;
    finish(decision: string, long: LongTexts, reply: string): NativeOperation | string;
    agent(name: string, options: string): NativeSession;
    serve(service: string, number: number): void;
    close(): void;
};
export type NativeWorkspace = NativeTarget & {
    session(options: string): NativeSession;
    serveTools(server: string, tools: string, numbers: number[]): void;
    attach(server: string): NativeTransport;
    close(): NativeOperation;
};
/**
 * @type {{
 *   Workspace: new (options: string) => NativeWorkspace,
 *   Doorbell: new (ring: () => void) => NativeDoorbell,
 *   matcherField(event: string): string | null,
 *   checkFields(event: string, names: string[]): void,
 *   revision(session: object): number,
 *   start(): string,
 * }}
 */
declare const native: {
    Workspace: new (options: string) => NativeWorkspace;
    Doorbell: new (ring: () => void) => NativeDoorbell;
    matcherField(event: string): string | null;
    checkFields(event: string, names: string[]): void;
    revision(session: object): number;
    start(): string;
};
declare const version: string;
