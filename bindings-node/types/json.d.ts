export { invalidInput };
export { only };
export { refuseOpaque };
export { returned };
export { stringify };
export { stringifyCall };
export { stringifyOptions };
export { threw };
/** @param {string} message */
declare function invalidInput(message: string): Error & {
    code: string;
};
/**
 * @param {string} what Names the value in an error.
 * @param {unknown} value
 * @param {typeof refuseOpaque} [replacer]
 */
declare function stringify(what: string, value: unknown, replacer?: typeof refuseOpaque): string;
/**
 * JSON would drop a function, and make `{}` of a Map or a promise, so a restriction would seem to say nothing.
 * @param {string} key
 * @param {unknown} value
 */
declare function refuseOpaque(key: string, value: unknown): unknown;
/**
 * A method's options. Destructuring alone would take a misplaced argument or a misspelt name for none.
 * @template {object} T
 * @param {T | undefined} options
 * @param {string[]} [names]
 * @returns {Partial<T>}
 */
declare function only<T extends object>(options: T | undefined, names?: string[]): Partial<T>;
/**
 * A call's JSON, and apart from that its input's long texts, which JSON would copy five to ten times more slowly.
 * @param {string} what
 * @param {{input: any} & Record<string, unknown>} call A copy, which this may change.
 * @returns {[string, import("./native").LongTexts]}
 */
declare function stringifyCall(what: string, call: {
    input: any;
} & Record<string, unknown>): [string, import("./native").LongTexts];
/**
 * Options with the core's names: `managedDir` is `managed_dir`. A misspelt one is the core's to refuse.
 * @param {object} options
 */
declare function stringifyOptions(options: object): string;
/** @param {unknown} error What a host function threw. */
declare function threw(error: unknown): string;
/** @param {unknown} value What a host function returned. */
declare function returned(value: unknown): string;
