// Vercel's AI SDK: `generateText(await extensions.apply({model, tools, prompt}))`, and the same for `streamText`.
const { Bridge, Stopped, join } = require("./bridge");

/** @import { Decision, Fields, Session } from "agentcore" */
/** @import { ModelMessage, Tool, ToolApprovalStatus } from "ai" with { "resolution-mode": "import" } */
/** @typedef {{experimental_steeringMessages?: ModelMessage[], response: {messages: ModelMessage[]}}[]} Steps */

// The SDK's own default is one step, in which no model could act on a refusal. This is its `ToolLoopAgent`'s.
const DEFAULT_STEPS = 20;
// Marks an output that is MCP content blocks. It is plain data, since outputs travel to a UI and back.
const BLOCKS = "agentcore-content";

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
  return { type: "json", value: JSON.parse(JSON.stringify(output) ?? "null") };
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
 * A tool's final output. Earlier ones are held back, since the after-hooks have not seen them.
 * @param {any} returned
 */
async function finalOutput(returned) {
  if (!returned?.[Symbol.asyncIterator]) return await returned;
  let last;
  for await (const output of returned) last = output;
  return last;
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
  return own.length > 0 ? join(own.flatMap(partsOf).map((part) => part.text)) : undefined;
}

/**
 * What the host's own `toolApproval` or `needsApproval` says, which the gate's `toolApproval` would otherwise hide.
 * @param {Fields} options
 * @param {Fields} request
 * @returns {Promise<{type?: string, reason?: string}>}
 */
async function hostApproval({ toolApproval, tools }, request) {
  const { toolCall, messages, toolsContext, runtimeContext } = request;
  const context = toolsContext?.[toolCall.toolName];
  const about = { toolCallId: toolCall.toolCallId, messages, context, toolContext: context, runtimeContext };
  const own = toolApproval?.[toolCall.toolName] ?? tools?.[toolCall.toolName]?.needsApproval;
  let status = own;
  if (typeof toolApproval === "function") status = await toolApproval(request);
  else if (typeof own === "function") status = await own(toolCall.input, about);
  if (status === true) return { type: "user-approval" };
  return typeof status === "string" ? { type: status } : status || {};
}

/**
 * @param {any} instructions Text, a system message, or a list of those messages.
 * @param {string} listing
 */
function withListing(instructions, listing) {
  if (!listing) return instructions;
  if (typeof instructions !== "object") return join([instructions, listing]);
  return [instructions ?? [], { role: "system", content: listing }].flat();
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

/** Gives calls of the AI SDK one session's hooks, rules, skills and MCP tools. */
class Extensions {
  #session;
  #bridge;
  #show;

  /**
   * @param {Session} session
   * @param {object} [options]
   * @param {(line: string) => unknown} [options.show] Takes text for the user. The default is a process warning.
   * @param {boolean} [options.pause] If false, a call that needs a person goes to the session's `approve`.
   */
  constructor(session, { show = (line) => process.emitWarning(line, "agentcore"), pause = true } = {}) {
    this.#session = session;
    this.#show = show;
    this.#bridge = new Bridge(session, show, pause);
  }

  /**
   * What to show the person for an approval request's `toolCall`. Its `input` is what will run.
   * @param {{toolName: string, input: unknown, toolCallId: string}} toolCall
   * @returns {Promise<Decision>}
   */
  decision(toolCall) {
    return this.#bridge.decision(toolCall);
  }

  /**
   * Fires the prompt hooks, and gives the options for one call of `generateText` or `streamText`. It throws `Stopped`
   * if the prompt is blocked, and a `TypeError` for a tool that cannot be gated.
   * @template {{model: unknown, tools?: Record<string, Tool>}} const Options
   * @param {Options} given
   * @returns {Promise<Options>}
   */
  async apply(given) {
    // Imported here, since the SDK is an ES module, which not every Node can require.
    const ai = await import("ai");
    const bridge = this.#bridge;
    /** @type {Fields} */
    const options = given;
    const signal = options.abortSignal;
    const { prompt, messages = typeof prompt === "string" ? [{ role: "user", content: prompt }] : prompt } = options;

    const approved = approvedCalls(messages);
    /** @type {Fields} */
    const tools = {};
    for (const { name, description, schema } of await this.#session.tools({ signal })) {
      tools[name] = this.#gate(name, { type: "dynamic", description, inputSchema: ai.jsonSchema(schema) }, approved);
    }
    for (const [name, tool] of Object.entries(/** @type {Fields} */ (options.tools ?? {}))) {
      if (!tool.execute && !tool.isProviderExecuted)
        throw new TypeError(`${name} has no execute, so it cannot be gated`);
      tools[name] = tool.execute ? this.#gate(name, tool, approved) : tool;
    }

    const said = promptOf(messages);
    const hasHistory = messages.some((/** @type {Fields} */ { role }) => role !== "user" && role !== "system");
    if (said !== undefined) await bridge.submit(said, hasHistory, signal);
    const steering = options.experimental_steering ?? ai.experimental_createSteering();
    const tell = (isContinuation = false) => {
      const context = bridge.takeContext();
      if (!context) return;
      void steering.steer(context).then((/** @type {Fields} */ outcome) => {
        if (outcome.type !== "not-delivered") return;
        bridge.keepContext(context);
        if (isContinuation) this.#show(`A Stop hook asked for more, but this call cannot go on: ${context}`);
      });
    };
    tell();

    return {
      ...given,
      tools,
      instructions: withListing(options.instructions ?? options.system, bridge.instructions()),
      stopWhen: [options.stopWhen ?? ai.isStepCount(DEFAULT_STEPS), () => bridge.isStopped].flat(),
      experimental_steering: steering,
      toolApproval: (/** @type {Fields} */ request) => this.#approval(options, request, approved),
      onToolExecutionEnd: (/** @type {Fields} */ event) => {
        tell();
        return (options.onToolExecutionEnd ?? options.experimental_onToolCallFinish)?.(event);
      },
      // A call that was approved runs before the first step, where `stopWhen` is not consulted.
      prepareStep: (/** @type {Fields} */ step) => {
        if (bridge.isStopped) throw new Stopped(bridge.stopReason);
        return options.prepareStep?.(step);
      },
      onStepEnd: async (/** @type {Fields} */ step) => {
        const isAnswer =
          step.finishReason !== "error" && step.toolCalls.every((/** @type {Fields} */ call) => call.providerExecuted);
        if (isAnswer && (await bridge.stop(step.text, signal))) tell(true);
        await (options.onStepEnd ?? options.onStepFinish)?.(step);
      },
    };
  }

  /**
   * @param {Fields} options
   * @param {Fields} request
   * @param {Set<string>} approved
   * @returns {Promise<ToolApprovalStatus>}
   */
  async #approval(options, request, approved) {
    const { toolCall } = request;
    const own = await hostApproval(options, request);
    if (own.type === "denied" || toolCall.providerExecuted) return /** @type {any} */ (own.type && own);
    // The SDK asks again on resuming, when nobody would be shown the question.
    if (approved.has(toolCall.toolCallId)) return undefined;
    const decision = await this.#bridge.question(toolCall, own.type === "user-approval", options.abortSignal);
    // Anything else is settled in `execute`, which passes the gate whatever is said here.
    if (!decision) return undefined;
    // The request holds the model's own input, so a UI that shows only the request still gets the real one.
    const reason = join([own.reason, decision.reason, `It will run with ${JSON.stringify(decision.input)}`]);
    return { type: "user-approval", reason };
  }

  /**
   * @param {string} toolName
   * @param {Fields} tool Without `execute`, it is the session's.
   * @param {Set<string>} approved
   */
  #gate(toolName, tool, approved) {
    /**
     * @param {unknown} input
     * @param {Fields} about
     */
    const execute = async (input, about) => {
      const { toolCallId, abortSignal: signal } = about;
      const run = tool.execute && ((/** @type {unknown} */ allowed) => finalOutput(tool.execute(allowed, about)));
      const options = { approved: approved.delete(toolCallId), signal };
      const reply = await this.#bridge.call({ toolName, input, toolCallId }, run, options);
      return "output" in reply ? reply.output : outputOf(tool, reply.content);
    };
    return { ...tool, execute, toModelOutput: toModelOutput(tool) };
  }
}

exports.Extensions = Extensions;
exports.Stopped = Stopped;
exports.newMessages = newMessages;
