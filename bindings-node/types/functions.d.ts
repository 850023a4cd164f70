export { Functions };
export type HostFunction = (argument: any, scope: {
    signal: AbortSignal;
}) => unknown;
declare class Functions {
    #private;
    /** @param {Functions} [parent] Asked for the numbers that this does not hold. */
    constructor(parent?: Functions);
    /** @param {HostFunction | undefined} call */
    add(call: HostFunction | undefined): number | undefined;
    /**
     * Keeps `call` only if the core takes it.
     * @template T
     * @param {HostFunction} call
     * @param {(number: number) => T} register
     */
    keep<T>(call: HostFunction, register: (number: number) => T): T;
    /**
     * @param {import("./native").NativeTarget} registry
     * @param {string} event
     * @param {HostFunction} callback
     * @param {object} options
     */
    on(registry: import("./native").NativeTarget, event: string, callback: HostFunction, options: object): void;
    /**
     * @param {import("./native").NativeTarget} registry
     * @param {HostFunction} callback
     */
    off(registry: import("./native").NativeTarget, callback: HostFunction): void;
    /**
     * Keeps `calls` in place of the group's earlier ones, if the core takes them.
     * @template T
     * @param {string} group
     * @param {HostFunction[]} calls
     * @param {(numbers: number[]) => T} register
     */
    replaceGroup<T>(group: string, calls: HostFunction[], register: (numbers: number[]) => T): T;
    /**
     * @param {number} number
     * @returns {HostFunction}
     */
    get(number: number): HostFunction;
    clear(): void;
}
