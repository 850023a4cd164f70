// One command hook beside bare ways to start a shell, and a callback that decides beside gemini-cli-core's.
import { empty } from "./measure.mjs";
import { JOBS, row } from "./workers.mjs";

const bare = { cwd: empty, home: empty, managed_dir: empty };
const options = { ...bare, settings: { hooks: { PreToolUse: [{ hooks: [{ type: "command", command: "true" }] }] } } };
const { Rust, Python, Node } = JOBS;

for (const [language, host] of Object.entries(JOBS)) {
  await row(`${language}, one command hook`, host("hook", options), "posix_spawn", Rust("spawn", options), 100);
}
await row("Python, one command hook", Python("hook", options), "subprocess.run", Python("subprocess", options), 100);
await row("Node, one command hook", Node("hook", options), "child_process", Node("childProcess", options), 100);
await row(
  "Node with 1 GiB, one command hook",
  Node("largeHook", options),
  "child_process",
  Node("largeChildProcess", options),
  100,
  5,
);
for (const [language, host] of Object.entries(JOBS)) {
  await row(
    `${language}, 1 callback that denies`,
    host("deny", bare),
    "gemini-cli-core",
    Node("geminiDeny", bare),
    5000,
  );
}
