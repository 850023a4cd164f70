// The sides of a comparison. Each is a process of its own, so that no peer's memory or threads touch another's.
//
// A worker is given the file of a job: an operation, a workspace's options, and pairs of arguments that take turns. For
// each line with a count, it runs the job so often, and answers with the seconds that this took and the gist of the
// results, such as a decision's behavior. It fails if one result's gist differs from the others'.
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { BUILT, file } from "./inputs.mjs";

const DEFAULTS = { calls: [["", null]], callbacks: [], threads: 1, in_flight: 1, ballast: 0 };
const WORKERS = "benches/workers";
export const WITH_PEERS = {
  ...process.env,
  PYTHONPATH: [process.env.PYTHONPATH ?? [], "target/peers"].flat().join(":"),
};

/** One of a process's figures in `/proc`, such as `VmRSS` in KiB. */
export const status = (pid, key) => Number(readFileSync(`/proc/${pid}/status`, "utf8").match(`${key}:\\s*(\\d+)`)[1]);

/** Talks to a worker. `next` gives its next line of JSON. */
function attach(job, [program, ...args], env = process.env) {
  const child = spawn(program, args, { env, stdio: ["pipe", "pipe", "inherit"] });
  const [lines, ended] = [createInterface(child.stdout)[Symbol.asyncIterator](), once(child, "close")];
  async function next() {
    const { value } = await lines.next();
    if (value === undefined) throw new Error(`${program} failed at ${job.op}`);
    return JSON.parse(value);
  }
  function run(count) {
    child.stdin.write(`${count}\n`);
    return next();
  }
  return { pid: child.pid, step: job.threads * job.in_flight, next, run, close: () => child.stdin.end() && ended };
}

const worker =
  (before, after = [], env = process.env) =>
  (given) => {
    const job = { ...DEFAULTS, ...given };
    return attach(job, [...before, file(JSON.stringify(job)), ...after], env);
  };

/** A side that starts a process for each run. `gistOf` gets what that printed. */
export const program = ([name, ...args], gistOf, options = {}) => ({
  step: 1,
  run(length) {
    const start = performance.now();
    const runs = Array.from({ length }, () =>
      spawnSync(name, args, { maxBuffer: Infinity, stdio: ["pipe", "pipe", "inherit"], ...options }),
    );
    const seconds = (performance.now() - start) / 1000;
    if (runs.some((run) => run.status !== 0 && run.status !== 1)) throw new Error(`${name} failed`);
    const gists = new Set(runs.map(({ stdout }) => gistOf(String(stdout))));
    if (gists.size > 1) throw new Error(`${name} gave different results`);
    return [seconds, ...gists];
  },
  close() {},
});

const count = (list) => list.length;
const behavior = (decision) => decision.behavior;
const lines = ({ text }) => (text ? text.split("\n").length : 0);
const length = ({ content }) => content[0].text.length;
/** For each operation that is timed from C: the gist of its JSON, and the CLI's words if that has it too. */
const TEXT_OPS = {
  authorize: [behavior, (tool) => ["authorize", tool, "-"]],
  explain: [behavior, (tool) => ["explain", tool, "-"]],
  start: [behavior, (tool) => ["explain", tool, "-"]],
  emit: [({ failures, blocked }) => failures[0] ?? blocked, (event) => ["emit", event, "-"]],
  call: [length, (tool) => ["call", tool, "-"]],
  run: [length],
  connect: [count, () => ["tools"]],
  tools: [count],
  servers: [count],
  load: [lines, () => ["listing"]],
  listing: [lines],
  skills: [count],
  touch: [count],
  notices: [count],
  inventory: [({ skills }) => skills.length, () => ["list"]],
  review: [({ entries }) => entries.length, () => ["review"]],
  invoke: [({ text }) => text.includes("Fix parser"), (name) => ["skill", name, "--args=parser"]],
};

function c(given) {
  const { op, options, callbacks, threads, calls } = { ...DEFAULTS, ...given };
  const pairs = calls.flatMap(([tool, input]) => [tool, JSON.stringify(op === "emit" ? input : { tool, input })]);
  const job = [op, JSON.stringify(options), callbacks.map((kind) => kind[0]).join(""), threads, ...pairs, ""];
  const side = attach({ ...DEFAULTS, ...given }, [`${BUILT}/examples/c_worker`, file(job.join("\n"))]);
  const [gistOf] = TEXT_OPS[op];
  const gist = side.next().then((text) => gistOf(gistOf === lines ? { text } : JSON.parse(text)));
  return { ...side, run: (runs) => gist.then(async (own) => [...(await side.run(runs)), own]) };
}

/** Each run loads the workspace too. */
function cli({ op, options, calls: [[name, input]] = DEFAULTS.calls }) {
  const [gistOf, words] = [TEXT_OPS[op][0], TEXT_OPS[op][1](name)];
  const flags = ["cwd", "home", "managed_dir", "trust"].flatMap((key) => [`--${key.replace("_", "-")}`, options[key]]);
  const plugins = (options.plugin_dirs ?? []).flatMap((folder) => ["--plugin-dir", folder]);
  return program([`${BUILT}/agentcore`, ...flags, ...plugins, "--json", ...words], (json) => gistOf(JSON.parse(json)), {
    input: words.includes("-") ? JSON.stringify(input) : "",
  });
}

export const OURS = {
  Rust: worker([`${BUILT}/examples/worker`]),
  Python: worker(["python", `${WORKERS}/ours.py`]),
  asyncio: worker(["python", `${WORKERS}/ours.py`], ["async"]),
  Node: worker(["node", `${WORKERS}/ours.mjs`]),
  C: c,
  CLI: cli,
};
const ASYNC_OPS = ["authorize", "emit", "turn", "call", "run", "tools", "servers", "invoke", "notices"];

/** Whether an interface has a way of its own to do the job. */
export function offers(language, { op, callbacks }) {
  const some = { asyncio: ASYNC_OPS.includes(op), C: op in TEXT_OPS, CLI: Boolean(TEXT_OPS[op]?.[1]) && !callbacks };
  return some[language] ?? true;
}

const pythonPeer = (name) => [name, worker(["python", `${WORKERS}/peers.py`], [name], WITH_PEERS)];
// The MCP SDK warns of its own abort listeners, thousands of times.
const nodePeer = (name) => [name, worker(["node", "--no-warnings", `${WORKERS}/peers.mjs`], [name])];
export const PEERS = Object.fromEntries([
  ...["pluggy", "subprocess.run", "skills-ref-rs", "deepagents", "mcp"].map(pythonPeer),
  ...["hookable", "gemini-cli-core", "child_process", "@modelcontextprotocol/client"].map(nodePeer),
  ["posix_spawn", (job) => OURS.Rust({ ...job, op: "posix_spawn" })],
]);
