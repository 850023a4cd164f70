// Checked, not run. Each expected error fails the check if the types become so loose that it goes away.
import { Workspace, deny, type Decision } from "agentcore";
import { Extensions, newMessages } from "agentcore/ai";
import { ToolLoopAgent, createAgentUIStream, generateText, streamText, tool, type LanguageModel } from "ai";
import { z } from "zod";

const workspace = new Workspace({ cwd: ".", tools: { run_shell: { tool: "Bash", fields: { cmd: "command" } }, clock: "safe" } });
const session = workspace.session({ mode: "plan", approve: async (decision) => decision.tool === "clock" });

session.on("PreToolUse", (event) => (event.tool_name === "Bash" ? deny("no") : undefined));
// @ts-expect-error Stop has no tool.
session.on("Stop", (event) => void event.tool_name);
// @ts-expect-error There is no such mode.
workspace.session({ mode: "careful" });

export async function converse(): Promise<string> {
  // The providers' SDKs have types like these, which a list of arbitrary objects would not fit.
  const tools: { name: string }[] = (await session.start()).tools;
  const history: { role: "user" | "assistant" }[] = (await session.prompt("Hi.")).history;
  // @ts-expect-error The answer is true or false.
  await session.resolve("1", "yes");
  return (await session.answer({ tools, history })).status;
}

export async function turn(model: LanguageModel): Promise<Decision[]> {
  const extensions = new Extensions(session, { show: console.log });
  const tools = { run_shell: tool({ inputSchema: z.object({ cmd: z.string() }), execute: ({ cmd }) => cmd.length }) };
  const result = await generateText(await extensions.apply({ model, tools, messages: [{ role: "user", content: "Hi." }] }));
  console.log(await newMessages(result), await newMessages(streamText({ model, prompt: "Hi." })));
  for (const call of result.staticToolCalls) {
    // @ts-expect-error The host's tools keep their types.
    void (call.input.cmd satisfies number);
  }
  for await (const text of streamText(await extensions.apply({ model, prompt: "Hi." })).textStream) console.log(text);
  const agent = extensions.attach(new ToolLoopAgent({ model, tools }));
  for (const call of (await agent.generate({ prompt: "Hi." })).staticToolCalls) void (call.input.cmd satisfies string);
  await createAgentUIStream({ agent, uiMessages: [] });
  const requests = result.content.filter((part) => part.type === "tool-approval-request");
  return await Promise.all(requests.map((request) => extensions.decision(request.toolCall)));
}
