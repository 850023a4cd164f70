// Times sides in interleaved rounds, and checks what each of them got.
import assert from "node:assert/strict";

// V8 takes thousands of calls to bring a peer up to speed.
const COMPARISON = { warm: 1.5, round: 0.04, rounds: 31, patience: 8 };
const LEAST_ROUNDS = 3;
const filter = new RegExp(process.env.ROWS ?? "");

/** `ROWS` is a regular expression that picks rows by their titles. */
export const isWanted = (title) => filter.test(title);

export const quantile = (values, share) =>
  values.toSorted((left, right) => left - right)[Math.floor(values.length * share)];

const round = (number, digits) => number.toLocaleString("en", { maximumSignificantDigits: digits });
export const times = (ratio) => `${round(ratio, ratio < 100 ? 2 : 3)}x`;

export function duration(seconds) {
  const [unit, scale] = seconds < 1e-3 ? ["µs", 1e6] : seconds < 1 ? ["ms", 1e3] : ["s", 1];
  return `${round(seconds * scale, 3)} ${unit}`;
}

export const print = (...cells) => console.log(`| ${cells.join(" | ")} |`);

export function heading(...cells) {
  console.log();
  print(...cells);
  console.log(`|${"---|".repeat(cells.length)}`);
}

/** Runs a side for `warm` seconds, and gives how many runs then fill a round. */
async function calibrate(side, { warm, round: length }) {
  const deadline = performance.now() + warm * 1000;
  for (let count = side.step; ;) {
    const [seconds] = await side.run(count);
    if (seconds < length * 0.7) count *= 2;
    else if (performance.now() > deadline) return count;
  }
}

/** For each side, the seconds of one run in each round. All must give the same gist: `expect`, or a side's own. */
export async function interleave(sides, expect, { rounds, patience, ...pace }) {
  const [counts, all] = [[], sides.map(() => [])];
  await Promise.all(sides.map((side) => pace.warm > 0 && calibrate(side, pace)));
  for (const side of sides) counts.push(await calibrate(side, { ...pace, warm: 0 }));
  const deadline = performance.now() + patience * 1000;
  for (let done = 0; done < LEAST_ROUNDS || (done < rounds && performance.now() < deadline); done += 1) {
    for (const [index, side] of sides.entries()) {
      const [seconds, gist] = await side.run(counts[index]);
      assert.deepEqual(gist, "expect" in side ? (side.expect ??= gist) : (expect ??= gist));
      all[index].push(seconds / counts[index]);
    }
  }
  return all;
}

/** Two cells: the median ratio of the rounds with its 10th and 90th percentiles, and the aim. */
export function ratio(own, other, aim) {
  const ratios = own.map((cost, index) => other[index] / cost);
  const [low, middle, high] = [0.1, 0.5, 0.9].map((share) => quantile(ratios, share));
  const spread = `${times(middle)} (${round(low, 2)} to ${round(high, 2)})`;
  return [spread, aim ? `${aim}x${middle < aim ? ", **missed**" : ""}` : ""];
}

/** Prints a row for one job on two sides. */
export async function compare(title, [ours, peer, theirs], aim, expect) {
  if (!isWanted(`${title} ${peer}`)) return;
  const sides = [ours(), theirs()];
  const [own, other] = await interleave(sides, expect, COMPARISON);
  await Promise.all(sides.map((side) => side.close()));
  print(title, duration(quantile(own, 0.5)), peer, duration(quantile(other, 0.5)), ...ratio(own, other, aim));
}
