// Passes the generated methods' calls to the core's facade.
const { resultOf } = require("./drive");
const { Functions } = require("./functions");
const { refuseOpaque, stringify } = require("./json");

/** @import { HostFunction } from "./functions" */

/**
 * JSON would write null for these numbers, which the core takes for a missing argument.
 * @param {unknown} value
 */
function spellNumber(value) {
  if (typeof value !== "number") return value;
  return Number.isNaN(value) ? "NaN" : Math.max(-Number.MAX_VALUE, Math.min(value, Number.MAX_VALUE));
}

class Dispatcher {
  #native;
  #functions;

  /**
   * @param {import("./native").NativeTarget} native
   * @param {Functions} functions
   */
  constructor(native, functions) {
    this.#native = native;
    this.#functions = functions;
  }

  /**
   * @param {string} method
   * @param {unknown[]} values
   * @param {number} [number]
   */
  #begin(method, values, number) {
    return this.#native.dispatch(method, stringify("arguments", values.map(spellNumber), refuseOpaque), number);
  }

  /**
   * Runs a method that cannot wait. The session or workspace keeps `kept` if the method succeeds.
   * @param {string} method
   * @param {unknown[]} values
   * @param {HostFunction} [kept]
   * @returns {any}
   */
  call(method, values, kept) {
    const begin = (/** @type {number | undefined} */ number) => this.#begin(method, values, number);
    return resultOf(kept === undefined ? begin(undefined) : this.#functions.keep(kept, begin), this.#functions);
  }

  /**
   * Runs a method that can wait. Only this call holds `run`.
   * @param {string} method
   * @param {unknown[]} values
   * @param {AbortSignal} [signal]
   * @param {HostFunction} [run]
   * @returns {any} The result, or a promise of it.
   */
  wait(method, values, signal, run) {
    signal?.throwIfAborted();
    const functions = run === undefined ? this.#functions : new Functions(this.#functions);
    return resultOf(this.#begin(method, values, functions.add(run)), functions, signal);
  }
}

exports.Dispatcher = Dispatcher;
