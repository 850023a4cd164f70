// What a callback, or the `approve` prompt, can answer.
const { only } = require("./json");

/** @import { Approval, PermissionUpdate } from "./types" */

/**
 * Let the call run, with another `input` if given. From a prompt, `updates` are applied too: "always allow".
 * @param {string} [reason]
 * @param {{input?: Record<string, unknown>, updates?: PermissionUpdate[]}} [changes]
 * @returns {Approval}
 */
function allow(reason, changes) {
  const { input, updates } = only(changes, ["input", "updates"]);
  return { behavior: "allow", message: reason, updatedInput: input, updatedPermissions: updates };
}

/**
 * Prompt the user, whatever allows the call.
 * @param {string} [reason]
 * @returns {Approval}
 */
function ask(reason) {
  return { behavior: "ask", message: reason };
}

/**
 * Refuse the call, or block the event.
 * @param {string} [reason]
 * @returns {Approval}
 */
function deny(reason) {
  return { behavior: "deny", message: reason };
}

exports.allow = allow;
exports.ask = ask;
exports.deny = deny;
