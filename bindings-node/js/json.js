// JavaScript values as JSON text for the addon.

/** @param {string} message */
function invalidInput(message) {
  return Object.assign(new Error(message), { code: "invalid_input" });
}

/**
 * @param {string} what Names the value in an error.
 * @param {unknown} value
 */
function stringify(what, value) {
  try {
    return JSON.stringify(value) ?? "null";
  } catch (error) {
    throw invalidInput(`${what}: ${error}`);
  }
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
  if (typeof options !== "object") throw invalidInput("options must be an object");
  const given = Object.entries(options).filter(([, value]) => value !== undefined && value !== null);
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
  return stringify("options", withCoreNames(options));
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
    // JSON would drop these, and a guard that returned one would seem to have said nothing.
    if (typeof value === "function" || typeof value === "symbol" || value instanceof Error) {
      throw new TypeError(`${String(value)} is not JSON`);
    }
    return JSON.stringify({ value });
  } catch (error) {
    return threw(error);
  }
}

exports.invalidInput = invalidInput;
exports.returned = returned;
exports.stringify = stringify;
exports.stringifyCall = stringifyCall;
exports.stringifyOptions = stringifyOptions;
exports.threw = threw;
