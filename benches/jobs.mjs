// Does one named job for `workers.mjs`. Each function sets its job up, and gives one checked run of it.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Workspace, deny } from "agentcore";

const OPTIONS = JSON.parse(process.argv[3]);
const EVENT = { tool_name: "Bash", tool_input: { command: "ls -la" }, tool_use_id: "call_1" };
const SKILLS = join(OPTIONS.cwd, ".claude/skills");
const NAMES = existsSync(SKILLS) ? readdirSync(SKILLS) : [];
const GEMINI = "./peers/node_modules/@google/gemini-cli-core/dist/src";

let turn = 0;
const nextName = () => NAMES[(turn += 1) % NAMES.length];
const large = (job) => () => {
  globalThis.ballast = Buffer.alloc(2 ** 30, 1);
  return job();
};

function hook() {
  const session = new Workspace(OPTIONS).session();
  return async () => (await session.emit("PreToolUse", EVENT)).failures.length === 0;
}

function childProcess() {
  return async () => {
    const child = spawn("/bin/sh", ["-c", "true"]);
    child.stdin.on("error", () => {}).end(JSON.stringify(EVENT));
    for (const stream of [child.stdout, child.stderr]) stream.resume();
    return (await once(child, "close"))[0] === 0;
  };
}

const jobs = {
  hook,
  childProcess,
  largeHook: large(hook),
  largeChildProcess: large(childProcess),
  deny() {
    const session = new Workspace(OPTIONS).session();
    session.on("PreToolUse", () => deny("not now"));
    return async () => (await session.emit("PreToolUse", EVENT)).blocked;
  },
  async geminiDeny() {
    const { HookSystem } = await import(`${GEMINI}/hooks/hookSystem.js`);
    // It logs each event.
    console.debug = () => {};
    const config = {
      getSessionId: () => "1",
      getWorkingDir: () => OPTIONS.cwd,
      getUsageStatisticsEnabled: () => false,
    };
    const hooks = new HookSystem({ ...config, config });
    hooks.registerHook(
      { type: "runtime", name: "no", action: () => ({ decision: "deny", reason: "not now" }) },
      "BeforeTool",
    );
    return async () => (await hooks.fireBeforeToolEvent("Bash", EVENT.tool_input)).isBlockingDecision();
  },
  load: () => async () => {
    const workspace = new Workspace(OPTIONS);
    const lines = workspace.session().skillListing().split("\n");
    await workspace.close();
    return lines.length === NAMES.length;
  },
  async geminiSkills() {
    const { loadSkillsFromDir } = await import(`${GEMINI}/skills/skillLoader.js`);
    return async () => (await loadSkillsFromDir(SKILLS)).length === NAMES.length;
  },
  invoke() {
    const session = new Workspace(OPTIONS).session();
    return async () => (await session.invokeSkill(nextName(), "parser")).text.includes("# Fix parser");
  },
  read: () => () =>
    readFileSync(join(SKILLS, nextName(), "SKILL.md"), "utf8")
      .replaceAll("$ARGUMENTS", "parser")
      .includes("# Fix parser"),
};

const run = await jobs[process.argv[2]]();
for await (const line of createInterface(process.stdin)) {
  for (let [left] = JSON.parse(line); left > 0; left -= 1) if (!(await run())) throw new Error("wrong result");
  process.stdout.write("done\n");
}
