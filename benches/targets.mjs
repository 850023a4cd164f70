// Each job beside its peer, with the ratio that we aim for.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as inputs from "./inputs.mjs";
import { compare, heading } from "./measure.mjs";
import { OURS, PEERS, program } from "./sides.mjs";

const { EVENTS, MCP_SETTINGS, ONE_COMMAND, SERVER, THREE_COMMANDS } = inputs;
const SDK = { Python: "mcp", asyncio: "mcp", Node: "@modelcontextprotocol/client" };
const LINKED = ["Rust", "Python", "Node", "C"];
const bare = inputs.workspace();

const beside = (language, title, job, peer, aim) =>
  compare(`${language}, ${title}`, [() => OURS[language](job), peer, () => PEERS[peer](job)], aim, job.expect);

const besideOurs = (language, title, job, [name, change], aim) =>
  compare(
    `${language}, ${title}`,
    [() => OURS[language](job), `ours, ${name}`, () => OURS[language]({ ...job, ...change })],
    aim,
    job.expect,
  );

/** The same job with these changes must give `expect`. It shows that a job which says nothing has done its work. */
async function prove(start, job, changes, expect) {
  const side = start({ ...job, ...changes });
  assert.equal((await side.run(1))[1], expect);
  await side.close();
}

async function callbacks() {
  const job = (kinds) => ({ op: "emit", options: bare, calls: EVENTS, callbacks: kinds, expect: kinds[0] === "deny" });
  const [one, five, denies] = [["silent"], Array(5).fill("silent"), ["deny"]].map(job);
  for (const [language, peer] of Object.entries({ Python: "pluggy", Node: "hookable" })) {
    await beside(language, "1 silent callback", one, peer, 2);
    await beside(language, "5 silent callbacks", five, peer, 2);
  }
  for (const language of ["Rust", "C"]) await beside(language, "1 silent callback", one, "pluggy");
  // More tools than Node keeps plans for.
  const unseen = inputs.range(5000, (index) => inputs.preToolUse(`tool_${index}`));
  await beside("Node", "1 silent callback, a tool's first event", { ...one, calls: unseen }, "hookable");
  await besideOurs("Python", "1 silent callback", one, ["full path", { op: "emit_in_full" }], 3.3);
  await beside("Python", "1 callback that denies", denies, "pluggy", 2);
  // It drops the answer.
  const dropping = () => ({ ...PEERS.hookable(denies), expect: false });
  await compare("Node, 1 callback that denies", [() => OURS.Node(denies), "hookable", dropping], undefined, true);
  for (const language of LINKED) await beside(language, "1 callback that denies", denies, "gemini-cli-core", 2);
}

async function rules() {
  const options = (count) => ({ ...bare, settings: { permissions: inputs.commandRules(count) } });
  const one = { op: "authorize", options: options(200), calls: ONE_COMMAND, expect: "allow" };
  for (const start of [...LINKED.map((language) => OURS[language]), PEERS["gemini-cli-core"]]) {
    await prove(start, one, { calls: inputs.bash("git add -A && git push origin") }, "deny");
  }
  for (const language of LINKED) {
    await beside(language, "200 rules, one command", one, "gemini-cli-core", 10);
    await beside(language, "200 rules, three commands", { ...one, calls: THREE_COMMANDS }, "gemini-cli-core", 10);
  }
  const fewer = ["200 rules", { options: one.options }];
  await besideOurs("Rust", "2,000 rules, one command", { ...one, options: options(2000) }, fewer, 0.5);
  const idle = (count) => ({ ...bare, settings: { hooks: inputs.hooks(count, (index) => `Tool${index}`) } });
  const unmatched = { op: "emit", options: idle(500), calls: EVENTS, expect: false };
  await besideOurs("Rust", "500 hooks that do not match", unmatched, ["50 hooks", { options: idle(50) }], 0.5);
  for (const language of ["Rust", "C"]) {
    await besideOurs(language, "two threads, one command", { ...one, threads: 2 }, ["one thread", { threads: 1 }], 1.7);
  }
}

async function commandHook() {
  const job = { op: "emit", options: { ...bare, settings: { hooks: inputs.hooks(1) } }, calls: EVENTS, expect: false };
  const blocking = {
    ...bare,
    settings: { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "exit 2" }] }] } },
  };
  for (const language of LINKED) await prove(OURS[language], job, { options: blocking }, true);
  for (const language of LINKED) await beside(language, "one command hook", job, "posix_spawn", 0.87);
  await beside("Python", "one command hook", job, "subprocess.run", 1.2);
  await beside("Node", "one command hook", job, "child_process", 2);
  await beside("Node", "one command hook, host of 1 GiB", { ...job, ballast: 2 ** 30 }, "child_process", 20);
}

async function skills() {
  const job = { op: "load", options: inputs.workspace(inputs.skills(1000)), expect: 1000 };
  for (const language of LINKED) await beside(language, "load 1,000 skills", job, "skills-ref-rs", 2);
  await beside("Node", "load 1,000 skills", job, "gemini-cli-core", 20);
  await beside("Python", "load 1,000 skills", job, "deepagents", 40);
  for (const count of [50, 10_000]) {
    const sized = { op: "load", options: inputs.workspace(inputs.skills(count)), expect: count };
    await beside("Python", `load ${count.toLocaleString("en")} skills`, sized, "skills-ref-rs");
  }
}

async function mcpStart() {
  const options = JSON.stringify({ ...bare, mcp_servers: { s: { command: SERVER } } });
  const scripts = {
    Python: [
      7,
      ["python", "-c"],
      `import agentcore\nwith agentcore.Workspace(**${options}) as workspace: print(len(workspace.session().tools()))`,
      `import asyncio, mcp
async def main():
    async with mcp.Client(mcp.StdioServerParameters(command=${JSON.stringify(SERVER)})) as client:
        print(len((await client.list_tools()).tools))
asyncio.run(main())`,
    ],
    Node: [
      4,
      ["node", "--eval"],
      `const workspace = new (require(process.env.OURS).Workspace)(${options});
      workspace.session().tools().then((tools) => console.log(tools.length) ?? workspace.close());`,
      `const client = new (require("${SDK.Node}").Client)({ name: "bench", version: "1" });
      client
        .connect(new (require("${SDK.Node}/stdio").StdioClientTransport)(${JSON.stringify({ command: SERVER })}))
        .then(() => client.listTools())
        .then(({ tools }) => console.log(tools.length) ?? client.close());`,
    ],
  };
  const place = { cwd: "benches/peers", env: { ...process.env, OURS: process.cwd() } };
  for (const [language, [aim, interpreter, ...both]] of Object.entries(scripts)) {
    const [ours, theirs] = both.map((script) => () => program([...interpreter, script], Number, place));
    await compare(`${language}, MCP: start to tool list`, [ours, SDK[language], theirs], aim, 3);
  }
}

async function mcpCalls(wire, entry, aims) {
  const options = { ...bare, settings: MCP_SETTINGS, mcp_servers: { s: entry } };
  const job = (tool, more) => ({ op: "call", options, calls: [[`mcp__s__${tool}`, { text: "hello" }]], ...more });
  const jobs = {
    "small call": job("echo", { expect: 5 }),
    "32 in flight": job("echo", { expect: 5, in_flight: 32 }),
    "1 MB result": job("large", { expect: 1_000_070 }),
    // From Python we convert only the text that the model reads, and the SDK converts the rows too.
    "10,000 structured rows": job("rows"),
  };
  await beside("Python", `MCP over ${wire}: small call`, jobs["small call"], SDK.Python, aims.asyncio[0]);
  for (const [language, own] of Object.entries(aims)) {
    for (const [index, title] of Object.keys(jobs).entries()) {
      await beside(language, `MCP over ${wire}: ${title}`, jobs[title], SDK[language], own[index]);
    }
  }
}

heading("Job", "Ours", "Beside", "Theirs", "Ratio (10th to 90th percentile)", "Aim");
for (const part of [callbacks, rules, commandHook, skills, mcpStart]) await part();
await mcpCalls("stdio", { command: SERVER }, { asyncio: [4, 8, 2], Node: [1, 2, 1] });
const server = spawn(SERVER, ["http"]);
const url = String(await once(server.stdout, "data")).trim();
await mcpCalls("HTTP", { type: "http", url }, { asyncio: [2, 2, 2], Node: [2, 2, 2] });
server.stdin.end();
