// The workspaces and calls that the benchmarks use, in a temporary folder.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";

export const BUILT = resolve(process.env.CARGO_TARGET_DIR ?? "target", process.env.PROFILE ?? "release");
export const SERVER = `${BUILT}/examples/mcp_server`;
const root = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(root, { recursive: true }));
let lastName = 0;

const newPath = () => join(root, String((lastName += 1)));
export const range = (length, make) => Array.from({ length }, (_, index) => make(index));

export function file(content, path = newPath()) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

/** The options of a trusted project with these files, and with a home that holds `home`. */
export function workspace(files = {}, home = {}) {
  const options = { cwd: newPath(), home: newPath(), managed_dir: newPath() };
  for (const folder of Object.values(options)) mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) file(content, join(options.cwd, name));
  for (const [name, content] of Object.entries(home)) file(content, join(options.home, name));
  return { ...options, trust: "trusted" };
}

export const withSettings = (settings, files) => workspace({ ".claude/settings.json": settings, ...files });

const PARAGRAPH = "Read the failing test, find the `cause`, and make the smallest change that fixes it.\n\n";

/** Of 8 KiB each. `more` gives further lines of a header. */
export function skills(count, more = () => "license: MIT") {
  const skill = (index) => [
    `.claude/skills/skill-${index}/SKILL.md`,
    `---\nname: skill-${index}\ndescription: Fixes part ${index}. Use it when that part's tests fail.\n${more(index)}\n---\n` +
      `# Fix $ARGUMENTS\n\n${PARAGRAPH.repeat(94)}`,
  ];
  return Object.fromEntries(range(count, skill));
}

const PROGRAMS = "git npm cargo docker kubectl go make yarn pnpm gh".split(" ");
const VERBS = [
  ..."build test lint run check fmt add commit fetch pull".split(" "),
  ..."list view install update start stop clean doc push publish".split(" "),
];

/** Prefix rules for Bash, a tenth of which deny. */
export function commandRules(count) {
  const rules = range(count, (index) => {
    const verb = VERBS[Math.floor(index / 10) % 20];
    return `Bash(${PROGRAMS[index % 10]} ${verb}${index < 200 ? "" : `-${index}`} *)`;
  });
  const denies = (rule) => /push|publish/.test(rule);
  return { allow: rules.filter((rule) => !denies(rule)), deny: rules.filter(denies) };
}

export const bash = (...commands) => commands.map((command) => ["Bash", { command }]);
export const ONE_COMMAND = bash(
  "npm run build --silent",
  "git commit -m 'Fix the parser'",
  "cargo test --workspace",
  "gh view 12",
);
export const THREE_COMMANDS = bash(
  "git add -A && git commit -m wip && npm test",
  "cargo fmt --all; cargo check --all && make build",
);

export const preToolUse = (tool, input = { command: "ls -la", description: "List files" }) => [
  "PreToolUse",
  { tool_name: tool, tool_input: input, tool_use_id: "call_1" },
];
export const EVENTS = ["Bash", "Read", "Edit", "Grep", "mcp__tracker__get_issue"].map((tool) => preToolUse(tool));

/** Command hooks for PreToolUse that do nothing. */
export const hooks = (count, matcher = () => "*") => ({
  PreToolUse: range(count, (index) => ({
    matcher: matcher(index),
    hooks: [{ type: "command", command: index === 0 ? "true" : `true ${index}` }],
  })),
});

/** Lets every tool of the server `s` run, and keeps a result of a megabyte out of a file. */
export const MCP_SETTINGS = { permissions: { allow: ["mcp__s"] }, env: { MAX_MCP_OUTPUT_TOKENS: "10000000" } };
