// A small coding agent. With no options, a scripted model works on a copy of the example workspace.
// node agent.mjs [--api anthropic|openai --model NAME [--url BASE]] [--folder PROJECT] [PROMPT]
import { cpSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";

import { Workspace } from "agentcore";

import { anthropic, openai, scripted } from "./agent_models.mjs";
import { DEFINITIONS, MAPPING, createTools } from "./agent_tools.mjs";

const terminal = createInterface({ input: process.stdin });
const lines = terminal[Symbol.asyncIterator]();

async function readLine(question) {
  process.stdout.write(question);
  return (await lines.next()).value?.trim() ?? "";
}

const approve = async ({ tool, input }) => (await readLine(`Allow ${tool} ${JSON.stringify(input)}? [y/N] `)) === "y";

async function askForTrust(workspace) {
  const { entries, digest } = workspace.review();
  for (const { kind, text } of entries) console.log(`  ${kind}: ${JSON.stringify(text)}`);
  if (entries.length > 0 && (await readLine("Let this folder run and grant these? [y/N] ")) === "y") {
    workspace.reload({ approved: digest });
  }
}

class Agent {
  messages = [];
  /** Results and text for the model's next message, in which the results must come first. */
  results = [];
  texts = [];

  constructor(session, model, folder) {
    Object.assign(this, { session, model, folder, tools: createTools(folder, session) });
  }

  heed({ messages, failures, context }) {
    for (const line of [...messages, ...failures.map(({ hook, message }) => `${hook}: ${message}`)]) {
      console.log(`! ${line}`);
    }
    this.texts.push(...context);
  }

  async fire(event, fields) {
    const outcome = await this.session.emit(event, fields);
    this.heed(outcome);
    process.stdout.write(outcome.values.terminalSequence ?? "");
    if (outcome.reason) console.log(`! ${outcome.reason}`);
    return outcome;
  }

  async turn(prompt) {
    const { blocked, stopped } = await this.fire("UserPromptSubmit", { prompt });
    if (blocked || stopped) return;
    const skill = prompt.startsWith("/") ? await this.session.invokeSkill(prompt) : undefined;
    if (skill) this.heed(skill);
    this.texts.push(skill?.text ?? prompt);
    while (await this.step());
  }

  /** One model call and its tools. Says whether the turn goes on. */
  async step() {
    for (const notice of await this.session.notices()) if (notice.kind !== "server") this.heed(notice);
    const texts = this.texts.splice(0).filter(Boolean);
    this.add("user", [...this.results.splice(0), ...texts.map((text) => ({ type: "text", text }))]);
    const system = `You are a coding agent in ${this.folder}. Skills:\n${this.session.skillListing()}`;
    const blocks = await this.model(system, this.messages, [...DEFINITIONS, ...(await this.session.tools())]);
    this.add("assistant", blocks);
    const answer = blocks.map((block) => block.text ?? "").join("");
    if (answer) console.log(answer);

    const calls = blocks.filter((block) => block.type === "tool_use");
    if (calls.length > 0) {
      let stopped = false;
      for (const call of calls) {
        if (stopped) this.answer(call, "A hook stopped the agent.", true);
        else stopped = await this.call(call);
      }
      return !stopped;
    }
    const stop = await this.fire("Stop", { last_assistant_message: answer });
    const goesOn = stop.blocked && !stop.stopped;
    if (goesOn) this.texts.push(stop.reason ?? "Go on.");
    return goesOn;
  }

  /** Says whether a hook stopped the agent. */
  async call(call) {
    const result = await this.session.callTool(call.name, call.input, { run: this.tools.get(call.name), id: call.id });
    console.log(`${call.name}: ${result.decision.behavior}`);
    this.answer(call, result.content.map((block) => block.text ?? `[${block.type}]`).join("\n"), result.error);
    this.heed(result);
    return result.stopped;
  }

  answer(call, content, isError) {
    this.results.push({ type: "tool_result", tool_use_id: call.id, content, is_error: isError });
  }

  add(role, content) {
    if (content.length === 0) return;
    this.messages.push({ role, content });
    this.session.record(role, content);
  }
}

async function converse(agent, prompt) {
  const start = await agent.fire("SessionStart", { source: "startup" });
  if (start.stopped) return;
  if (start.values.initialUserMessage) await agent.turn(start.values.initialUserMessage);
  if (prompt) return await agent.turn(prompt);
  for (let line; (line = await readLine("> "));) {
    await agent.turn(line).catch((error) => console.log(`! ${error.message}`));
  }
}

const text = { type: "string" };
const { values: options, positionals } = parseArgs({
  options: { api: text, model: text, url: text, folder: text },
  allowPositionals: true,
});
const connect = options.api ? options.model && { anthropic, openai }[options.api] : scripted;
if (!connect) throw new Error("--api is anthropic or openai, and needs --model");

const scratch = mkdtempSync(`${tmpdir()}/agent-`);
const cwd = resolve(options.folder ?? `${scratch}/project`);
if (!options.folder) cpSync(new URL("../workspace", import.meta.url), cwd, { recursive: true });
const isolated = options.folder ? {} : { trust: "trusted", home: scratch, managedDir: scratch };
const workspace = new Workspace({ cwd, tools: MAPPING, ...isolated });
if (options.folder) await askForTrust(workspace);

// Exiting, unlike being killed, ends the hooks and servers too.
for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => process.exit(1));
process.on("exit", () => rmSync(scratch, { recursive: true }));
const agent = new Agent(workspace.session({ approve }), connect(options.model, options.url), cwd);
try {
  await converse(agent, positionals.join(" "));
} finally {
  await agent.fire("SessionEnd", { reason: "other" });
  await workspace.close();
  terminal.close();
}
