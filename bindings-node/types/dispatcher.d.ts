export { Dispatcher };
import { Functions } from "./functions";
import type { HostFunction } from "./functions";
declare class Dispatcher {
    #private;
    /**
     * @param {import("./native").NativeTarget} native
     * @param {Functions} functions
     */
    constructor(native: import("./native").NativeTarget, functions: Functions);
    /**
     * Runs a method that cannot wait. The session or workspace keeps `kept` if the method succeeds.
     * @param {string} method
     * @param {unknown[]} values
     * @param {HostFunction} [kept]
     * @returns {any}
     */
    call(method: string, values: unknown[], kept?: HostFunction): any;
    /**
     * Runs a method that can wait. Only this call holds `run`.
     * @param {string} method
     * @param {unknown[]} values
     * @param {AbortSignal} [signal]
     * @param {HostFunction} [run]
     * @returns {any} The result, or a promise of it.
     */
    wait(method: string, values: unknown[], signal?: AbortSignal, run?: HostFunction): any;
}
