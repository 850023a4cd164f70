// `authorize` from Rust, Python and Node, beside gemini-cli-core's PolicyEngine with the same rules.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { Workspace } from "agentcore";
import { compare, empty } from "./measure.mjs";

const policy = "./peers/node_modules/@google/gemini-cli-core/dist/src/policy";
const { PolicyEngine } = await import(`${policy}/policy-engine.js`);
const { buildArgsPatterns } = await import(`${policy}/utils.js`);
// The peer logs each check.
console.debug = () => {};

const COUNT = 1000;
const PROGRAMS = "git npm cargo docker kubectl go make yarn pnpm gh".split(" ");
const VERBS =
  "build test lint run check fmt add commit fetch pull list view install update start stop clean doc push publish".split(
    " ",
  );
const ONE = ["npm run build --silent", "git commit -m 'Fix the parser'", "cargo test --workspace", "gh view 12"];
const THREE = ["git add -A && git commit -m wip && npm test", "cargo fmt; cargo check --all && make build"];

/** The last tenth of the rules deny. */
function rules(count) {
  return Array.from({ length: count }, (_, index) => {
    const verb = VERBS[Math.floor(index / 10) % 20];
    return {
      prefix: `${PROGRAMS[index % 10]} ${verb}${index < 200 ? "" : `-${index}`}`,
      denies: verb.startsWith("pu") && verb !== "pull",
    };
  });
}

function settings(count) {
  const list = (denies) => rules(count).flatMap((rule) => (rule.denies === denies ? [`Bash(${rule.prefix} *)`] : []));
  return { permissions: { allow: list(false), deny: list(true) } };
}

/** Each of these gives a function from commands to a job. */
function inProcess(isAllowed) {
  return (commands) => async (count) => {
    for (let index = 0; index < count; index += 1) {
      if (!(await isAllowed(commands[index % commands.length]))) throw new Error("wrong decision");
    }
  };
}

function node(count) {
  const session = new Workspace({ cwd: empty, home: empty, managedDir: empty, settings: settings(count) }).session();
  return inProcess(async (command) => (await session.authorize("Bash", { command })).behavior === "allow");
}

function peer(count) {
  const engine = new PolicyEngine({
    rules: rules(count).map(({ prefix, denies }) => ({
      toolName: "run_shell_command",
      argsPattern: new RegExp(buildArgsPatterns(undefined, prefix)[0]),
      decision: denies ? "deny" : "allow",
      priority: denies ? 2 : 1,
    })),
  });
  return inProcess(
    async (command) => (await engine.check({ name: "run_shell_command", args: { command } })).decision === "allow",
  );
}

const workers = [];
function worker(count, program, ...args) {
  const options = JSON.stringify({ cwd: empty, home: empty, managed_dir: empty, settings: settings(count) });
  const child = spawn(program, [...args, options], { stdio: ["pipe", "pipe", "inherit"] });
  child.on("exit", (status) => status && process.exit(status));
  workers.push(child);
  return (commands, threads = 1) =>
    async (calls) => {
      child.stdin.write(`${JSON.stringify([calls, commands, threads])}\n`);
      await once(child.stdout, "data");
    };
}

const rust = (count) => worker(count, `${process.env.CARGO_TARGET_DIR ?? "target"}/release/examples/authorize_worker`);
const hosts = { Rust: rust(200), Python: worker(200, "python", "benches/authorize_worker.py"), Node: node(200) };
const gemini = peer(200);
for (const [language, host] of Object.entries(hosts)) {
  await compare(`${language}, 200 rules, one command`, host(ONE), "PolicyEngine", gemini(ONE), COUNT);
  await compare(`${language}, 200 rules, three commands`, host(THREE), "PolicyEngine", gemini(THREE), COUNT);
}
await compare("Rust, 2,000 rules, one command", rust(2000)(ONE), "ours, 200 rules", hosts.Rust(ONE), 10 * COUNT);
await compare("Rust, two threads, one command", hosts.Rust(ONE, 2), "ours, one thread", hosts.Rust(ONE), 10 * COUNT);
for (const child of workers) child.stdin.end();
