// Does `authorize.mjs`'s jobs in Node, with us or with the peer: one line of JSON in, one line out when it is done.
import { createInterface } from "node:readline";
import { Workspace } from "agentcore";

function ours(options) {
  const session = new Workspace(options).session();
  return async (command) => (await session.authorize("Bash", { command })).behavior;
}

async function policyEngine({ settings }) {
  const folder = "./peers/node_modules/@google/gemini-cli-core/dist/src/policy";
  const { PolicyEngine } = await import(`${folder}/policy-engine.js`);
  const { buildArgsPatterns } = await import(`${folder}/utils.js`);
  // It logs each check.
  console.debug = () => {};
  const rules = Object.entries(settings.permissions).flatMap(([decision, texts], priority) =>
    texts.map((text) => {
      const [pattern] = buildArgsPatterns(undefined, text.slice("Bash(".length, -" *)".length));
      return { toolName: "run_shell_command", argsPattern: new RegExp(pattern), decision, priority };
    }),
  );
  const engine = new PolicyEngine({ rules });
  return async (command) => (await engine.check({ name: "run_shell_command", args: { command } })).decision;
}

const decide = await { ours, policyEngine }[process.argv[2]](JSON.parse(process.argv[3]));
for await (const line of createInterface(process.stdin)) {
  const [count, commands] = JSON.parse(line);
  for (let index = 0; index < count; index += 1) {
    if ((await decide(commands[index % commands.length])) !== "allow") throw new Error("wrong decision");
  }
  console.log("done");
}
