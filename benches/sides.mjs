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
export const WITH_PEERS = { ...process.env, PYTHONPATH: [process.env.PYTHONPATH ?? [], "target/peers"].flat().join(":") };

/** One of a process's figures in `/proc`, such as `VmRSS` in KiB. */
export const status = (pid, key) => Number(readFileSync(`/proc/${pid}/status`, "utf8").match(`${key}:\\s*(\\d+)`)[1]);

const worker =
  ([program, ...before], after = [], env = process.env) =>
  (given) => {
    const job = { ...DEFAULTS, ...given };
    const child = spawn(program, [...before, file(JSON.stringify(job)), ...after], {
      env,
      stdio: ["pipe", "pipe", "inherit"],
    });
    const [lines, ended] = [createInterface(child.stdout)[Symbol.asyncIterator](), once(child, "close")];
    return {
      pid: child.pid,
      step: job.threads * job.in_flight,
      async run(count) {
        child.stdin.write(`${count}\n`);
        const { value } = await lines.next();
        if (value === undefined) throw new Error(`${program} failed at ${job.op}`);
        return JSON.parse(value);
      },
      close: () => child.stdin.end() && ended,
    };
  };

/** A side that starts a process for each run. `gistOf` gets what that printed. */
export const program = ([name, ...args], gistOf, options = {}) => ({
  step: 1,
  run(count) {
    const start = performance.now();
    const runs = Array.from({ length: count }, () =>
      spawnSync(name, args, { maxBuffer: Infinity, stdio: ["pipe", "pipe", "inherit"], ...options }),
    );
    const seconds = (performance.now() - start) / 1000;
    const gists = new Set(runs.map(({ stdout }) => gistOf(String(stdout))));
    if (gists.size > 1) throw new Error(`${name} gave different results`);
    return [seconds, ...gists];
  },
  close() {},
});

const behavior = (decision) => decision.behavior;
/** For each operation: the CLI's words, and the gist of its JSON. Each run loads the workspace too. */
const COMMANDS = {
  authorize: (tool) => [["authorize", tool, "-"], behavior],
  explain: (tool) => [["explain", tool, "-"], behavior],
  start: (tool) => [["explain", tool, "-"], behavior],
  emit: (event) => [["emit", event, "-"], ({ failures, blocked }) => failures[0] ?? blocked],
  call: (tool) => [["call", tool, "-"], ({ content }) => content[0].text.length],
  connect: () => [["tools"], (tools) => tools.length],
  load: () => [["listing"], ({ text }) => (text ? text.split("\n").length : 0)],
  inventory: () => [["list"], ({ skills }) => skills.length],
  review: () => [["review"], ({ entries }) => entries.length],
  invoke: (name) => [["skill", name, "--args=parser"], ({ text }) => text.includes("Fix parser")],
};

function cli({ op, options, calls: [[name, input]] = DEFAULTS.calls }) {
  const [words, gistOf] = COMMANDS[op](name);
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
  CLI: cli,
};
const ASYNC_OPS = ["authorize", "emit", "turn", "call", "run", "tools", "servers", "invoke", "notices"];

/** Whether an interface has a way of its own to do the job. */
export function offers(language, { op, callbacks }) {
  return language === "CLI" ? op in COMMANDS && !callbacks : language !== "asyncio" || ASYNC_OPS.includes(op);
}

const pythonPeer = (name) => [name, worker(["python", `${WORKERS}/peers.py`], [name], WITH_PEERS)];
// The MCP SDK warns of its own abort listeners, thousands of times.
const nodePeer = (name) => [name, worker(["node", "--no-warnings", `${WORKERS}/peers.mjs`], [name])];
export const PEERS = Object.fromEntries([
  ...["pluggy", "subprocess.run", "skills-ref-rs", "deepagents", "mcp"].map(pythonPeer),
  ...["hookable", "gemini-cli-core", "child_process", "@modelcontextprotocol/client"].map(nodePeer),
  ["posix_spawn", (job) => OURS.Rust({ ...job, op: "posix_spawn" })],
]);
