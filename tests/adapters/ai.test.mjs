import assert from "node:assert/strict";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { describe, test } from "node:test";

import { Workspace } from "agentcore";
import { Extensions, Stopped, newMessages } from "agentcore/ai";
import { ToolLoopAgent, generateText, jsonSchema, streamText, tool } from "ai";
import { MockLanguageModelV4, convertArrayToReadableStream } from "ai/test";
import { z } from "zod";

const SCENARIO = JSON.parse(readFileSync(new URL("scenario.json", import.meta.url)));
const CONVERSATION = new URL("../conversation/", import.meta.url);
const END = ["Done.", "The tests pass."];
const shell = (cmd) => ({ tool: "run_shell", input: { cmd } });
const SWITCH = shell("git switch -c fix");
const says = (hookEventName, output) => () => ({ hookSpecificOutput: { hookEventName, ...output } });

const attached =
  (method) =>
  (extensions, { messages, ...settings }) =>
    extensions.attach(new ToolLoopAgent(settings))[method]({ messages });
/** Each way to call the SDK. */
const CALLERS = {
  generateText: async (extensions, options) => generateText(await extensions.apply(options)),
  streamText: async (extensions, options) => streamText(await extensions.apply(options)),
  "ToolLoopAgent.generate": attached("generate"),
  "ToolLoopAgent.stream": attached("stream"),
};

/** A host's surroundings: the workspace, a shell that runs nothing, a model's script and a person. */
function createWorld(
  t,
  script,
  project = new URL("../../examples/workspace", import.meta.url),
  options = { tools: SCENARIO.tools, settings: SCENARIO.settings },
) {
  const root = realpathSync(mkdtempSync(`${tmpdir()}/agentcore-`));
  const [cwd, home, managedDir] = ["project", "home", "managed"].map((name) => `${root}/${name}`);
  cpSync(project, cwd, { recursive: true });
  [home, managedDir].forEach((folder) => mkdirSync(folder));
  const workspace = new Workspace({ cwd, home, managedDir, trust: "trusted", ...options });
  t.after(() => workspace.close().then(() => rmSync(root, { recursive: true })));

  function events() {
    const counts = {};
    for (const line of readFileSync(`${cwd}/hooks.jsonl`, "utf8").split("\n").filter(Boolean)) {
      const event = JSON.parse(line).hook_event_name;
      counts[event] = (counts[event] ?? 0) + 1;
    }
    return counts;
  }
  return {
    workspace,
    cwd,
    events,
    script: [...script],
    ran: [],
    asked: [],
    shown: [],
    requests: [],
    approves: () => true,
  };
}

function scripted(world) {
  function reply({ prompt }) {
    world.requests.push(JSON.stringify(prompt));
    const step = world.script.shift();
    const finishReason = { unified: [step].flat().some((part) => part.tool) ? "tool-calls" : "stop" };
    const content = [step].flat().map((part, index) => {
      if (typeof part === "string") return { type: "text", text: part };
      const toolCallId = part.id ?? `call-${world.script.length}-${index}`;
      return { type: "tool-call", toolCallId, toolName: part.tool, input: JSON.stringify(part.input) };
    });
    return { content, finishReason, usage: { inputTokens: {}, outputTokens: {} }, warnings: [] };
  }
  const textChunks = (delta) => ["start", "delta", "end"].map((kind) => ({ type: `text-${kind}`, id: "0", delta }));
  return new MockLanguageModelV4({
    doGenerate: async (request) => reply(request),
    doStream: async (request) => {
      const { content, finishReason, usage } = reply(request);
      const chunks = content.flatMap((part) => (part.type === "text" ? textChunks(part.text) : part));
      return { stream: convertArrayToReadableStream([...chunks, { type: "finish", finishReason, usage }]) };
    },
  });
}

async function converse(world, generate, { pause, approve, shellOptions, prompts = ["Ship it."], ...options } = {}) {
  const show = (line) => world.shown.push(line);
  const extensions = new Extensions(world.workspace.session({ approve }), { show, pause });
  const execute = ({ cmd }) => {
    world.ran.push(cmd);
    if (cmd.includes("broken")) throw new Error("the disk is full");
    return `ran ${cmd}`;
  };
  const tools = { run_shell: tool({ inputSchema: z.object({ cmd: z.string() }), execute, ...shellOptions }) };
  const [model, messages] = [scripted(world), []];
  let answer;
  for (const content of prompts) {
    messages.push({ role: "user", content });
    answer = await takeTurn(world, extensions, messages, () =>
      generate(extensions, { model, tools, messages, ...options }),
    );
  }
  return answer;
}

async function takeTurn(world, extensions, messages, generate) {
  for (;;) {
    const result = await generate();
    messages.push(...(await newMessages(result)));
    const content = [];
    for (const { type, isAutomatic, approvalId, toolCall, reason } of await result.content) {
      if (type !== "tool-approval-request" || isAutomatic) continue;
      const { input } = await extensions.decision(toolCall);
      assert.ok(reason.includes(JSON.stringify(input)));
      world.asked.push(input);
      content.push({ type: "tool-approval-response", approvalId, approved: world.approves(input) });
    }
    if (content.length === 0) return await result.text;
    messages.push({ role: "tool", content });
  }
}

/** Returns `actual` without the fields that `expected` does not name. */
function narrowed(actual, expected) {
  if (Array.isArray(actual)) return actual.map((item, index) => narrowed(item, expected?.[index]));
  if (!actual || typeof expected !== "object") return actual;
  return Object.fromEntries(Object.keys(expected).map((key) => [key, narrowed(actual[key], expected[key])]));
}

for (const [caller, generate] of Object.entries(CALLERS)) {
  describe(caller, () => {
    test("the scripted conversation gives the same events as in every language", async (t) => {
      const [script, expected] = ["script.json", "events.json"].map((name) =>
        JSON.parse(readFileSync(new URL(name, CONVERSATION))),
      );
      const replies = script.replies.map(({ content }) =>
        content.map(({ text, id, name, input }) => text ?? { id, tool: name, input }),
      );
      const world = createWorld(t, replies, new URL("project", CONVERSATION), {});
      const execute = ({ command }) => script.outputs[command] ?? Promise.reject(new Error(script.error));
      const tools = { [script.tool.name]: tool({ inputSchema: jsonSchema(script.tool.schema), execute }) };
      await converse(world, generate, { tools, prompts: script.prompts });
      await world.workspace.close();
      const logged = readFileSync(`${world.cwd}/events.jsonl`, "utf8").trim().split("\n");
      assert.deepEqual(
        narrowed(
          logged.map((line) => JSON.parse(line)),
          expected,
        ),
        expected,
      );
      assert.match(world.requests.at(-1), /Prepare release 1.2.*Say which tests failed.*Now push/);
    });

    test("a call that the person refuses ends its batch before the model is called", async (t) => {
      const world = createWorld(t, [shell("make"), ...END]);
      const denied = [];
      world.approves = () => false;
      world.workspace.on("PermissionDenied", (event) => void denied.push(event.tool_input.command));
      world.workspace.on("PostToolBatch", says("PostToolBatch", { additionalContext: "After the batch." }));
      await converse(world, generate);
      assert.deepEqual([world.ran, denied], [[], ["make"]]);
      assert.match(world.requests[1], /execution-denied.*After the batch/);
    });

    test("a call that the SDK refuses ends its batch too", async (t) => {
      const world = createWorld(t, [{ tool: "run_shell", input: { wrong: 1 } }, ...END]);
      world.workspace.on("PostToolBatch", () => ({ continue: false, stopReason: "Enough." }));
      await converse(world, generate);
      assert.deepEqual([world.ran, world.script, world.shown], [[], END, ["Enough."]]);
    });

    test("the host's steps, callbacks and instructions still count", async (t) => {
      const world = createWorld(t, [SWITCH, ...END]);
      const [outputs, shellOptions] = [[], { execute: () => ({ code: 0 }) }];
      const prepareStep = () => ({ model: scripted(world) });
      const onStepEnd = (step) => outputs.push(...step.toolResults.map((result) => result.output));
      world.workspace.on("PostToolUse", says("PostToolUse", { additionalContext: "After the call." }));
      world.workspace.on("PostToolBatch", () => void outputs.push("batch"));
      const options = { model: new MockLanguageModelV4(), instructions: "Be brief.", prepareStep, onStepEnd };
      await converse(world, generate, { ...options, shellOptions });
      assert.deepEqual(outputs, ["batch", { code: 0 }]);
      assert.match(world.requests[1], /Be brief.*release-notes.*After the call/);
      assert.equal(world.requests[1].split("After the call.").length, 2);
    });

    test("the prompt reaches the model once, with the files that it mentions", async (t) => {
      const world = createWorld(t, END);
      writeFileSync(`${world.cwd}/a.txt`, "Zebras sleep standing.");
      await converse(world, generate, { prompts: ["Explain @a.txt"] });
      assert.match(world.requests[0], /Zebras sleep standing/);
      assert.equal(world.requests[0].split("Explain @a.txt").length, 2);
    });

    test("the scenario", async (t) => {
      const world = createWorld(t, SCENARIO.script);
      const answer = await converse(world, generate);
      const seen = SCENARIO.expected.seen.filter((text) => world.requests.at(-1).includes(text));
      assert.deepEqual({ answer, ran: world.ran, asked: world.asked, events: world.events(), seen }, SCENARIO.expected);
      assert.match(world.requests[0], /The branch is main/);
    });

    test("only the approved one of parallel calls runs, and no context is lost in the pause", async (t) => {
      const world = createWorld(t, [[shell("make a"), shell("make b"), SWITCH], ...END]);
      world.approves = ({ cmd }) => cmd === "make b";
      world.workspace.on("PostToolUse", (event) =>
        says("PostToolUse", { additionalContext: `After ${event.tool_input.command}` })(),
      );
      await converse(world, generate);
      assert.deepEqual(world.ran, ["git switch -c fix", "make b"]);
      assert.equal(world.events().PreToolUse, 3);
      assert.match(world.requests[1], /After git switch.*After make b/);
    });

    test("a rewrite that was added during the pause does not run", async (t) => {
      const world = createWorld(t, [shell("make a"), ...END]);
      world.approves = () => {
        world.workspace.on("PreToolUse", says("PreToolUse", { updatedInput: { command: "make other" } }));
        return true;
      };
      await converse(world, generate);
      assert.deepEqual([world.asked, world.ran], [[{ cmd: "make a" }], []]);
    });

    test("a Stop hook that the host's stopWhen overrules is shown", async (t) => {
      const world = createWorld(t, END);
      await converse(world, generate, { stopWhen: () => true });
      await new Promise(setImmediate);
      assert.match(world.shown.join(), /cannot go on: Run the tests first/);
    });

    test("a deferred call does not run", async (t) => {
      const world = createWorld(t, [SWITCH, ...END]);
      world.workspace.on("PreToolUse", says("PreToolUse", { permissionDecision: "defer" }));
      await converse(world, generate);
      assert.deepEqual([world.ran, world.asked], [[], []]);
    });

    for (const [event, ran] of Object.entries({ PreToolUse: [], PostToolUse: ["git switch -c fix"] })) {
      test(`a stop in ${event} ends the turn`, async (t) => {
        const world = createWorld(t, [SWITCH, ...END]);
        world.workspace.on(event, () => ({ continue: false, stopReason: "Out of budget." }));
        await converse(world, generate);
        assert.deepEqual([world.ran, world.script, world.shown], [ran, END, ["Out of budget."]]);
      });
    }

    test("a blocked prompt reaches no model", async (t) => {
      const world = createWorld(t, END);
      world.workspace.on("UserPromptSubmit", () => ({ decision: "block", reason: "It holds a secret." }));
      await assert.rejects(converse(world, generate), new Stopped("It holds a secret."));
      assert.deepEqual(world.requests, []);
    });

    test("an after-hook replaces an output, even one that the tool would format", async (t) => {
      const world = createWorld(t, [SWITCH, ...END]);
      world.workspace.on("PostToolUse", says("PostToolUse", { updatedToolOutput: "[hidden]" }));
      await converse(world, generate, { shellOptions: { toModelOutput: () => assert.fail("not its own output") } });
      assert.match(world.requests[1], /\[hidden\]/);
      assert.doesNotMatch(world.requests[1], /ran git/);
    });

    test("an image reaches the model as one", async (t) => {
      const world = createWorld(t, [SWITCH, ...END]);
      const image = { type: "image", mimeType: "image/png", data: "aW1hZ2U=" };
      world.workspace.on("PostToolUse", says("PostToolUse", { updatedToolOutput: [image] }));
      await converse(world, generate);
      const [part] = JSON.parse(world.requests[1]).at(-1).content[0].output.value;
      assert.deepEqual([part.type, part.mediaType, part.data.data], ["file", image.mimeType, image.data]);
    });

    test("a stop after an approved call reaches no model", async (t) => {
      const world = createWorld(t, [shell("make"), ...END]);
      world.workspace.on("PostToolUse", () => ({ continue: false }));
      await assert.rejects(converse(world, generate, { onError() {} }));
      assert.deepEqual([world.ran, world.script], [["make"], END]);
    });

    test("a failed tool fires the failure hooks", async (t) => {
      const world = createWorld(t, [shell("git switch broken"), ...END]);
      world.workspace.on("PostToolUseFailure", says("PostToolUseFailure", { additionalContext: "Free some space." }));
      await converse(world, generate);
      assert.match(world.requests[1], /the disk is full.*Free some space/);
    });

    test("the host's automatic approval answers no ask, and its own ask holds", async (t) => {
      for (const [call, toolApproval] of [
        [shell("make"), () => "approved"],
        [SWITCH, { run_shell: "user-approval" }],
      ]) {
        const world = createWorld(t, [call, ...END]);
        world.approves = () => false;
        await converse(world, generate, { toolApproval });
        assert.deepEqual([world.asked, world.ran], [[call.input], []]);
      }
    });

    test("without pausing, the session's approve is asked", async (t) => {
      const world = createWorld(t, [shell("git push"), shell("make"), ...END]);
      await converse(world, generate, { pause: false, approve: ({ input }) => input.cmd === "git push --dry-run" });
      assert.deepEqual([world.asked, world.ran], [[], ["git push --dry-run"]]);
    });
  });
}

test("a tool that runs elsewhere is refused", async (t) => {
  const running = converse(createWorld(t, END), CALLERS.generateText, { shellOptions: { execute: undefined } });
  await assert.rejects(running, /run_shell has no execute/);
});

test("a prompt without text passes the hooks", async (t) => {
  const world = createWorld(t, END);
  const prompts = [[{ type: "file", mediaType: "image/png", data: "aW1hZ2U=" }]];
  await converse(world, CALLERS.generateText, { prompts });
  assert.equal(world.events().UserPromptSubmit, 1);
});

test("another session runs the call that was approved", async (t) => {
  const world = createWorld(t, [shell("make"), ...END]);
  const execute = ({ cmd }) => String(world.ran.push(cmd));
  const tools = { run_shell: tool({ inputSchema: z.object({ cmd: z.string() }), execute }) };
  const [model, messages, first] = [scripted(world), [{ role: "user", content: "Go." }], world.workspace.session()];
  const paused = await CALLERS.generateText(new Extensions(first), { model, tools, messages });
  const { approvalId } = paused.content.find((part) => part.type === "tool-approval-request");
  const content = [{ type: "tool-approval-response", approvalId, approved: true }];
  messages.push(...(await newMessages(paused)), { role: "tool", content });
  await CALLERS.generateText(new Extensions(world.workspace.session({ state: first.save() })), {
    model,
    tools,
    messages,
  });
  assert.deepEqual([world.ran, world.script, world.events().PreToolUse], [["make"], [], 1]);
});

test("a tool that an agent's prepareCall adds is gated", async (t) => {
  const world = createWorld(t, [shell("git commit -m wip"), ...END]);
  const tools = {
    run_shell: tool({ inputSchema: z.object({ cmd: z.string() }), execute: () => world.ran.push("it") }),
  };
  await converse(world, CALLERS["ToolLoopAgent.generate"], { tools: {}, prepareCall: (call) => ({ ...call, tools }) });
  assert.deepEqual(world.ran, []);
  assert.match(world.requests[1], /Do not commit on main/);
});

test("apply refuses an agent's settings, which would lose hooks", async (t) => {
  const world = createWorld(t, END);
  const [extensions, model] = [new Extensions(world.workspace.session()), scripted(world)];
  await assert.rejects(extensions.apply({ model }), /use attach/);
  const agent = new ToolLoopAgent({ model, prepareCall: (call) => extensions.apply(call) });
  await assert.rejects(agent.generate({ prompt: "Go." }), /use attach/);
});

test("CommonJS gets the same class", () => {
  assert.equal(createRequire(import.meta.url)("agentcore/ai").Extensions, Extensions);
});

test("the manual's snippets run a call once it is approved, and then an agent", async (t) => {
  const world = createWorld(t, [shell("make"), ...END, ...END]);
  const page = readFileSync(new URL("../../docs/adapters.md", import.meta.url), "utf8");
  const code = Array.from(page.matchAll(/```js\n(.*?)```/gs), (match) => match[1]).join("");
  const execute = ({ cmd }) => String(world.ran.push(cmd));
  Object.assign(globalThis, {
    session: world.workspace.session(),
    model: scripted(world),
    tools: { run_shell: tool({ inputSchema: z.object({ cmd: z.string() }), execute }) },
    messages: [{ role: "user", content: "Ship it." }],
    ask: (decision) => world.asked.push(decision.input) > 0,
  });
  // From there it finds the packages.
  const file = new URL("node_modules/snippet.mjs", import.meta.url);
  writeFileSync(file, code);
  await import(file);
  assert.deepEqual([world.asked, world.ran, world.script], [[{ cmd: "make" }], ["make"], []]);
});
