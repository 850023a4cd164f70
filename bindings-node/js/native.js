// Loads the addon. Structured values cross as JSON text.
const { existsSync } = require("node:fs");
const { join } = require("node:path");

/** @typedef {[key: string, text: string][] | undefined} LongTexts */

/**
 * @typedef {object} NativeDoorbell
 * @property {() => number[]} take
 * @property {(isHeld: boolean) => void} hold
 */

/**
 * @typedef {object} NativeOperation
 * @property {() => string | null} step
 * @property {() => string[]} longTexts
 * @property {(doorbell: NativeDoorbell, number: number) => void} watch
 * @property {(ticket: number, reply: string) => void} answer
 * @property {() => void} end
 */

/**
 * @typedef {object} NativePlan
 * @property {() => number[]} functions
 * @property {() => boolean} isRepeatable
 * @property {(replies: string[], field: (name: string) => string | undefined) => string | null} fold
 * @property {(fields: string) => NativeOperation} suspend
 */

/**
 * @typedef {object} NativeTransport
 * @property {(message: string) => void} send
 * @property {() => NativeOperation} receive
 * @property {() => void} close
 */

/**
 * @typedef {object} NativeTarget
 * @property {(method: string, values: string, number: number | undefined) => NativeOperation | string} dispatch
 * @property {(event: string, number: number, options: string) => number} on
 * @property {(id: number) => void} off
 */

/**
 * @typedef {NativeTarget & {
 *   handle(): object,
 *   plan(event: string, subject: string | undefined): NativePlan | null,
 *   commonFields(event: string): string,
 *   emit(event: string, fields: string): NativeOperation,
 *   authorize(call: string, long: LongTexts): NativeOperation | string,
 *   callTool(call: string, long: LongTexts, run: number | undefined): NativeOperation,
 *   finish(decision: string, long: LongTexts, reply: string): NativeOperation | string,
 *   agent(name: string, options: string): NativeSession,
 *   serve(service: string, number: number): void,
 *   close(): void,
 * }} NativeSession
 */

/**
 * @typedef {NativeTarget & {
 *   session(options: string): NativeSession,
 *   serveTools(server: string, tools: string, numbers: number[]): void,
 *   attach(server: string): NativeTransport,
 *   close(): NativeOperation,
 * }} NativeWorkspace
 */

const path = join(__dirname, "agentcore.node");
if (!existsSync(path)) {
  throw new Error(
    "agentcore's addon was not built. It is built on install, with cargo: install again without --ignore-scripts.",
  );
}

function load() {
  try {
    return require(path);
  } catch (cause) {
    const system = `${process.platform}-${process.arch}`;
    throw new Error(`agentcore's addon cannot be loaded on ${system}. Was it built for another system?`, { cause });
  }
}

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
const native = load();
const version = native.start();

exports.native = native;
exports.version = version;
