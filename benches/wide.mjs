// Every operation through every interface, on a large input and on a tenth of it. Each argument is the folder of a real
// project or plugin, which is loaded and asked about, and none of whose commands is run.
import { existsSync } from "node:fs";
import { resolve } from "node:path";
import * as inputs from "./inputs.mjs";
import { duration, heading, interleave, isWanted, print, quantile, times } from "./measure.mjs";
import { OURS, offers, status } from "./sides.mjs";

const { MCP_SETTINGS, ONE_COMMAND, SERVER, bash, range, withSettings, workspace } = inputs;
const ordinary = { allow: ["Bash(git *)", "Bash(cat *)", "Edit(/**)"], deny: ["Bash(rm *)", "Read(.env)"] };
const code = (bytes) => 'const greeting = "Grüße, world";\n'.repeat(bytes / 35);

/** For each kind of input: the large size, and for a size the workspace and the jobs on it. */
const SUITES = {
  "10,000 skills": [
    10_000,
    (size) => {
      const more = (index) =>
        ["allowed-tools: Bash(git *), Read", `paths: src/${index}/**`, "argument-hint: [file]"][index % 8] ??
        "license: MIT";
      const names = range(size / 8, (index) => [`skill-${index * 8 + 2}`, null]);
      const jobs = {
        load: {},
        reload: {},
        inventory: {},
        review: {},
        listing: {},
        skills: {},
        tools: {},
        invoke: { calls: names, expect: true },
        touch: { calls: [["docs/manual.md", null]], expect: 0 },
        session: {},
      };
      return [workspace(inputs.skills(size, more)), jobs];
    },
  ],
  "10,000 rules": [
    10_000,
    (size) => {
      const { allow, deny } = inputs.commandRules(size / 2);
      allow.push(...range(size / 8, (index) => `WebFetch(domain:site${index}.example)`));
      allow.push(...range(size / 8, (index) => `Edit(/packages/p${index}/**)`));
      allow.push(...range(size / 8, (index) => `mcp__server${index % 20}__tool_${index}`));
      deny.push(...range(size / 8, (index) => `Read(/packages/p${index}/secrets/*.pem)`));
      const authorize = (calls, expect) => ({ op: "authorize", calls, expect });
      const grant = { type: "addRules", rules: [{ toolName: "Read" }], behavior: "allow", destination: "session" };
      const jobs = {
        start: { calls: ONE_COMMAND },
        inventory: {},
        review: {},
        "authorize a command": authorize(ONE_COMMAND, "allow"),
        "authorize a command with a variable": authorize(bash('git commit -m "$MESSAGE"', "make build $TARGET")),
        "authorize a command on files": authorize(bash("cat src/a.txt src/b.txt | head -5"), "allow"),
        "authorize an edit": authorize([["Edit", { file_path: "packages/p7/src/main.ts" }]], "allow"),
        "authorize a search": authorize([["Grep", { pattern: "needle" }]], "allow"),
        "authorize a fetch": authorize([["WebFetch", { url: "https://site7.example/page" }]], "allow"),
        "authorize an MCP tool": authorize([["mcp__server7__tool_7", {}]], "allow"),
        explain: { calls: ONE_COMMAND },
        apply: { calls: [["", [grant]]] },
        resume: {},
        agent: { calls: [["general-purpose", null]] },
        notices: {},
      };
      const files = range(100, (index) => [`packages/p${index}/src/main.ts`, ""]);
      return [withSettings({ permissions: { allow, deny } }, Object.fromEntries(files)), jobs];
    },
  ],
  "1 MiB command": [
    2 ** 20 - 100,
    (size) => {
      const job = (command) => ({ op: "authorize", calls: bash(command), expect: "allow" });
      const jobs = {
        "authorize a heredoc": job(`cat > out.js <<'EOF'\n${code(size)}EOF`),
        "authorize a quoted text": job(`git commit -m '${`${"line-of-data,".repeat(4)}end `.repeat(size / 56)}'`),
        "authorize many words": job(
          `git log ${range(size / 64, (index) => `--author=${String(index).padStart(54, "0")}`).join(" ")}`,
        ),
        "authorize many commands": job(
          range(
            size / 256,
            (index) =>
              `git commit -m '${index}${" a-long-identifier-that-names-the-part-which-was-changed".repeat(4)}'`,
          ).join("\n"),
        ),
      };
      return [withSettings({ permissions: ordinary }), jobs];
    },
  ],
  "10 MB input": [
    10_000_000,
    (size) => {
      const input = { file_path: "out.js", content: code(size) };
      const rows = { rows: range(size / 50, (id) => ({ id, title: "An entry", tags: ["a", "b"] })) };
      const [calls, callbacks] = [[["Write", input]], ["silent"]];
      const jobs = {
        authorize: { calls, expect: "allow" },
        "authorize rows": { op: "authorize", calls: [["mcp__s__rows", rows]], expect: "ask" },
        "emit to a callback": { op: "emit", calls: [inputs.preToolUse("Write", input)], callbacks },
        "authorize and finish": { op: "turn", calls, expect: "allow" },
        "authorize and finish, with a callback": { op: "turn", calls, callbacks, expect: "allow" },
        "call a host's tool": { op: "run", calls, expect: 4 },
        "emit to a command hook": { op: "emit", calls: [inputs.preToolUse("Hooked", input)], expect: false },
      };
      return [withSettings({ permissions: ordinary, hooks: inputs.hooks(1, () => "Hooked") }), jobs];
    },
  ],
  "50 hooks": [
    50,
    (size) => {
      const callbacks = Array(size).fill("silent");
      const jobs = {
        "emit to commands": { op: "emit", calls: [inputs.preToolUse("Bash")], expect: false },
        "emit to callbacks": { op: "emit", calls: [inputs.preToolUse("Read")], callbacks, expect: false },
        "authorize and finish, with callbacks": { op: "turn", calls: [["Read", { file_path: "a" }]], callbacks },
        explain: { calls: bash("git status") },
      };
      return [withSettings({ permissions: ordinary, hooks: inputs.hooks(size, () => "Bash") }), jobs];
    },
  ],
  "20 servers, 2,000 tools": [
    2000,
    (size) => {
      const entry = (index) => ({ command: SERVER, env: { MORE_TOOLS: String(size / 20 - 3), NUMBER: String(index) } });
      const mcpServers = Object.fromEntries(range(20, (index) => [index === 19 ? "s" : `other${index}`, entry(index)]));
      const jobs = {
        connect: { expect: size },
        tools: { expect: size },
        servers: { expect: 20 },
        call: { calls: [["mcp__s__tool_6", { text: "hello" }]], expect: 5 },
      };
      return [workspace({}, { ".claude.json": { mcpServers }, ".claude/settings.json": MCP_SETTINGS }), jobs];
    },
  ],
};

function realSuite(folders) {
  const isPlugin = (folder) => !existsSync(`${folder}/.claude`);
  const [plugin_dirs, projects] = [folders.filter(isPlugin), folders.filter((folder) => !isPlugin(folder))];
  const options = { ...workspace(), plugin_dirs, ...(projects[0] && { cwd: projects[0] }) };
  const calls = bash("git status && npm test");
  return [options, { start: { calls }, load: {}, inventory: {}, review: {}, explain: { calls } }];
}

async function suite(name, [options, jobs], [smallOptions, smallJobs] = []) {
  for (const [title, own] of Object.entries(jobs).filter(([title]) => isWanted(`${name}: ${title}`))) {
    const job = { op: title, options, ...own };
    const languages = Object.keys(OURS).filter((language) => offers(language, job));
    const sides = languages.map((language) => OURS[language](job));
    const small = smallJobs && { op: title, options: smallOptions, ...smallJobs[title] };
    if (small) sides.push({ ...OURS.Rust(small), expect: small.expect });
    const all = await interleave(sides, job.expect, { warm: 0, round: 0.02, rounds: 5, patience: 2 });
    const seconds = all.map((rounds) => quantile(rounds, 0.5));
    const memory = (at) => status(sides.at(at).pid, "VmHWM");
    const growth = small
      ? [duration(seconds.at(-1)), times(seconds[0] / seconds.at(-1)), times(memory(0) / memory(-1))]
      : ["", "", ""];
    await Promise.all(sides.map((side) => side.close()));
    const cells = Object.keys(OURS).map((language) => seconds[languages.indexOf(language)]);
    print(`${name}: ${title}`, ...cells.map((cell) => (cell ? duration(cell) : "")), ...growth);
  }
}

heading("Job", ...Object.keys(OURS), "Rust, at a tenth", "Time grew", "Memory grew");
for (const [name, [size, make]] of Object.entries(SUITES)) await suite(name, make(size), make(Math.floor(size / 10)));
const folders = process.argv.slice(2).map((folder) => resolve(folder));
if (folders.length > 0) await suite(`${folders.length} real folders`, realSuite(folders));
