// Times jobs side by side, in interleaved rounds.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const ROUNDS = 31;

/** @typedef {(count: number) => Promise<void>} Job Does its work this many times, and checks what it gets. */

export const empty = mkdtempSync(join(tmpdir(), "bench-"));
process.on("exit", () => rmSync(empty, { recursive: true }));

/**
 * @param {number[]} values
 * @param {number} share
 */
const quantile = (values, share) => values.toSorted((left, right) => left - right)[Math.floor(values.length * share)];

/**
 * @param {Job} job
 * @param {number} count
 */
async function microseconds(job, count) {
  const start = performance.now();
  await job(count);
  return ((performance.now() - start) / count) * 1000;
}

/**
 * Prints a table row: the median times, and the median ratio with its 10th and 90th percentiles.
 * @param {string} title
 * @param {Job} ours
 * @param {string} peer
 * @param {Job} theirs
 * @param {number} count
 * @param {number} theirCount
 */
export async function compare(title, ours, peer, theirs, count, theirCount = count) {
  const rounds = [];
  for (let round = 0; round <= ROUNDS; round += 1) {
    rounds.push([await microseconds(ours, count), await microseconds(theirs, theirCount)]);
  }
  rounds.shift();
  const [own, other] = [0, 1].map((side) =>
    quantile(
      rounds.map((times) => times[side]),
      0.5,
    ).toFixed(2),
  );
  const ratios = rounds.map(([mine, peers]) => peers / mine);
  const [low, middle, high] = [0.1, 0.5, 0.9].map((share) => quantile(ratios, share).toFixed(1));
  console.log(`| ${title} | ${own} | ${peer} | ${other} | ${middle}x (${low} to ${high}) |`);
}
