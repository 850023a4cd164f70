export { Scope };
export { answer };
export { drive };
export { invoke };
export { replyTo };
export { resultOf };
/** A host function's second argument. Its signal is made on first use, since that costs more than most calls. */
declare class Scope {
    #private;
    /** Aborts once nobody waits for the function any more. */
    get signal(): AbortSignal;
    end(): void;
}
/**
 * Calls a host function. Gives its reply as JSON, or a promise of that.
 * @param {import("./functions").HostFunction} call
 * @param {unknown} argument
 * @param {Scope} scope
 */
declare function invoke(call: import("./functions").HostFunction, argument: unknown, scope: Scope): string | Promise<string>;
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
 * The result of an operation that may be over already.
 * @param {import("./native").NativeOperation | string} begun
 * @param {import("./functions").Functions} functions
 * @param {AbortSignal} [signal]
 */
declare function resultOf(begun: import("./native").NativeOperation | string, functions: import("./functions").Functions, signal?: AbortSignal): any;
/**
 * @param {import("./native").NativeOperation} operation
 * @param {import("./functions").Functions} functions
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
declare function drive(operation: import("./native").NativeOperation, functions: import("./functions").Functions, signal?: AbortSignal, scope?: Scope): Promise<any>;
