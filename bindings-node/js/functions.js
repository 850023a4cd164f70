// The host's functions. They stay here, where the collector can see them; the core knows only their numbers.
const { invalidInput, stringifyOptions } = require("./json");

/** @typedef {(argument: any, scope: {signal: AbortSignal}) => unknown} HostFunction */

let lastNumber = 0;

function removed() {
  throw new Error("it was removed before its turn");
}

class Functions {
  /** @type {Map<number, {call: HostFunction, id?: number}>} */
  #byNumber = new Map();
  /** @type {Functions | undefined} */
  #parent;
  /** @type {Map<string, number[]> | undefined} For each MCP server, the numbers of its tools. */
  #groups;

  /** @param {Functions} [parent] Asked for the numbers that this does not hold. */
  constructor(parent) {
    this.#parent = parent;
  }

  /** @param {HostFunction | undefined} call */
  add(call) {
    return call === undefined ? undefined : this.#insert(call, () => undefined);
  }

  /**
   * Keeps `call` only if the core takes it.
   * @template T
   * @param {HostFunction} call
   * @param {(number: number) => T} register
   */
  keep(call, register) {
    const number = this.#insert(call, () => undefined);
    try {
      return register(number);
    } catch (error) {
      this.#byNumber.delete(number);
      throw error;
    }
  }

  /**
   * @param {HostFunction} call
   * @param {(number: number) => number | undefined} register
   */
  #insert(call, register) {
    if (typeof call !== "function") throw invalidInput(`${String(call)} is not a function`);
    lastNumber += 1;
    this.#byNumber.set(lastNumber, { call, id: register(lastNumber) });
    return lastNumber;
  }

  /**
   * @param {import("./native").NativeTarget} registry
   * @param {string} event
   * @param {HostFunction} callback
   * @param {object} options
   */
  on(registry, event, callback, options) {
    const json = stringifyOptions(options);
    this.#insert(callback, (number) => registry.on(event, number, json));
  }

  /**
   * @param {import("./native").NativeTarget} registry
   * @param {HostFunction} callback
   */
  off(registry, callback) {
    for (const [number, { call, id }] of this.#byNumber) {
      if (call === callback && id !== undefined) {
        registry.off(id);
        this.#byNumber.delete(number);
      }
    }
  }

  /**
   * Keeps `calls` in place of the group's earlier ones, if the core takes them.
   * @template T
   * @param {string} group
   * @param {HostFunction[]} calls
   * @param {(numbers: number[]) => T} register
   */
  replaceGroup(group, calls, register) {
    /** @type {number[]} */
    const numbers = [];
    let unused = numbers;
    try {
      for (const call of calls) numbers.push(this.#insert(call, () => undefined));
      const registered = register(numbers);
      unused = (this.#groups ??= new Map()).get(group) ?? [];
      this.#groups.set(group, numbers);
      return registered;
    } finally {
      for (const number of unused) this.#byNumber.delete(number);
    }
  }

  /**
   * @param {number} number
   * @returns {HostFunction}
   */
  get(number) {
    return this.#byNumber.get(number)?.call ?? this.#parent?.get(number) ?? removed;
  }

  clear() {
    this.#byNumber.clear();
  }
}

exports.Functions = Functions;
