// The agent's own tools. tools.json says what rules and hooks call each of them, and its fields.
import { execFile } from "node:child_process";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, isAbsolute } from "node:path";

const TOOLS = Object.entries(JSON.parse(await readFile(new URL("tools.json", import.meta.url))));
export const MAPPING = Object.fromEntries(TOOLS.map(([name, { tool, fields }]) => [name, { tool, fields }]));
export const DEFINITIONS = TOOLS.map(([name, { description, fields }]) => {
  const required = Object.keys(fields);
  const properties = Object.fromEntries(required.map((field) => [field, { type: "string" }]));
  return { name, description, schema: { type: "object", properties, required } };
});

export function createTools(folder, session) {
  function locate(path) {
    // The tool must open the very file that the rules judged, and they may take `~` for a home folder.
    if (path.startsWith("~")) throw new Error("Spell the path out, without ~.");
    return isAbsolute(path) ? path : `${folder}/${path}`;
  }
  const read = ({ path }) => readFile(locate(path), "utf8");

  async function write({ path, content }) {
    await mkdir(dirname(locate(path)), { recursive: true });
    await writeFile(locate(path), content);
    return "Written.";
  }

  async function edit(input) {
    const pieces = (await read(input)).split(input.old);
    if (pieces.length !== 2) throw new Error("The file must hold the old text exactly once.");
    return await write({ path: input.path, content: pieces.join(input.new) });
  }

  const shell = ({ cmd }) =>
    new Promise((resolve, reject) => {
      const script = `exec 2>&1\n${session.envScript()}\n${cmd}`;
      const done = (error, output) =>
        error ? reject(new Error(`Exit code ${error.code}\n${output}`)) : resolve(output);
      execFile("bash", ["-c", script], { cwd: folder, timeout: 120_000 }, done).stdin.end();
    });

  return new Map(Object.entries({ run_shell: shell, read_file: read, write_file: write, edit_file: edit }));
}
