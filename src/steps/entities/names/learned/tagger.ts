// Finds names in English text with the model of models/names.bin. It reads a file twice: what the first reading shows
// of a name counts wherever the name stands.
import { readWeights, scoresOf, type Weights } from "../../../learned/weights.js";
import type { Name } from "../../span.js";
import { candidatesOf, type Stretch } from "./candidates.js";
import { chancesOf } from "./chances.js";
import { FileEvidence, type Reading } from "./evidence.js";
import { CLASSES, eachRole, keyOf, spellingFeatures, stretchFeatures } from "./features.js";
import { type Spelling, type Token, tokensOf } from "./tokens.js";

/** The least chance of being a name, and of its class, at which a candidate is kept. */
const MIN_CHANCE = 0.4;
const MIN_CLASS_CHANCE = 0.5;
/** The cost of running on over a line's end that may have been meant. */
const LOOSE_COST = 2.5;
/** A candidate with no score above this is dropped at once, which bounds the memory of a long file. */
const MIN_SCORE = -7;

export type Tagger = (texts: readonly string[]) => Name[][];

interface Group {
  stretches: Stretch[];
  scores: number[][];
  readings: Reading[];
}

const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

/** The likeliest candidates that do not overlap, in reading order. */
function read(tokens: Token[], stretches: Stretch[], scores: number[][]): Reading[] {
  const likely = chancesOf(stretches, scores)
    .map((chances, index) => ({ ...(stretches[index] as Stretch), chances, chance: sum(chances) }))
    .filter(({ chance }) => chance >= MIN_CHANCE);
  // With chances this high, only neighbours can overlap.
  return likely
    .filter((one, index) => {
      const [before, after] = [likely[index - 1], likely[index + 1]];
      if (before && before.last >= one.first && before.chance >= one.chance) return false;
      return !(after && after.first <= one.last && after.chance > one.chance);
    })
    .map((one) => ({ ...one, key: keyOf(tokens, one) }));
}

export function taggerOf(weights: Weights): Tagger {
  const sums = new WeakMap<Spelling, number[][]>();

  function score(tokens: Token[], stretch: Stretch): number[] {
    const scores = scoresOf(weights, stretchFeatures(tokens, stretch));
    eachRole(tokens, stretch, (spelling, role) => {
      let roles = sums.get(spelling);
      if (!roles) sums.set(spelling, (roles = []));
      const part = (roles[role] ??= scoresOf(weights, spellingFeatures(spelling, role)));
      for (let column = 0; column < part.length; column++)
        scores[column] = (scores[column] as number) + (part[column] as number);
    });
    for (let index = stretch.first + 1; index <= stretch.last; index++)
      if (tokens[index]?.loose) return scores.map((one) => one - LOOSE_COST);
    return scores;
  }

  function groupsOf(tokens: Token[]): Group[] {
    return Array.from(candidatesOf(tokens), (candidates) => {
      const group: Group = { stretches: [], scores: [], readings: [] };
      for (const stretch of candidates) {
        const scores = score(tokens, stretch);
        if (Math.max(...scores) < MIN_SCORE) continue;
        group.stretches.push(stretch);
        group.scores.push(scores);
      }
      group.readings = read(tokens, group.stretches, group.scores);
      return group;
    }).filter(({ stretches }) => stretches.length > 0);
  }

  return (texts) => {
    const passages = texts.map(tokensOf).map((tokens) => ({ tokens, groups: groupsOf(tokens) }));
    const evidence = new FileEvidence(
      passages.map(({ tokens, groups }) => ({
        tokens,
        readings: groups.flatMap(({ readings }) => readings),
      })),
    );
    const readings = passages.map(({ tokens, groups }) =>
      groups.flatMap(({ stretches, scores, readings: before }) => {
        // "Lee" is a name, but that is no reason to cut "Ann Lee" in two. In capitals the first reading is less sure.
        const cuts = ({ first, last }: Stretch) =>
          before.some(
            (one) =>
              ((one.first < first && first <= one.last) || (one.first <= last && last < one.last)) &&
              (tokens[first]?.line !== "upper" || one.chance > 0.9 || evidence.has(one.key)),
          );
        const revised = stretches.map((stretch, index) =>
          cuts(stretch)
            ? (scores[index] as number[])
            : evidence.revise(tokens, stretch, scores[index] as number[]),
        );
        return read(tokens, stretches, revised);
      }),
    );

    // One class for a name within a file.
    const votes = new Map<string, number[]>();
    for (const { key, chances } of readings.flat())
      votes.set(
        key,
        chances.map((chance, column) => chance + (votes.get(key)?.[column] ?? 0)),
      );

    return passages.map(({ tokens }, index) =>
      (readings[index] as Reading[]).map(({ first, last, key, chance }) => {
        const span = { start: (tokens[first] as Token).start, end: (tokens[last] as Token).end };
        const shares = votes.get(key) as number[];
        const best = Math.max(...shares.slice(0, -1));
        const [kind, confidence] = [CLASSES[shares.indexOf(best)], (chance * best) / sum(shares)];
        if (kind === "Other" || confidence < MIN_CLASS_CHANCE) return span;
        return { ...span, kind, confidence: Math.min(0.999, Math.round(confidence * 1000) / 1000) };
      }),
    );
  };
}

let shipped: Tagger | undefined;

/** The names in each of one file's texts. */
export const namesByTagger: Tagger = (texts) => (shipped ??= taggerOf(readWeights("names.bin")))(texts);
