// A coding agent for the current folder, on Anthropic's SDK. Set ANTHROPIC_API_KEY. An empty prompt ends it.
import { createInterface } from "node:readline";
import Anthropic from "@anthropic-ai/sdk";
import { type Decision, type Review, Workspace } from "agentcore";

const lines = createInterface({ input: process.stdin })[Symbol.asyncIterator]();
let lastAnswer = Promise.resolve("");
// Calls can overlap, so each question waits for the answer to the one before it.
function ask(question: string) {
  lastAnswer = lastAnswer.then(async () => {
    process.stdout.write(question);
    return (await lines.next()).value?.trim() ?? "";
  });
  return lastAnswer;
}
const confirm = async (...text: string[]) => (await ask(`${text.join("\n")} [y/N] `)) === "y";
const consent = (review: Review) => confirm(...review.entries.map((entry) => entry.summary), "Trust this project?");
const approve = (call: Decision) => confirm(`${call.reason}`, `Allow ${call.tool} ${JSON.stringify(call.input)}?`);

const client = new Anthropic();
const workspace = await Workspace.open({ cwd: ".", consent });
const session = workspace.session({ standardTools: true, approve });
const { system, tools, messages: warnings } = await session.start();
for (const line of warnings) console.log(line);
const messages: Anthropic.MessageParam[] = [];
for (let text = await ask("> "); text; text = await ask("> ")) {
  let step = await session.prompt(text);
  while (true) {
    messages.push(...step.history);
    for (const line of [step.text, ...step.messages].filter(Boolean)) console.log(line);
    if (step.status !== "continue") break;
    const request = { model: "claude-sonnet-5-6", max_tokens: 16000, system, tools, messages };
    step = await session.answer(await client.messages.create(request));
  }
}
await workspace.close();
process.stdin.destroy();
