// Sides of a comparison that each have a process of their own, so that no peer's memory or threads touch another's.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { compare } from "./measure.mjs";

export const EXAMPLES = `${process.env.CARGO_TARGET_DIR ?? "target"}/release/examples`;
const children = [];

/** A job that sends the process `[count, ...details]` as a line of JSON, and waits until it says "done". */
export function worker([program, ...args], ...details) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  children.push(child);
  return async (count) => {
    child.stdin.write(`${JSON.stringify([count, ...details])}\n`);
    if ((await lines.next()).value !== "done") throw new Error(`${program} ${args[0]} failed`);
  };
}

/** Prints one row, and ends its workers. */
export async function row(...sides) {
  await compare(...sides);
  for (const child of children.splice(0)) child.stdin.end();
}

/** The programs that do the named jobs of `jobs.*`, on a workspace with these options. */
export const JOBS = {
  Rust: (job, options) => worker([`${EXAMPLES}/jobs`, job, JSON.stringify(options)]),
  Python: (job, options) => worker(["python", "benches/jobs.py", job, JSON.stringify(options)]),
  Node: (job, options) => worker(["node", "benches/jobs.mjs", job, JSON.stringify(options)]),
};
