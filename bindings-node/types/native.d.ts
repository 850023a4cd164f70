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
export type NativeRegistry = {
    on: (event: string, number: number, options: string) => number;
    off: (id: number) => void;
};
export type NativeSession = NativeRegistry & {
    id(): string;
    mode(): import("./types").Mode;
    handle(): object;
    plan(event: string, subject: string | undefined): NativePlan | null;
    commonFields(event: string): string;
    emit(event: string, fields: string): NativeOperation;
    authorize(call: string, long: LongTexts): NativeOperation | string;
    explain(call: string): string;
    callTool(call: string, long: LongTexts, run: number | undefined): NativeOperation;
    finish(decision: string, long: LongTexts, reply: string): NativeOperation | string;
    tools(): NativeOperation;
    servers(): string;
    connectAll(): NativeOperation;
    login(server: string): NativeOperation;
    logout(server: string): NativeOperation;
    skillListing(): string;
    skillCatalog(): string;
    skills(): string;
    touch(path: string): string;
    agent(name: string, options: string): NativeSession;
    agentId(): string | null;
    envScript(): string;
    record(role: string, content: string): void;
    notices(wait: number): NativeOperation;
    invokeSkill(name: string, args: string, by: string): NativeOperation | string;
    apply(updates: string): void;
    serve(service: string, number: number): void;
    save(): string;
    close(): void;
};
export type NativeWorkspace = NativeRegistry & {
    session(options: string): NativeSession;
    inventory(): string;
    review(): string;
    reload(approved: string | undefined): void;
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
