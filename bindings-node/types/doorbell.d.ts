export { unwatch };
export { watch };
/**
 * From the operation's next step on, `wake` is called whenever another is due. Gives the number to `unwatch` it by.
 * @param {import("./native").NativeOperation} operation
 * @param {() => void} wake
 */
declare function watch(operation: import("./native").NativeOperation, wake: () => void): number;
/** @param {number} number */
declare function unwatch(number: number): void;
