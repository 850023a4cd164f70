export { allow };
export { ask };
export { deny };
import type { Approval, PermissionUpdate } from "./types";
/** @import { Approval, PermissionUpdate } from "./types" */
/**
 * Let the call run, with another `input` if given. From a prompt, `updates` are applied too: "always allow".
 * @param {string} [reason]
 * @param {{input?: Record<string, unknown>, updates?: PermissionUpdate[]}} [changes]
 * @returns {Approval}
 */
declare function allow(reason?: string, changes?: {
    input?: Record<string, unknown>;
    updates?: PermissionUpdate[];
}): Approval;
/**
 * Prompt the user, whatever allows the call.
 * @param {string} [reason]
 * @returns {Approval}
 */
declare function ask(reason?: string): Approval;
/**
 * Refuse the call, or block the event.
 * @param {string} [reason]
 * @returns {Approval}
 */
declare function deny(reason?: string): Approval;
