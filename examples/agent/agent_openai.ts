// A coding agent for the current folder, on OpenAI's SDK. Set OPENAI_API_KEY. An empty prompt ends it.
import { createInterface } from "node:readline";
import OpenAI from "openai";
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

const client = new OpenAI();
const workspace = await Workspace.open({ cwd: ".", consent });
const session = workspace.session({ format: "openai-responses", standardTools: true, approve });
const { system, tools, messages: warnings } = await session.start();
for (const line of warnings) console.log(line);
const history: OpenAI.Responses.ResponseInput = [];
for (let text = await ask("> "); text; text = await ask("> ")) {
  let step = await session.prompt(text);
  while (true) {
    history.push(...step.history);
    for (const line of [step.text, ...step.messages].filter(Boolean)) console.log(line);
    if (step.status !== "continue") break;
    const request = { model: "gpt-5.4", instructions: system, tools, input: history };
    step = await session.answer(await client.responses.create(request));
  }
}
await workspace.close();
process.stdin.destroy();
