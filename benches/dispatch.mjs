// Callback dispatch from Node, beside hookable.
import { createRequire } from "node:module";
import { Workspace, deny } from "agentcore";
import { compare, empty } from "./measure.mjs";

const { createHooks } = createRequire(new URL("peers/", import.meta.url))("hookable");
const COUNT = 20_000;
const workspace = new Workspace({ cwd: empty, home: empty, managedDir: empty });

/** @param {string} tool */
const eventFor = (tool) => ({
  tool_name: tool,
  tool_input: { command: "ls -la", description: "List files" },
  tool_use_id: "call_1",
});
const usual = ["Bash", "Read", "Edit", "Grep", "mcp__tracker__get_issue"].map(eventFor);
// More tools than plans are kept, so that each event has to be planned.
const unseen = Array.from({ length: 5000 }, (_, index) => eventFor(`tool_${index}`));

/**
 * @param {string} title
 * @param {(() => any)[]} callbacks
 * @param {object[]} events
 */
async function run(title, callbacks, events, blocks = false) {
  const [session, hooks] = [workspace.session(), createHooks()];
  for (const callback of callbacks) {
    session.on("PreToolUse", callback);
    hooks.hook("PreToolUse", callback);
  }
  /** @param {number} count */
  async function ours(count) {
    for (let index = 0; index < count; index += 1) {
      const outcome = await session.emit("PreToolUse", events[index % events.length]);
      if (outcome.blocked !== blocks) throw new Error("wrong outcome");
    }
  }
  /** @param {number} count */
  async function theirs(count) {
    for (let index = 0; index < count; index += 1) await hooks.callHook("PreToolUse", events[index % events.length]);
  }
  await compare(`Node, ${title}`, ours, "hookable", theirs, COUNT);
}

/** @param {number} length */
const silent = (length) => Array.from({ length }, () => () => {});

await run("1 silent callback", silent(1), usual);
await run("5 silent callbacks", silent(5), usual);
await run("1 silent callback, plan not cached", silent(1), unseen);
await run("1 callback that denies (hookable drops the answer)", [() => deny("not now")], usual, true);
