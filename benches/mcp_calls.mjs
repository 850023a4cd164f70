// MCP calls from Node, beside the official SDK. Ours pass the gate; the SDK has none.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { Workspace } from "agentcore";
import { compare, empty } from "./measure.mjs";

const peer = createRequire(new URL("peers/", import.meta.url));
const { Client, StreamableHTTPClientTransport } = peer("@modelcontextprotocol/client");
const { StdioClientTransport } = peer("@modelcontextprotocol/client/stdio");

const PEER = "`@modelcontextprotocol/client`";
const command = resolve(process.env.CARGO_TARGET_DIR ?? "target", "release/examples/mcp_server");
const folders = { cwd: empty, home: empty, managedDir: empty };
const settings = { permissions: { allow: ["mcp__s"] }, env: { MAX_MCP_OUTPUT_TOKENS: "1000000" } };
const OUR_START = `
  const workspace = new (require("agentcore").Workspace)(${JSON.stringify({ ...folders, mcpServers: { s: { command } } })});
  workspace.session().tools().then((tools) => (tools.length === 2 ? workspace.close() : process.exit(1)));`;
const THEIR_START = `
  const client = new (require("@modelcontextprotocol/client").Client)({ name: "bench", version: "1" });
  client
    .connect(new (require("@modelcontextprotocol/client/stdio").StdioClientTransport)(${JSON.stringify({ command })}))
    .then(() => client.listTools())
    .then(({ tools }) => (tools.length === 2 ? client.close() : process.exit(1)));`;

/**
 * @param {string} script
 * @param {string} cwd Where its packages are found.
 */
const starting = (script, cwd) => async () => void execFileSync(process.execPath, ["--eval", script], { cwd });

/**
 * @param {(tool: string) => Promise<any>} call
 * @param {[string, number, number]} shape The tool, the length of its text, and how many calls are in flight.
 * @returns {import("./measure.mjs").Job}
 */
function calling(call, [tool, length, inFlight]) {
  return async (count) => {
    const worker = async () => {
      for (let done = 0; done < count / inFlight; done += 1)
        assert((await call(tool)).content[0].text.length === length);
    };
    await Promise.all(Array.from({ length: inFlight }, worker));
  };
}

/**
 * @param {string} wire
 * @param {object} entry
 * @param {object} transport
 * @param {number} calls
 */
async function measure(wire, entry, transport, calls) {
  const workspace = new Workspace({ ...folders, settings, mcpServers: { s: entry } });
  const [session, client] = [workspace.session(), new Client({ name: "bench", version: "1" })];
  await client.connect(transport);
  const ours = (tool) => session.callTool(`mcp__s__${tool}`, { text: "hello" });
  const theirs = (name) => client.callTool({ name, arguments: { text: "hello" } });
  for (const [job, shape, count] of [
    ["small call", ["echo", 5, 1], calls],
    ["32 in flight", ["echo", 5, 32], calls],
    ["1 MB result", ["large", 1_000_070, 1], 8],
  ]) {
    await compare(`Node, MCP over ${wire}: ${job}`, calling(ours, shape), PEER, calling(theirs, shape), count);
  }
  await Promise.all([workspace.close(), client.close()]);
}

await compare(
  "Node, MCP: start to tool list",
  starting(OUR_START, "."),
  PEER,
  starting(THEIR_START, "benches/peers"),
  1,
);
await measure("stdio", { command }, new StdioClientTransport({ command }), 1024);
const server = spawn(command, ["http"]);
const url = String(await once(server.stdout, "data")).trim();
await measure("HTTP", { type: "http", url }, new StreamableHTTPClientTransport(new URL(url)), 128);
server.stdin.end();
