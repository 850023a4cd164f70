// The model middleware that shows the session each reply, before the SDK acts on any of its calls.

/** @import { Fields } from "agentcore" */
/** @import { LanguageModelMiddleware } from "ai" with { "resolution-mode": "import" } */

/** @param {Fields} part */
const isLocalCall = (part) => part.type === "tool-call" && !part.providerExecuted;

/**
 * Text that is not JSON is passed on as it is, and the SDK refuses that call.
 * @param {string} text
 */
function parseInput(text) {
  try {
    return JSON.parse(text.trim() || "{}");
  } catch {
    return text;
  }
}

/**
 * Returns a reply in the shape of Anthropic's Messages API, which is the session's default format.
 * @param {string} model
 * @param {string} text
 * @param {Fields[]} calls
 * @param {Fields} usage
 */
function replyOf(model, text, calls, { inputTokens, outputTokens }) {
  const uses = calls.map((call) => ({
    type: "tool_use",
    id: call.toolCallId,
    name: call.toolName,
    input: parseInput(call.input),
  }));
  const usage = {
    input_tokens: inputTokens.noCache ?? inputTokens.total,
    cache_read_input_tokens: inputTokens.cacheRead,
    cache_creation_input_tokens: inputTokens.cacheWrite,
    output_tokens: outputTokens.total,
  };
  return { model, content: [{ type: "text", text }, ...uses], usage };
}

/**
 * @param {(reply: Fields, signal?: AbortSignal) => Promise<void>} observe
 * @returns {LanguageModelMiddleware}
 */
const observer = (observe) => ({
  async wrapGenerate({ doGenerate, model, params }) {
    const result = await doGenerate();
    const text = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
    await observe(replyOf(model.modelId, text, result.content.filter(isLocalCall), result.usage), params.abortSignal);
    return result;
  },

  // The SDK decides a call as soon as it arrives, so calls are held back until the reply is whole. Text is not.
  async wrapStream({ doStream, model, params }) {
    const result = await doStream();
    /** @type {Fields[]} */
    const calls = [];
    let text = "";
    const holder = new TransformStream({
      async transform(part, controller) {
        if (isLocalCall(part)) return void calls.push(part);
        if (part.type === "text-delta") text += part.delta;
        if (part.type === "finish") {
          await observe(replyOf(model.modelId, text, calls, part.usage), params.abortSignal);
          for (const call of calls.splice(0)) controller.enqueue(call);
        }
        controller.enqueue(part);
      },
    });
    return { ...result, stream: result.stream.pipeThrough(holder) };
  },
});

exports.observer = observer;
