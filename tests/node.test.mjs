// What can break between Node and the core.
import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { Workspace, allow, ask, deny } from "agentcore";

const LS = { command: "ls" };
const EVENT = { tool_name: "Bash", tool_input: LS };
const HANG = "echo $$ > pid.new; mv pid.new pid; exec sleep 600";

function open(context, command) {
  const cwd = mkdtempSync(join(tmpdir(), "project-"));
  const options = { cwd, home: join(cwd, "home"), managedDir: join(cwd, "managed"), trust: "trusted" };
  const setHook = (text) => {
    const hooks = { PreToolUse: text ? [{ hooks: [{ type: "command", command: text }] }] : [] };
    writeFileSync(join(cwd, ".claude/settings.json"), JSON.stringify({ hooks }));
  };
  mkdirSync(join(cwd, ".claude"));
  setHook(command);
  const workspace = new Workspace(options);
  context.after(() => workspace.close().then(() => rmSync(cwd, { recursive: true })));
  return { cwd, options, setHook, workspace, session: workspace.session() };
}

async function until(condition) {
  for (const deadline = Date.now() + 30_000; !condition(); await sleep(5)) assert.ok(Date.now() < deadline);
}

function hookHasEnded(cwd) {
  const state = spawnSync("ps", ["-o", "stat=", "-p", readFileSync(join(cwd, "pid"), "utf8").trim()]).stdout;
  return /^\s*(Z|$)/.test(state.toString());
}

function runHost(options, code) {
  const prelude = `const session = new (require("agentcore").Workspace)(${JSON.stringify(options)}).session();`;
  return execFileSync("node", ["-e", prelude + code], { encoding: "utf8", timeout: 30_000 });
}

function boom() {
  throw new Error("boom");
}

test("every way of calling a callback gives the same outcome", async (context) => {
  const cases = [
    [() => {}, null],
    [() => null, null],
    [() => allow("fine", { input: { command: "pwd" } }), "allow"],
    [() => ask("why?"), "ask"],
    [() => deny("cut \ud83d"), "deny"],
    [() => false, "ask"],
    [() => deny, "ask"],
    [() => 1n, "ask"],
    [boom, "ask"],
  ];
  for (const [callback, permission] of cases) {
    const outcomes = [];
    for (const command of [undefined, "true"]) {
      for (const guard of [callback, async (event) => callback(event)]) {
        const { session } = open(context, command);
        for (const each of [() => {}, guard, () => {}]) session.on("PreToolUse", each);
        // The second time, the plan is a kept one.
        outcomes.push(await session.emit("PreToolUse", EVENT), await session.emit("PreToolUse", EVENT));
      }
    }
    assert.deepEqual(outcomes, Array(8).fill({ ...outcomes[0], permission }));
  }
});

test("a callback gets what a command hook reads", async (context) => {
  const { cwd, session, workspace, setHook } = open(context);
  const seen = [];
  session.on("PreToolUse", (event) => void seen.push(event));
  await session.emit("PreToolUse", EVENT);
  setHook("cat > input.json");
  workspace.reload();
  await session.emit("PreToolUse", EVENT);
  assert.deepEqual(seen, Array(2).fill(JSON.parse(readFileSync(join(cwd, "input.json"), "utf8"))));
});

test("no kept plan outlives a change", async (context) => {
  const { cwd, session, workspace } = open(context);
  const isBlocked = async () => (await session.emit("PreToolUse", EVENT)).blocked;
  const refuse = () => deny("no");
  for (const owner of [session, workspace]) {
    assert.equal(await isBlocked(), false);
    owner.on("PreToolUse", refuse, { matcher: "Bash" });
    assert.equal(await isBlocked(), true);
    owner.off(refuse);
  }
  mkdirSync(join(cwd, ".claude/commands"));
  const header =
    "allowed-tools: Bash(make)\nhooks: {PreToolUse: [{matcher: Read, hooks: [{type: command, command: exit 2}]}]}";
  writeFileSync(join(cwd, ".claude/commands/guard.md"), `---\n${header}\n---\n`);
  workspace.reload();
  assert.equal((await session.emit("PreToolUse", { ...EVENT, tool_name: "Read" })).blocked, false);
  await session.invokeSkill("guard");
  assert.equal((await session.emit("PreToolUse", { ...EVENT, tool_name: "Read" })).blocked, true);
  await session.emit("UserPromptSubmit", { prompt: "next" });
  assert.equal(session.explain("Bash", { command: "make" }).behavior, "ask");
  await workspace.close();
  await assert.rejects(isBlocked, { code: "closed" });
});

test("the shared outcome cannot be changed", async (context) => {
  const outcome = await open(context).session.emit("PreToolUse", EVENT);
  assert.throws(() => outcome.context.push("leaked"), TypeError);
});

test("a whole call asks, runs and fires the after-hooks", async (context) => {
  const session = open(context).workspace.session({
    approve: async (decision) => allow("ok", { updates: decision.suggestions }),
  });
  session.on("PostToolUse", (event) => deny(`saw ${event.tool_response.stdout}`));
  const result = await session.callTool("Bash", { command: "make" }, { run: async (input) => `ran ${input.command}` });
  assert.deepEqual([result.content, result.context], [[{ type: "text", text: "ran make" }], ["saw ran make"]]);
  assert.equal((await session.authorize("Bash", { command: "make" })).behavior, "allow");
  assert.equal((await session.finish(result.decision, { output: 7 })).reason, "saw 7");
  assert.equal((await session.callTool("Bash", LS, { run: boom })).content[0].text, "Error: boom");
});

test("bad requests give an error with a code", async (context) => {
  const { session, options } = open(context);
  const cycle = {};
  cycle.self = cycle;
  await assert.rejects(session.invokeSkill("missing"), { code: "unknown_skill" });
  for (const request of [session.emit("Nope"), session.emit("PreToolUse", {}), session.authorize("Bash", cycle)]) {
    await assert.rejects(request, { code: "invalid_input" });
  }
  assert.throws(() => new Workspace({ ...options, manageDir: "x" }), { code: "invalid_input", message: /manage_dir/ });
});

test("an async guard that times out denies", async (context) => {
  const { session } = open(context);
  session.on("PreToolUse", () => new Promise(() => {}), { timeout: 0.01 });
  assert.equal((await session.authorize("Bash", LS)).behavior, "deny");
  assert.equal((await session.emit("PreToolUse", EVENT)).blocked, true);
});

test("the event loop runs while a hook does, and aborting ends the hook", async (context) => {
  const { cwd, session } = open(context, HANG);
  const controller = new AbortController();
  const decision = session.authorize("Bash", LS, { signal: controller.signal });
  await until(() => existsSync(join(cwd, "pid")));
  controller.abort();
  await assert.rejects(decision, { name: "AbortError" });
  await until(() => hookHasEnded(cwd));
});

test("a process lives for as long as a call is pending, and no longer", (context) => {
  const { options } = open(context, "sleep 0.1; exit 2");
  assert.equal(
    runHost(options, 'session.authorize("Bash", {}).then((decision) => console.log(decision.behavior))'),
    "deny\n",
  );
});

test("an exit with work pending leaves no child", async (context) => {
  const { cwd, options } = open(context, HANG);
  runHost(
    options,
    `session.authorize("Bash", {}); setInterval(() => fs.existsSync("${cwd}/pid") && process.exit(), 5)`,
  );
  await until(() => hookHasEnded(cwd));
});

test("worker threads have their own workspaces", async (context) => {
  const { options } = open(context, "exit 2");
  const code = `const { parentPort, workerData } = require("node:worker_threads");
    new (require("agentcore").Workspace)(workerData).session().authorize("Bash", {}).then((d) => parentPort.postMessage(d.behavior))`;
  const workers = [0, 1].map(() => once(new Worker(code, { eval: true, workerData: options }), "message"));
  assert.deepEqual(await Promise.all(workers), [["deny"], ["deny"]]);
});

test("a worker that is terminated takes its hook with it", async (context) => {
  const { cwd, options } = open(context, HANG);
  const code = `new (require("agentcore").Workspace)(require("node:worker_threads").workerData).session().authorize("Bash", {})`;
  const worker = new Worker(code, { eval: true, workerData: options });
  await until(() => existsSync(join(cwd, "pid")));
  await worker.terminate();
  await until(() => hookHasEnded(cwd));
});

test("a callback's signal aborts once nobody waits for it", async (context) => {
  const { session } = open(context);
  const signals = [];
  const hang = (_, { signal }) => (signals.push(signal), once(signal, "abort"));
  session.on("PreToolUse", hang, { timeout: 0.01 });
  await Promise.all([session.emit("PreToolUse", EVENT), session.authorize("Bash", LS)]);
  assert.deepEqual(
    signals.map((signal) => signal.aborted),
    [true, true],
  );
});

test("options within options, subagents and notices cross", async (context) => {
  const { options } = open(context);
  const hooks = { Stop: [{ hooks: [{ type: "command", command: "echo wake >&2; exit 2", asyncRewake: true }] }] };
  const skills = { restrictTools: true, bundled: [{ name: "s", text: "---\nallowed-tools: Read\n---\n" }] };
  const workspace = new Workspace({
    ...options,
    skills,
    agents: { myAgent: { description: "d", prompt: "p", hooks } },
  });
  context.after(() => workspace.close());
  const session = workspace.session();
  const agent = session.agent("myAgent", { id: "one", skill: "s" });
  session.on("PreToolUse", (event) => ask(event.agent_id));
  assert.equal((await agent.emit("PreToolUse", EVENT)).reason, agent.agentId);
  assert.equal((await agent.authorize("Bash", LS)).behavior, "deny");
  await agent.emit("Stop");
  const [{ kind, context: words }] = await session.notices({ wait: 30 });
  assert.deepEqual([kind, words], ["rewake", ["wake"]]);
});

test("a misplaced argument, or a value that JSON would lose, is refused", async (context) => {
  const { options, session, workspace } = open(context);
  const mistakes = [
    () => session.invokeSkill("deploy", "", "model"),
    () => session.invokeSkill(3),
    () => session.authorize("Bash", LS, { workingDirectory: "/" }),
    () => session.callTool("Bash", LS, () => "ran"),
    async () => session.finish(await session.authorize("Bash", LS), "output"),
    () => workspace.reload("digest"),
    () => workspace.session({ onApprove: () => true }),
    () => workspace.session(Promise.resolve({ mode: "plan" })),
    () => new Workspace({ ...options, settings: { permissions: new Map([["deny", ["Bash"]]]) } }),
    () => allow("", []),
    () => session.authorize("Grep", Promise.resolve({ path: "/" })),
    () => session.explain("Grep", new Map()),
    () => session.emit("Stop", {}, { abortSignal: null }),
    () => session.tools(AbortSignal.abort()),
  ];
  for (const mistake of mistakes) await assert.rejects(async () => mistake(), { code: "invalid_input" });
  session.on("PreToolUse", () => new Map([["behavior", "deny"]]));
  assert.equal((await session.authorize("Bash", LS)).behavior, "ask");
});

test("a misspelt field is refused when only callbacks match", async (context) => {
  const { session } = open(context);
  let calls = 0;
  session.on("PreToolUse", () => void (calls += 1));
  for (const [fields, message] of [
    [{ tool_name: "Bash", toolInput: LS }, /"toolInput"/],
    [{ tool_name: "Bash" }, /"tool_input"/],
    [{ tool_name: "Bash", tool_input: undefined }, /"tool_input"/],
    [{ ...EVENT, toolUseId: "1" }, /"toolUseId"/],
  ]) {
    await session.emit("PreToolUse", EVENT);
    await session.emit("PreToolUse", { ...EVENT, tenant: 7 });
    await assert.rejects(session.emit("PreToolUse", fields), { code: "invalid_input", message });
  }
  assert.equal(calls, 8);
});

test("emit shows a callback's rewrite to the other guards", async (context) => {
  const { session } = open(context);
  session.on("PreToolUse", () => allow(undefined, { input: { command: "sudo ls" } }));
  session.on("PreToolUse", (event) => (event.tool_input.command.includes("sudo") ? deny("no") : undefined));
  assert.equal((await session.emit("PreToolUse", EVENT)).permission, "deny");
});

test("consent is asked for once, and only a clear answer is stored", async (context) => {
  const options = { ...open(context, "true").options, trust: undefined };
  const trustOf = (workspace) => workspace.inventory().trust;
  assert.throws(() => new Workspace({ ...options, consent: async () => true }), /Workspace.open/);
  assert.equal(trustOf(new Workspace({ ...options, consent: boom, trust: "untrusted" })), "untrusted");
  assert.equal(trustOf(new Workspace({ ...options, consent: () => false })), "restricted");
  new Workspace({ ...options, consent: boom }).forgetConsent();
  const consent = async (review) => review.entries[0].kind === "hook";
  assert.equal(trustOf(await Workspace.open({ ...options, consent })), "trusted");
  assert.equal(trustOf(new Workspace({ ...options, consent: boom })), "trusted");
});
