// JavaScript values as JSON text for the addon.

/** @param {string} message */
function invalidInput(message) {
  return Object.assign(new Error(message), { code: "invalid_input" });
}

/**
 * @param {string} what Names the value in an error.
 * @param {unknown} value
 * @param {typeof refuseOpaque} [replacer]
 */
function stringify(what, value, replacer) {
  try {
    return JSON.stringify(value, replacer) ?? "null";
  } catch (error) {
    throw invalidInput(`${what}: ${error}`);
  }
}

/** @param {unknown} value */
const isRecord = (value) => Object.prototype.toString.call(value) === "[object Object]";

/**
 * JSON would drop a function, and make `{}` of a Map or a promise, so a restriction would seem to say nothing.
 * @param {string} key
 * @param {unknown} value
 */
function refuseOpaque(key, value) {
  const isOpaque = typeof value === "object" && value !== null && !Array.isArray(value) && !isRecord(value);
  if (isOpaque || typeof value === "function" || typeof value === "symbol") {
    throw new TypeError(`${key || "it"} is not JSON, but ${Object.prototype.toString.call(value)}`);
  }
  return value;
}

/**
 * A method's options. Destructuring alone would take a misplaced argument or a misspelt name for none.
 * @template {object} T
 * @param {T | undefined} options
 * @param {string[]} [names]
 * @returns {Partial<T>}
 */
function only(options, names) {
  if (options === undefined) return {};
  if (!isRecord(options)) throw invalidInput(`options must be an object${names ? `: {${names.join(", ")}}` : ""}`);
  for (const name in options) {
    if (names?.includes(name) === false) throw invalidInput(`unknown option ${name}; there are ${names.join(", ")}`);
  }
  return options;
}

const LONG = 4096;

/**
 * A call's JSON, and apart from that its input's long texts, which JSON would copy five to ten times more slowly.
 * @param {string} what
 * @param {{input: any} & Record<string, unknown>} call A copy, which this may change.
 * @returns {[string, import("./native").LongTexts]}
 */
function stringifyCall(what, call) {
  /** @type {import("./native").LongTexts} */
  let long;
  if (call.input?.constructor === Object && call.input.toJSON === undefined) {
    const input = (call.input = { ...call.input });
    for (const key of Object.keys(input)) {
      if (typeof input[key] === "string" && input[key].length > LONG) {
        (long ??= []).push([key, input[key]]);
        input[key] = "";
      }
    }
  } else if (!isRecord(call.input)) {
    throw invalidInput(`${what}: a tool's input must be an object`);
  }
  return [stringify(what, call), long];
}

/** The options that hold more options. The keys of any other object are data. */
const GROUPS = ["hooks", "mcp", "modelApi", "skills"];

/**
 * @param {object} options
 * @returns {object}
 */
function withCoreNames(options) {
  const given = Object.entries(only(options)).filter(([, value]) => value !== undefined && value !== null);
  const renamed = given.map(([name, value]) => [
    name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    GROUPS.includes(name) ? withCoreNames(value) : value,
  ]);
  return Object.fromEntries(renamed);
}

/**
 * Options with the core's names: `managedDir` is `managed_dir`. A misspelt one is the core's to refuse.
 * @param {object} options
 */
function stringifyOptions(options) {
  return stringify("options", withCoreNames(options), refuseOpaque);
}

/** @param {unknown} error What a host function threw. */
function threw(error) {
  try {
    return JSON.stringify({ error: String(error) });
  } catch {
    return JSON.stringify({ error: "a value that has no text" });
  }
}

/** @param {unknown} value What a host function returned. */
function returned(value) {
  try {
    if (value instanceof Error || typeof (/** @type {any} */ (value)?.toJSON) !== "function") refuseOpaque("", value);
    return JSON.stringify({ value });
  } catch (error) {
    return threw(error);
  }
}

exports.invalidInput = invalidInput;
exports.only = only;
exports.refuseOpaque = refuseOpaque;
exports.returned = returned;
exports.stringify = stringify;
exports.stringifyCall = stringifyCall;
exports.stringifyOptions = stringifyOptions;
exports.threw = threw;
