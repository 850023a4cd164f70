export { observer };
import type { Fields } from "agentcore";
import type { LanguageModelMiddleware } from "ai" with { "resolution-mode": "import" };
/**
 * @param {(reply: Fields, signal?: AbortSignal) => Promise<void>} observe
 * @returns {LanguageModelMiddleware}
 */
declare const observer: (observe: (reply: Fields, signal?: AbortSignal) => Promise<void>) => LanguageModelMiddleware;
