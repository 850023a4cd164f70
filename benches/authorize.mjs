// `authorize` from Rust, Python and Node, beside gemini-cli-core's PolicyEngine with the same rules.
// Each side has a process of its own for each row, since the peer's memory grows with every command that it parses.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { compare, empty } from "./measure.mjs";

const PROGRAMS = "git npm cargo docker kubectl go make yarn pnpm gh".split(" ");
const VERBS =
  "build test lint run check fmt add commit fetch pull list view install update start stop clean doc push publish".split(
    " ",
  );
const ONE = ["npm run build --silent", "git commit -m 'Fix the parser'", "cargo test --workspace", "gh view 12"];
const THREE = ["git add -A && git commit -m wip && npm test", "cargo fmt --all; cargo check --all && make build"];
const PEER = ["node", "benches/authorize_worker.mjs", "policyEngine"];
const HOSTS = {
  Rust: [`${process.env.CARGO_TARGET_DIR ?? "target"}/release/examples/authorize_worker`],
  Python: ["python", "benches/authorize_worker.py"],
  Node: ["node", "benches/authorize_worker.mjs", "ours"],
};

/** A tenth of the rules deny. */
function settings(length) {
  const rules = Array.from({ length }, (_, index) => {
    const verb = VERBS[Math.floor(index / 10) % 20];
    return `Bash(${PROGRAMS[index % 10]} ${verb}${index < 200 ? "" : `-${index}`} *)`;
  });
  const denies = (rule) => /push|publish/.test(rule);
  return { permissions: { allow: rules.filter((rule) => !denies(rule)), deny: rules.filter(denies) } };
}

const children = [];

function worker([program, ...args], commands, { rules = 200, threads = 1 } = {}) {
  const options = JSON.stringify({ cwd: empty, home: empty, managed_dir: empty, settings: settings(rules) });
  const child = spawn(program, [...args, options], { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  children.push(child);
  return async (count) => {
    child.stdin.write(`${JSON.stringify([count, commands, threads])}\n`);
    if ((await lines.next()).value !== "done") throw new Error(`${program} failed`);
  };
}

async function row(...sides) {
  await compare(...sides);
  for (const child of children.splice(0)) child.stdin.end();
}

for (const [language, host] of Object.entries(HOSTS)) {
  await row(`${language}, 200 rules, one command`, worker(host, ONE), "PolicyEngine", worker(PEER, ONE), 10_000, 1000);
  await row(
    `${language}, 200 rules, three commands`,
    worker(host, THREE),
    "PolicyEngine",
    worker(PEER, THREE),
    5000,
    250,
  );
}
const rust = (options) => worker(HOSTS.Rust, ONE, options);
await row("Rust, 2,000 rules, one command", rust({ rules: 2000 }), "ours, 200 rules", rust(), 20_000);
await row("Rust, two threads, one command", rust({ threads: 2 }), "ours, one thread", rust(), 20_000);
