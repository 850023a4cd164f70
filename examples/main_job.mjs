// The main job on the example workspace: the gate, a skill and an MCP tool, in one session.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Workspace, deny } from "agentcore";

// An empty home and managed folder make the output the same on any machine. A real host leaves both out.
const empty = mkdtempSync(join(tmpdir(), "empty-"));
const cwd = fileURLToPath(new URL("workspace", import.meta.url));
const workspace = new Workspace({ cwd, trust: "trusted", home: empty, managedDir: empty });
const session = workspace.session();
session.on("PreToolUse", (event) => (event.tool_input.command.includes("sudo") ? deny("no sudo here") : undefined), {
  matcher: "Bash",
});

/** @param {string} command */
async function decide(command) {
  const { behavior, reason, context } = await session.authorize("Bash", { command });
  console.log([`${command} -> ${behavior}`, reason, ...context].filter(Boolean).join("\n    "));
}

for (const command of ["git add -A", "git commit -m wip", "sudo make install", "cat .env", "git tag v1.2.0"]) {
  await decide(command);
}

console.log(`\n${session.skillListing()}\n`);
console.log((await session.invokeSkill("release-notes", "1.2.0")).text);
await decide("git tag v1.2.0");

for (const tool of ["mcp__notes__search", "mcp__notes__add"]) {
  const result = await session.callTool(tool, { text: "parser" });
  console.log(`${tool} -> ${result.decision.behavior}\n    ${result.content[0].text}`);
}
await workspace.close();
rmSync(empty, { recursive: true });
