// Loading and invoking skills of 8 KiB each.
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { empty } from "./measure.mjs";
import { JOBS, row } from "./workers.mjs";

const PARAGRAPH = "Read the failing test, find the `cause`, and make the smallest change that fixes it.\n\n";
const { Python, Node } = JOBS;

function workspace(size) {
  const cwd = join(empty, `skills-${size}`);
  for (let index = 0; index < size; index += 1) {
    const folder = join(cwd, ".claude/skills", `skill-${index}`);
    const header = `name: skill-${index}\ndescription: Fixes part ${index}. Use it when that part's tests fail.\nlicense: MIT`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, "SKILL.md"), `---\n${header}\n---\n# Fix $ARGUMENTS\n\n${PARAGRAPH.repeat(94)}`);
  }
  return { cwd, home: empty, managed_dir: empty, trust: "trusted" };
}

for (const size of [50, 1000, 10_000]) {
  const [options, count, skills] = [workspace(size), Math.ceil(1000 / size), `${size.toLocaleString("en")} skills`];
  for (const [language, host] of Object.entries(JOBS)) {
    await row(
      `${language}, load ${skills}`,
      host("load", options),
      "skills-ref-rs",
      Python("skills_ref", options),
      count,
    );
  }
  if (size <= 1000) {
    await row(`Node, load ${skills}`, Node("load", options), "gemini-cli-core", Node("geminiSkills", options), count);
    await row(`Python, load ${skills}`, Python("load", options), "deepagents", Python("deepagents", options), count);
  }
  for (const [language, host] of Object.entries(JOBS)) {
    await row(
      `${language}, invoke one of ${skills}`,
      host("invoke", options),
      "reading its file",
      host("read", options),
      1000,
    );
  }
}
