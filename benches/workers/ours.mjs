// Our side of a job, in Node.
import { Workspace } from "agentcore";
import { JOB, callbacks, serve } from "./protocol.mjs";

const workspace = new Workspace(JOB.options);
const session = workspace.session();
for (const callback of callbacks) session.on("PreToolUse", callback);

const kept = [];
let lastId = 0;
const behavior = (decision) => decision.behavior;
const mode = (own) => own.mode;
const count = (list) => list.length;
const lines = (text) => (text ? text.split("\n").length : 0);
const length = (result) => (result.error ? result.content : result.content[0].text.length);
const isUndefined = (value) => value === undefined;

async function turn(tool, input) {
  const decision = await session.authorize(tool, input, { id: String((lastId += 1)) });
  await session.finish(decision, { output: "done" });
  return decision;
}

/** Uses a workspace of its own. */
const fresh = (use) => async (name, input) => {
  const own = new Workspace(JOB.options);
  const result = await use(own.session(), name, input);
  await own.close();
  return result;
};

const OPS = {
  authorize: [(tool, input) => session.authorize(tool, input), behavior],
  emit: [(event, fields) => session.emit(event, fields), ({ failures, blocked }) => failures[0] ?? blocked],
  explain: [(tool, input) => session.explain(tool, input), behavior],
  turn: [turn, behavior],
  call: [(tool, input) => session.callTool(tool, input), length],
  run: [(tool, input) => session.callTool(tool, input, { run: () => "done" }), length],
  tools: [() => session.tools(), count],
  servers: [() => session.connectAll(), count],
  connect: [fresh((own) => own.tools()), count],
  start: [fresh((own, tool, input) => own.explain(tool, input)), behavior],
  load: [fresh((own) => own.skillListing()), lines],
  reload: [() => workspace.reload(), isUndefined],
  inventory: [() => workspace.inventory().skills, count],
  review: [() => workspace.review().entries, count],
  listing: [() => session.skillListing(), lines],
  skills: [() => session.skills(), count],
  invoke: [(name) => session.invokeSkill(name, "parser"), ({ text }) => text.includes("Fix parser")],
  touch: [(path) => session.touch(path), count],
  session: [() => workspace.session(), mode],
  idle: [(tool, input) => kept[kept.push(workspace.session()) - 1].authorize(tool, input), behavior],
  resume: [() => workspace.session({ state: session.save() }), mode],
  agent: [(name) => session.agent(name), mode],
  apply: [(_, updates) => session.apply(updates) ?? session, mode],
  record: [(role, content) => session.record(role, content), isUndefined],
  notices: [() => session.notices(), count],
};
await serve(...OPS[JOB.op]);
await workspace.close();
