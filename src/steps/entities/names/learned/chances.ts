// A semi-Markov random field (Sarawagi and Cohen, 2004). A reading of the text is a choice of candidates that do not
// overlap, each with a class; its odds are the product of theirs.
import type { Stretch } from "./candidates.js";

/** Keeps the product of a group's odds within a double. */
const MAX_SCORE = 17;

/**
 * For each candidate of a group and each class, the share of the readings that have it. `scores` are logarithms of
 * odds. Training passes `mayBeOutside` to count only readings in which certain tokens are in names.
 */
export function chancesOf(
  group: readonly Stretch[],
  scores: readonly number[][],
  mayBeOutside?: (token: number) => boolean,
): number[][] {
  const from = group[0]?.first ?? 0;
  const size = group.reduce((most, { last }) => Math.max(most, last), from) + 1 - from;
  const odds = scores.map((row) => row.map((score) => Math.exp(Math.min(score, MAX_SCORE))));
  const totals = odds.map((row) => row.reduce((sum, one) => sum + one, 0));
  // The odds of all readings of the tokens before each place, and of those after it.
  const forward = [1];
  const backward = [0];
  for (let at = 0; at < size; at++) {
    forward.push(0);
    backward.push(Number(at === size - 1));
  }

  for (let at = 0, index = 0; at < size; at++) {
    if (!mayBeOutside || mayBeOutside(from + at)) extend(forward, at, at + 1, 1);
    for (; index < group.length && group[index]?.first === from + at; index++)
      extend(forward, at, (group[index] as Stretch).last + 1 - from, totals[index] as number);
  }
  for (let at = size - 1, index = group.length - 1; at >= 0; at--) {
    if (!mayBeOutside || mayBeOutside(from + at)) extend(backward, at + 1, at, 1);
    for (; index >= 0 && group[index]?.first === from + at; index--)
      extend(backward, (group[index] as Stretch).last + 1 - from, at, totals[index] as number);
  }
  return group.map(({ first, last }, index) => {
    const rest =
      ((forward[first - from] as number) * (backward[last + 1 - from] as number)) / (forward[size] as number);
    return (odds[index] as number[]).map((one) => one * rest);
  });
}

function extend(sums: number[], from: number, to: number, odds: number): void {
  sums[to] = (sums[to] as number) + (sums[from] as number) * odds;
}
