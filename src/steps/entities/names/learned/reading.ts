// One reading of a group of candidates: their chances, and which of them are taken for names.
import type { Stretch } from "./candidates.js";
import { chancesOf } from "./chances.js";

/** The least chance of being a name of any class. */
const MIN_CHANCE = 0.3;

export interface Candidate extends Stretch {
  key: string;
  /** For each class, the logarithm of its odds. */
  scores: number[];

  chances: number[];
  /** Of all classes together. */
  chance: number;
}

export interface Group {
  candidates: Candidate[];
  /** In reading order. None overlaps another. */
  names: Candidate[];
}

export const sum = (numbers: number[]): number => numbers.reduce((total, one) => total + one, 0);

export function addTo(sums: number[], more: number[], times = 1): void {
  for (let at = 0; at < sums.length; at++) sums[at] = (sums[at] as number) + times * (more[at] as number);
}

/** Whether `one` takes some of the tokens of `other`, and leaves some. */
export const overlapsPartly = (one: Stretch, other: Stretch): boolean =>
  one.first <= other.last && other.first <= one.last && (other.first < one.first || one.last < other.last);

/** Sets the chances of the candidates from their scores, and gives those that are taken for names. */
export function read(candidates: Candidate[]): Candidate[] {
  const all = chancesOf(
    candidates,
    candidates.map(({ scores }) => scores),
  );
  candidates.forEach((candidate, index) => {
    candidate.chances = all[index] as number[];
    candidate.chance = sum(candidate.chances);
  });
  const likely = candidates.filter(({ chance }) => chance >= MIN_CHANCE);
  if (likely.length < 2) return likely;
  const names: Candidate[] = [];
  for (const one of likely.sort((a, b) => b.chance - a.chance))
    if (names.every(({ first, last }) => last < one.first || one.last < first)) names.push(one);
  return names.sort((a, b) => a.first - b.first);
}
