import assert from "node:assert/strict";
import { cpSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { describe, test } from "node:test";

import { Workspace } from "agentcore";
import { Extensions, Stopped, newMessages } from "agentcore/ai";
import { generateText, streamText, tool } from "ai";
import { MockLanguageModelV4, convertArrayToReadableStream } from "ai/test";
import { z } from "zod";

const SCENARIO = JSON.parse(readFileSync(new URL("scenario.json", import.meta.url)));
const END = ["Done.", "The tests pass."];
const shell = (cmd) => ({ tool: "run_shell", input: { cmd } });
const SWITCH = shell("git switch -c fix");
const says = (hookEventName, output) => () => ({ hookSpecificOutput: { hookEventName, ...output } });

/** A host's surroundings: the workspace, a shell that runs nothing, a model's script and a person. */
function createWorld(t, script) {
  const root = realpathSync(mkdtempSync(`${tmpdir()}/agentcore-`));
  const [cwd, home, managedDir] = ["project", "home", "managed"].map((name) => `${root}/${name}`);
  cpSync(new URL("../../examples/workspace", import.meta.url), cwd, { recursive: true });
  [home, managedDir].forEach((folder) => mkdirSync(folder));
  const { tools, settings } = SCENARIO;
  const workspace = new Workspace({ cwd, home, managedDir, trust: "trusted", tools, settings });
  t.after(() => workspace.close().then(() => rmSync(root, { recursive: true })));

  function events() {
    const counts = {};
    for (const line of readFileSync(`${cwd}/hooks.jsonl`, "utf8").split("\n").filter(Boolean)) {
      const event = JSON.parse(line).hook_event_name;
      counts[event] = (counts[event] ?? 0) + 1;
    }
    return counts;
  }
  return { workspace, events, script: [...script], ran: [], asked: [], shown: [], requests: [], approves: () => true };
}

function scripted(world) {
  function reply({ prompt }) {
    world.requests.push(JSON.stringify(prompt));
    const step = world.script.shift();
    const finishReason = { unified: typeof step === "string" ? "stop" : "tool-calls" };
    const content = [step].flat().map((part, index) => {
      if (typeof part === "string") return { type: "text", text: part };
      const toolCallId = `call-${world.script.length}-${index}`;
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

async function converse(world, generate, { pause, approve, shellOptions, ...options } = {}) {
  const show = (line) => world.shown.push(line);
  const extensions = new Extensions(world.workspace.session({ approve }), { show, pause });
  const execute = ({ cmd }) => {
    world.ran.push(cmd);
    if (cmd.includes("broken")) throw new Error("the disk is full");
    return `ran ${cmd}`;
  };
  const tools = { run_shell: tool({ inputSchema: z.object({ cmd: z.string() }), execute, ...shellOptions }) };
  const [model, messages] = [scripted(world), [{ role: "user", content: "Ship it." }]];
  for (;;) {
    const result = await generate(await extensions.apply({ model, tools, messages, ...options }));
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

for (const generate of [generateText, streamText]) {
  describe(generate.name, () => {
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
  const running = converse(createWorld(t, END), generateText, { shellOptions: { execute: undefined } });
  await assert.rejects(running, /run_shell has no execute/);
});

test("CommonJS gets the same class", () => {
  assert.equal(createRequire(import.meta.url)("agentcore/ai").Extensions, Extensions);
});

test("the manual's snippet runs a call once it is approved", async (t) => {
  const world = createWorld(t, [shell("make"), ...END]);
  const [, code] = /```js\n(.*?)```/s.exec(readFileSync(new URL("../../docs/adapters.md", import.meta.url), "utf8"));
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
