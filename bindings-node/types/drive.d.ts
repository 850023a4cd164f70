export { answer };
export { drive };
export { invoke };
export { replyTo };
/**
 * Calls a host function. Gives its reply as JSON, or a promise of that.
 * @param {import("./functions").HostFunction} call
 * @param {unknown} argument
 */
declare function invoke(call: import("./functions").HostFunction, argument: unknown): string | Promise<string>;
/**
 * @param {any} value What a host function returned.
 * @returns {string | Promise<string>}
 */
declare function replyTo(value: any): string | Promise<string>;
/**
 * @param {import("./native").NativeOperation} operation
 * @param {number} ticket
 * @param {string | Promise<string>} reply
 */
declare function answer(operation: import("./native").NativeOperation, ticket: number, reply: string | Promise<string>): void;
/**
 * @param {import("./native").NativeOperation} operation
 * @param {import("./functions").Functions} functions
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
declare function drive(operation: import("./native").NativeOperation, functions: import("./functions").Functions, signal?: AbortSignal): Promise<any>;
