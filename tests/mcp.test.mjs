// What of the MCP client can break between Node and the core.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Workspace } from "agentcore";

function folder(context) {
  const cwd = mkdtempSync(join(tmpdir(), "project-"));
  context.after(() => rmSync(cwd, { recursive: true }));
  return cwd;
}

function serving(cwd, entry, mcp = {}) {
  const settings = { permissions: { allow: ["mcp__s"] } };
  return new Workspace({ cwd, home: cwd, managedDir: cwd, settings, mcpServers: { s: entry }, mcp });
}

function start(context, cwd, script, ...flags) {
  const server = spawn("python3", [fileURLToPath(new URL(`servers/${script}`, import.meta.url)), ...flags], { cwd });
  context.after(() => server.kill());
  return server;
}

test("functions are tools", async (context) => {
  const workspace = serving(folder(context), { type: "sdk" }, { maxToolNameChars: 24 });
  const session = workspace.session();
  workspace.serveTools("s", [{ name: "add_two_numbers_together", run: async ({ a, b }) => String(a + b) }]);
  assert.throws(() => workspace.serveTools("s", [{ name: "bare" }]), { code: "invalid_input" });
  const [{ name }] = await session.tools();
  assert.deepEqual([name.length, (await session.callTool(name, { a: 1, b: 2 })).content[0].text], [24, "3"]);
  await workspace.close();
});

test("a host carries a real server's messages on the same loop", async (context) => {
  const cwd = folder(context);
  const [workspace, server] = [serving(cwd, { type: "sdk" }), start(context, cwd, "features.py")];
  const transport = workspace.attach("s");
  createInterface(server.stdout).on("line", (line) => transport.send(line));
  const carrying = (async () => {
    for (let message; (message = await transport.receive()) !== null;) server.stdin.write(`${message}\n`);
  })();
  const session = workspace.session({
    elicit: async ({ message }) => ({ action: "accept", content: { name: message } }),
  });
  const numbers = [...Array(32).keys()];
  const results = await Promise.all(numbers.map((n) => session.callTool("mcp__s__echo", { n })));
  assert.deepEqual(
    results.map(({ content }) => JSON.parse(content[0].text).n),
    numbers,
  );
  assert.match((await session.callTool("mcp__s__ask", {})).content[0].text, /"name": "Who\?"/);
  await Promise.all([workspace.close(), carrying]);
});

test("signing in with the host's own store", async (context) => {
  const cwd = folder(context);
  const [origin] = await once(createInterface(start(context, cwd, "remote.py", "--oauth").stdout), "line");
  const [workspace, vault] = [serving(cwd, { type: "http", url: `${origin}/mcp` }), new Map()];
  const session = workspace.session({
    openUrl: async ({ url }) => void (await fetch(url)),
    secrets: ({ action, key, value }) => (action === "get" ? vault.get(key) : void vault[action](key, value)),
    authenticate: () => ({ client_id: "mine" }),
  });
  assert.deepEqual([session.servers()[0].state, (await session.connectAll())[0].state], ["idle", "needs_auth"]);
  assert.equal((await session.login("s")).state, "connected");
  assert.equal(JSON.parse([...vault.values()][0]).client_id, "mine");
  assert.deepEqual([(await session.logout("s")).state, vault.size], ["idle", 0]);
  await workspace.close();
});
