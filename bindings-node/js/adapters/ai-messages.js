// Conversions between the AI SDK's messages and outputs, and the session's.

/** @import { Fields } from "agentcore" */
/** @import { ModelMessage, UserModelMessage } from "ai" with { "resolution-mode": "import" } */
/** @typedef {{experimental_steeringMessages?: ModelMessage[], response: {messages: ModelMessage[]}}[]} Steps */

// Marks an output that is MCP content blocks. It is plain data, since outputs travel to a UI and back.
const BLOCKS = "agentcore-content";
// Hooks are given this for a prompt that has only files, since a prompt must have text.
const NO_TEXT = "[attachment]";

/** @param {unknown[]} texts */
const join = (texts) => texts.filter((text) => typeof text === "string" && text).join("\n\n");

/** @param {unknown} value */
const asJson = (value) => JSON.parse(JSON.stringify(value) ?? "null");

/** @param {Fields} block */
function modelPart(block) {
  if (block.type === "image") {
    return { type: "file", mediaType: block.mimeType, data: { type: "data", data: block.data } };
  }
  const other = block.type === "resource_link" ? JSON.stringify(block) : `[${block.type} content left out]`;
  return { type: "text", text: block.text ?? block.resource?.text ?? other };
}

/**
 * Lets a tool's output be content blocks, whatever it otherwise returns.
 * @param {Fields} tool
 * @returns {(options: any) => any}
 */
const toModelOutput = (tool) => (options) => {
  const { output } = options;
  if (output?.type === BLOCKS) return { type: "content", value: output.content.map(modelPart) };
  if (tool.toModelOutput) return tool.toModelOutput(options);
  if (typeof output === "string") return { type: "text", value: output };
  return { type: "json", value: asJson(output) };
};

/**
 * @param {Fields} tool
 * @param {Fields[]} content
 */
function outputOf(tool, content) {
  const parts = content.map(modelPart);
  const isPlain = !tool.toModelOutput && parts.every((part) => part.type === "text");
  return isPlain ? join(parts.map((part) => part.text)) : { type: BLOCKS, content };
}

/**
 * @param {ModelMessage | undefined} message
 * @returns {Fields[]}
 */
const partsOf = (message) =>
  typeof message?.content === "string" ? [{ type: "text", text: message.content }] : (message?.content ?? []);

/**
 * The ids of the calls that a person has just approved. An id that two calls share does not say which was meant.
 * @param {ModelMessage[]} messages
 */
function approvedCalls(messages) {
  const answers = partsOf(messages.at(-1)).filter((part) => part.type === "tool-approval-response" && part.approved);
  const approvals = new Set(answers.map((answer) => answer.approvalId));
  const ids = messages.map(partsOf).flatMap((parts) => {
    const callsOf = (/** @type {string} */ id) =>
      parts.filter((part) => part.type === "tool-call" && part.toolCallId === id);
    return parts
      .filter((part) => part.type === "tool-approval-request" && !part.isAutomatic && approvals.has(part.approvalId))
      .map((part) => part.toolCallId)
      .filter((id) => callsOf(id).length < 2);
  });
  return new Set(ids);
}

/**
 * All that the user has said since the model or a tool last did.
 * @param {ModelMessage[]} messages
 */
function promptOf(messages) {
  const start = messages.findLastIndex(({ role }) => role === "assistant" || role === "tool") + 1;
  const own = messages.slice(start).filter(({ role }) => role === "user");
  if (own.length === 0) return undefined;
  const text = join(own.flatMap(partsOf).map((part) => part.text));
  return text.trim() ? text : NO_TEXT;
}

/**
 * Returns a user message that has these texts, or none if there are no texts.
 * @param {string[]} texts
 * @returns {UserModelMessage[]}
 */
const contextMessages = (texts) => (texts.length > 0 ? [{ role: "user", content: join(texts) }] : []);

/**
 * Returns a step's history as the SDK's messages, without the text `known`, which the host's history already has.
 * @param {Fields[]} history
 * @param {string} [known]
 * @returns {UserModelMessage[]}
 */
function historyMessages(history, known) {
  /** @type {any[]} */
  const content = history
    .flatMap((message) => partsOf(/** @type {ModelMessage} */ (message)))
    .filter((block) => known === undefined || block.text !== known)
    .map(({ type, text, source }) => modelPart({ type, text, data: source?.data, mimeType: source?.media_type }));
  return content.length > 0 ? [{ role: "user", content }] : [];
}

/**
 * @param {any} instructions Text, a system message, or a list of those messages.
 * @param {string} system
 */
function withSystem(instructions, system) {
  if (typeof instructions !== "object") return join([instructions, system]);
  return [instructions ?? [], { role: "system", content: system }].flat();
}

/**
 * A result's `responseMessages`, with what hooks told the model in its place among them. The SDK leaves that out.
 * @param {{steps: Steps | PromiseLike<Steps>, responseMessages: ModelMessage[] | PromiseLike<ModelMessage[]>}} result
 * @returns {Promise<ModelMessage[]>}
 */
async function newMessages(result) {
  const [steps, responses] = await Promise.all([result.steps, result.responseMessages]);
  // The results of approved calls come before any step.
  const early = responses.slice(0, responses.length - steps.flatMap((step) => step.response.messages).length);
  return [
    ...early,
    ...steps.flatMap((step) => [...(step.experimental_steeringMessages ?? []), ...step.response.messages]),
  ];
}

exports.approvedCalls = approvedCalls;
exports.asJson = asJson;
exports.contextMessages = contextMessages;
exports.historyMessages = historyMessages;
exports.join = join;
exports.newMessages = newMessages;
exports.outputOf = outputOf;
exports.promptOf = promptOf;
exports.toModelOutput = toModelOutput;
exports.withSystem = withSystem;
exports.partsOf = partsOf;
