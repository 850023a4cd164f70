// A Node peer's side of a job. The peer is named after the job's file.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { JOB, callbacks, serve } from "./protocol.mjs";

const peer = createRequire(new URL("../peers/", import.meta.url));
const gemini = (path) => import(`../peers/node_modules/@google/gemini-cli-core/dist/src/${path}.js`);
// It logs each event and check.
console.debug = () => {};

const GEMINI = {
  async authorize() {
    const [{ PolicyEngine }, { buildArgsPatterns }] = [
      await gemini("policy/policy-engine"),
      await gemini("policy/utils"),
    ];
    const rules = Object.entries(JOB.options.settings.permissions).flatMap(([decision, texts], priority) =>
      texts.map((text) => {
        const [pattern] = buildArgsPatterns(undefined, text.slice("Bash(".length, -" *)".length));
        return { toolName: "run_shell_command", argsPattern: new RegExp(pattern), decision, priority };
      }),
    );
    const engine = new PolicyEngine({ rules });
    await serve(
      (_, args) => engine.check({ name: "run_shell_command", args }),
      (result) => result.decision,
    );
  },
  async emit() {
    const { HookSystem } = await gemini("hooks/hookSystem");
    const config = { getSessionId: () => "1", getWorkingDir: () => ".", getUsageStatisticsEnabled: () => false };
    const hooks = new HookSystem({ ...config, config });
    const action = () => ({ decision: "deny", reason: "not now" });
    hooks.registerHook({ type: "runtime", name: "no", action }, "BeforeTool");
    await serve(
      (_, fields) => hooks.fireBeforeToolEvent(fields.tool_name, fields.tool_input),
      (output) => output.isBlockingDecision(),
    );
  },
  async load() {
    const { loadSkillsFromDir } = await gemini("skills/skillLoader");
    await serve(
      () => loadSkillsFromDir(`${JOB.options.cwd}/.claude/skills`),
      (skills) => skills.length,
    );
  },
};

const PEERS = {
  "gemini-cli-core": () => GEMINI[JOB.op](),
  async hookable() {
    const hooks = peer("hookable").createHooks();
    for (const callback of callbacks) hooks.hook("PreToolUse", callback);
    await serve((event, fields) => hooks.callHook(event, fields), Boolean);
  },
  async child_process() {
    const run = (_, fields) => {
      const child = spawn("/bin/sh", ["-c", "true"]);
      child.stdin.on("error", () => {}).end(JSON.stringify(fields));
      for (const stream of [child.stdout, child.stderr]) stream.resume();
      return once(child, "close");
    };
    await serve(run, ([code]) => code !== 0);
  },
  async "@modelcontextprotocol/client"() {
    const { Client, StreamableHTTPClientTransport } = peer("@modelcontextprotocol/client");
    const { StdioClientTransport } = peer("@modelcontextprotocol/client/stdio");
    const [{ url, command }, client] = [JOB.options.mcp_servers.s, new Client({ name: "bench", version: "1" })];
    await client.connect(url ? new StreamableHTTPClientTransport(new URL(url)) : new StdioClientTransport({ command }));
    JOB.calls = JOB.calls.map(([tool, input]) => [tool.slice("mcp__s__".length), input]);
    await serve(
      (name, input) => client.callTool({ name, arguments: input }),
      (result) => result.content[0].text.length,
    );
    await client.close();
  },
};
await PEERS[process.argv[3]]();
