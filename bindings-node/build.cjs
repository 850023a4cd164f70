// Builds the addon with cargo, and puts it beside the JavaScript layer.
const { execFileSync } = require("node:child_process");
const { copyFileSync, renameSync } = require("node:fs");
const { join } = require("node:path");

const command = [
  "build",
  "--release",
  "--locked",
  "--package",
  "agentcore-node",
  "--message-format=json-render-diagnostics",
];
const output = execFileSync("cargo", command, {
  cwd: __dirname,
  encoding: "utf8",
  maxBuffer: Infinity,
  stdio: ["ignore", "pipe", "inherit"],
});
const messages = output
  .trim()
  .split("\n")
  .map((line) => JSON.parse(line));
const { filenames } = messages.findLast((message) => message.target?.name === "agentcore_node");
const library = filenames.find((name) => /\.(so|dylib|dll)$/.test(name));
// Renamed into place, since writing over an addon crashes any process that has it loaded.
const addon = join(__dirname, "js", "agentcore.node");
copyFileSync(library, `${addon}.new`);
renameSync(`${addon}.new`, addon);
