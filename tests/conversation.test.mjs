// What can break between Node and the core's conversation API.
import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { Workspace } from "agentcore";

const DONE = { role: "assistant", content: [{ type: "text", text: "Done." }] };
const calling = (name, input = {}) => ({
  role: "assistant",
  content: [{ type: "tool_use", id: "call_1", name, input }],
});

function open(context, options) {
  const cwd = mkdtempSync(join(tmpdir(), "project-"));
  const workspace = new Workspace({ cwd, home: join(cwd, "home"), managedDir: join(cwd, "managed"), trust: "trusted" });
  context.after(() => workspace.close().then(() => rmSync(cwd, { recursive: true })));
  return { workspace, session: workspace.session(options) };
}

test("a turn runs an async tool of the host's", async (context) => {
  const { session } = open(context);
  session.addTool("double", ({ number }) => nextTurn(number * 2), { description: "Doubles.", mapping: "safe" });
  const { tools } = await session.start();
  assert.equal(tools.find((tool) => tool.name === "double").description, "Doubles.");
  const steps = [
    await session.prompt("Double 21."),
    await session.answer(calling("double", { number: 21 })),
    await session.answer(DONE),
  ];
  const turn = steps.map((step) => [step.status, ...step.history.map((message) => message.role)].join(" "));
  assert.deepEqual(turn, ["continue user", "continue assistant user", "done assistant"]);
  assert.equal(steps[1].calls[0].content[0].text, "42");
});

test("the format shapes the tools", async (context) => {
  const { session } = open(context, { format: "openai-chat" });
  session.addTool("clock", () => "noon");
  assert.ok((await session.start()).tools.some((tool) => tool.function.name === "clock"));
});

test("another session resolves a pending call", async (context) => {
  const { workspace, session } = open(context);
  const ran = [];
  session.addTool("deploy", () => ran.push("too early"));
  await session.prompt("Deploy.");
  const { status, pending } = await session.answer(calling("deploy", { target: "live" }));
  assert.equal(status, "waiting");

  const resumed = workspace.session({ state: session.save() });
  resumed.addTool("deploy", (input) => ran.push(input));
  assert.deepEqual(resumed.pending(), pending);
  await assert.rejects(resumed.resolve("call_1", "no"), { code: "invalid_input" });
  await assert.rejects(resumed.resolve("call_1", true, { who: "Ada" }), /unknown option who/);
  assert.equal((await resumed.resolve("call_1", true, { by: "Ada" })).status, "continue");
  assert.deepEqual(ran, [{ target: "live" }]);
});

test("a framework runs one call at a time", async (context) => {
  const { session } = open(context);
  const make = { command: "make" };
  await session.prompt("Build.");
  await session.observe(calling("Bash", make));
  assert.equal(await session.question("Bash", { command: "ls" }), null);
  assert.equal((await session.question("Bash", make, { id: "call_1" })).behavior, "ask");
  const result = await session.runCall("Bash", make, { run: () => "built", id: "call_1", approved: true });
  assert.deepEqual([result.error, result.content[0].text], [false, "built"]);
});

test("compaction and records reach hooks", async (context) => {
  const { session } = open(context);
  let seen;
  session.on("PreCompact", (event) => void (seen = event));
  session.record("assistant", "Hello.", { model: "small", usage: { output_tokens: 2 } });
  await session.beforeCompact({ trigger: "manual", instructions: "Be brief." });
  assert.deepEqual([seen.trigger, seen.custom_instructions], ["manual", "Be brief."]);
  const { message } = JSON.parse(readFileSync(seen.transcript_path, "utf8"));
  assert.deepEqual([message.model, message.usage.output_tokens], ["small", 2]);
  assert.match(JSON.stringify((await session.afterCompact("We said hello.")).history), /We said hello/);
});

for (const closed of ["session", "workspace"]) {
  test(`closing the ${closed} waits for SessionEnd, which fires once`, async (context) => {
    const opened = open(context);
    const reasons = [];
    opened.workspace.on("SessionEnd", async (event) => void reasons.push(await nextTurn(event.reason)));
    await opened.session.start();
    await opened[closed].close();
    assert.deepEqual(reasons, ["other"]);
    await opened.workspace.close();
    assert.deepEqual(reasons, ["other"]);
  });
}

test("a workspace waits for a session whose close was not awaited", async (context) => {
  const { workspace, session } = open(context);
  let hasEnded = false;
  session.on("SessionEnd", async () => void (hasEnded = await sleep(20, true)));
  await session.start();
  void session.close();
  await workspace.close();
  assert.ok(hasEnded);
});

test("a session that never started closes at once", (context) => {
  const { session } = open(context);
  void session.close();
  assert.throws(() => session.skills(), { code: "closed" });
});

test("an aborted answer aborts its tool, and its call gets a result", async (context) => {
  const { session } = open(context);
  const controller = new AbortController();
  let toolSignal;
  const hang = (_, { signal }) => {
    toolSignal = signal;
    setImmediate(() => controller.abort());
    return new Promise(() => {});
  };
  session.addTool("hang", hang, { mapping: "safe" });
  await session.prompt("Wait.");
  await assert.rejects(session.answer(calling("hang"), { signal: controller.signal }), { name: "AbortError" });
  assert.ok(toolSignal.aborted);
  const blocks = (await session.prompt("Never mind.")).history.flatMap((message) => message.content);
  const result = blocks.find((block) => block.type === "tool_result");
  assert.deepEqual([result.tool_use_id, result.is_error], ["call_1", true]);
});

test("a denied call cannot be finished", async (context) => {
  const { session } = open(context, { mode: "dontAsk" });
  const decision = await session.authorize("Bash", { command: "make" });
  await assert.rejects(session.finish(decision, { output: "built" }), { code: "invalid_input" });
});
