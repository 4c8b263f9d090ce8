// A semi-Markov random field (Sarawagi and Cohen, 2004). A reading of the text is a choice of candidates that do not
// overlap, each with a class; its odds are the product of theirs.
import type { Stretch } from "./candidates.js";

const logSum = (a: number, b: number) =>
  a === -Infinity ? b : Math.max(a, b) + Math.log1p(Math.exp(-Math.abs(a - b)));

/**
 * For each candidate of a group and each class, the share of the readings that have it. `scores` are logarithms of
 * odds. Training passes `mayBeOutside` to count only readings in which certain tokens are in names.
 */
export function chancesOf(
  group: readonly Stretch[],
  scores: readonly number[][],
  mayBeOutside: (token: number) => boolean = () => true,
): number[][] {
  const from = group[0]?.first ?? 0;
  const size = group.reduce((most, { last }) => Math.max(most, last), from) + 1 - from;
  const totals = scores.map((row) => row.reduce(logSum, -Infinity));
  const forward = new Array<number>(size + 1).fill(-Infinity);
  const backward = [...forward];
  const offer = (sums: number[], to: number, origin: number, score: number) => {
    sums[to] = logSum(sums[to] as number, (sums[origin] as number) + score);
  };

  forward[0] = backward[size] = 0;
  for (let at = 0, index = 0; at < size; at++) {
    if (mayBeOutside(from + at)) offer(forward, at + 1, at, 0);
    for (; group[index]?.first === from + at; index++)
      offer(forward, (group[index] as Stretch).last + 1 - from, at, totals[index] as number);
  }
  for (let at = size - 1, index = group.length - 1; at >= 0; at--) {
    if (mayBeOutside(from + at)) offer(backward, at, at + 1, 0);
    for (; group[index]?.first === from + at; index--)
      offer(backward, at, (group[index] as Stretch).last + 1 - from, totals[index] as number);
  }
  return group.map(({ first, last }, index) => {
    const rest =
      (forward[first - from] as number) + (backward[last + 1 - from] as number) - (forward[size] as number);
    return (scores[index] as number[]).map((score) => Math.exp(score + rest));
  });
}
