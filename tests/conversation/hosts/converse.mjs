// The same as converse.py, through the Node package.
import { Workspace } from "agentcore";

const [{ managed_dir: managedDir, ...options }, script] = process.argv.slice(2).map((text) => JSON.parse(text));
const { name, ...definition } = script.tool;

function run({ command }) {
  if (!(command in script.outputs)) throw new Error(script.error);
  return script.outputs[command];
}

const workspace = new Workspace({ ...options, managedDir });
const session = workspace.session();
session.addTool(name, run, definition);
for (const prompt of script.prompts) {
  let step = await session.prompt(prompt);
  while (step.status !== "done") {
    const [pending] = step.pending;
    step = await (pending ? session.resolve(pending.id, true) : session.answer(script.replies.shift()));
  }
}
await workspace.close();
