// A worker's end of the protocol that `sides.mjs` states.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { deny } from "agentcore";

export const JOB = JSON.parse(readFileSync(process.argv[2], "utf8"));
export const callbacks = JOB.callbacks.map((kind) => (kind === "deny" ? () => deny("not now") : () => {}));
export const ballast = Buffer.alloc(JOB.ballast, 1);

/** `call` takes each of the job's pairs of arguments, and `gistOf` what it gives. */
export async function serve(call, gistOf) {
  const { calls, in_flight: length } = JOB;
  const gist = gistOf(await call(...calls[0]));
  let turn = 0;
  async function inTurn(count) {
    for (let left = count; left > 0; left -= 1) {
      const pair = calls[(turn += 1) % calls.length];
      if (gistOf(await call(pair[0], pair[1])) !== gist) throw new Error("wrong result");
    }
  }
  for await (const line of createInterface(process.stdin)) {
    const start = performance.now();
    await Promise.all(Array.from({ length }, () => inTurn(Number(line) / length)));
    process.stdout.write(`${JSON.stringify([(performance.now() - start) / 1000, gist])}\n`);
  }
}
