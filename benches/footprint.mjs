// What a host pays to start, to keep sessions, and to install us, beside claude-agent-sdk.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, readdirSync } from "node:fs";
import { ONE_COMMAND, SERVER, commandRules, file, hooks, skills, workspace } from "./inputs.mjs";
import { duration, heading, isWanted, print, quantile, ratio } from "./measure.mjs";
import { OURS, WITH_PEERS, status } from "./sides.mjs";

const SDK = "claude-agent-sdk";
const SESSIONS = 10_000;
const settings = { permissions: commandRules(200), hooks: hooks(10, () => "Edit") };
const [real] = process.argv.slice(2);
// A real project brings its skills, commands and agents. Its settings are left out, so that none of its hooks runs.
const options = workspace(real ? {} : skills(30), { ".claude/settings.json": settings });
for (const folder of real ? ["skills", "commands", "agents"].map((name) => `.claude/${name}`) : []) {
  if (existsSync(`${real}/${folder}`)) cpSync(`${real}/${folder}`, `${options.cwd}/${folder}`, { recursive: true });
}
file("---\ndescription: Shows that skills were loaded.\n---\n", `${options.cwd}/.claude/skills/landmark/SKILL.md`);
const size = (kib) => (kib < 1024 ? `${kib.toFixed(1)} KiB` : `${(kib / 1024).toFixed(1)} MiB`);
const verdict = (value, limit) => `${size(limit)}${value > limit ? ", **missed**" : ""}`;

async function firstDecision() {
  const server = spawn(SERVER, ["http"]);
  const url = String(await once(server.stdout, "data")).trim();
  const run = (side) => {
    const words = ["benches/workers/first_decision.py", side, JSON.stringify(options), url];
    return JSON.parse(execFileSync("python", words, { env: WITH_PEERS }));
  };
  const rounds = Array.from({ length: 12 }, () => [run("ours"), run("theirs")]).slice(1);
  server.stdin.end();
  const figures = [
    ["import, load and first decision", duration, 50],
    ["the memory that this adds", size, 10],
  ];
  for (const [index, [title, spell, aim]] of figures.entries()) {
    const [own, other] = [0, 1].map((side) => rounds.map((both) => both[side][index]));
    print(`Python, ${title}`, spell(quantile(own, 0.5)), SDK, spell(quantile(other, 0.5)), ...ratio(own, other, aim));
  }
}

async function idleSessions(language) {
  const side = OURS[language]({ op: "idle", options, calls: ONE_COMMAND });
  const held = () => [
    status(side.pid, "VmRSS"),
    status(side.pid, "Threads"),
    readdirSync(`/proc/${side.pid}/fd`).length,
  ];
  await side.run(1);
  const [before, ...handles] = held();
  assert.equal((await side.run(SESSIONS))[1], "allow");
  const [after, ...laterHandles] = held();
  assert.deepEqual(laterHandles, handles);
  await side.close();
  const each = (after - before) / SESSIONS;
  print(`${language}, each of 10,000 idle sessions`, size(each), "", "", "", verdict(each, 10));
}

function installed(language, ...folders) {
  const measure = (...paths) =>
    parseInt(String(execFileSync("du", ["-Lck", "--apparent-size", ...paths])).match(/\d+(?=\s+total)/)[0]);
  const [own, other] = [measure(...folders), measure("target/peers/claude_agent_sdk")];
  print(`${language}, installed size`, size(own), SDK, size(other), "", verdict(own, 20 * 1024));
}

heading("Job", "Ours", "Beside", "Theirs", "Ratio (10th to 90th percentile)", "Aim");
if (isWanted("first decision")) await firstDecision();
for (const language of isWanted("idle sessions") ? ["Python", "Node"] : []) await idleSessions(language);
if (isWanted("installed size")) {
  installed("Python", "bindings-python/python/agentcore");
  installed("Node", "bindings-node/js", "bindings-node/types");
}
