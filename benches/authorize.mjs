// `authorize` from Rust, Python and Node, beside gemini-cli-core's PolicyEngine with the same rules.
import { empty } from "./measure.mjs";
import { EXAMPLES, row, worker as start } from "./workers.mjs";

const PROGRAMS = "git npm cargo docker kubectl go make yarn pnpm gh".split(" ");
const VERBS =
  "build test lint run check fmt add commit fetch pull list view install update start stop clean doc push publish".split(
    " ",
  );
const ONE = ["npm run build --silent", "git commit -m 'Fix the parser'", "cargo test --workspace", "gh view 12"];
const THREE = ["git add -A && git commit -m wip && npm test", "cargo fmt --all; cargo check --all && make build"];
const PEER = ["node", "benches/authorize_worker.mjs", "policyEngine"];
const HOSTS = {
  Rust: [`${EXAMPLES}/authorize_worker`],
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

function worker(command, commands, { rules = 200, threads = 1 } = {}) {
  const options = JSON.stringify({ cwd: empty, home: empty, managed_dir: empty, settings: settings(rules) });
  return start([...command, options], commands, threads);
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
