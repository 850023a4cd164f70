// Drives the core's operations from the event loop, which it never blocks on a hook or server.
const { unwatch, watch } = require("./doorbell");
const { returned, threw } = require("./json");

/** A host function's second argument. Its signal is made on first use, since that costs more than most calls. */
class Scope {
  /** @type {AbortController | undefined} */
  #controller;
  #isOver = false;

  /** Aborts once nobody waits for the function any more. */
  get signal() {
    return (this.#controller ??= this.#isOver ? undefined : new AbortController())?.signal ?? AbortSignal.abort();
  }

  end() {
    this.#isOver = true;
    this.#controller?.abort();
  }
}

/**
 * Calls a host function. Gives its reply as JSON, or a promise of that.
 * @param {import("./functions").HostFunction} call
 * @param {unknown} argument
 * @param {Scope} scope
 */
function invoke(call, argument, scope) {
  try {
    return replyTo(call(argument, scope));
  } catch (error) {
    return threw(error);
  }
}

/**
 * @param {any} value What a host function returned.
 * @returns {string | Promise<string>}
 */
function replyTo(value) {
  return typeof value?.then === "function" ? Promise.resolve(value).then(returned, threw) : returned(value);
}

/**
 * @param {import("./native").NativeOperation} operation
 * @param {number} ticket
 * @param {string | Promise<string>} reply
 */
function answer(operation, ticket, reply) {
  if (typeof reply === "string") operation.answer(ticket, reply);
  else void reply.then((json) => operation.answer(ticket, json));
}

/**
 * @param {import("./native").NativeOperation} operation
 * @param {{result: any, paths?: any[][]}} step
 */
function withLongTexts(operation, { result, paths }) {
  const texts = paths ? operation.longTexts() : [];
  paths?.forEach((path, index) => {
    const key = path.pop();
    path.reduce((value, name) => value[name], result)[key] = texts[index];
  });
  return result;
}

/**
 * The result of an operation that may be over already.
 * @param {import("./native").NativeOperation | string} begun
 * @param {import("./functions").Functions} functions
 * @param {AbortSignal} [signal]
 */
function resultOf(begun, functions, signal) {
  return typeof begun === "string" ? JSON.parse(begun).result : drive(begun, functions, signal);
}

/**
 * @param {import("./native").NativeOperation} operation
 * @param {import("./functions").Functions} functions
 * @param {AbortSignal} [signal]
 * @returns {Promise<any>}
 */
async function drive(operation, functions, signal, scope = new Scope()) {
  let resume = () => {};
  const wake = () => resume();
  /** @type {number | undefined} */
  let watched;
  try {
    for (;;) {
      signal?.throwIfAborted();
      const json = operation.step();
      if (json !== null) {
        const step = JSON.parse(json);
        if ("result" in step) return withLongTexts(operation, step);
        answer(operation, step.ticket, invoke(functions.get(step.function), step.argument, scope));
      } else if (watched !== undefined) {
        await new Promise((resolve) => (resume = () => resolve(undefined)));
      } else {
        // Most operations never wait, and so never pay for this.
        watched = watch(operation, wake);
        signal?.addEventListener("abort", wake);
      }
    }
  } finally {
    operation.end();
    scope.end();
    if (watched !== undefined) {
      unwatch(watched);
      signal?.removeEventListener("abort", wake);
    }
  }
}

exports.Scope = Scope;
exports.answer = answer;
exports.drive = drive;
exports.invoke = invoke;
exports.replyTo = replyTo;
exports.resultOf = resultOf;
