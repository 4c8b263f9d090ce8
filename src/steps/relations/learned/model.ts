// One logistic regression for each property and direction, over hashed features. All share one column of weights.
import { readWeights, type Weights } from "../../learned/weights.js";
import { HEADS } from "./pairs.js";

export const MODEL_FILE = "relations.bin";
export const SLOTS = 2 ** 22;

/** A feature's weights, one for each head, start at its hash. */
export const slotOf = (hash: number, head: number): number => ((hash ^ (hash >>> 15)) + head) & (SLOTS - 1);

/** Articles have a second set of weights, which is added to the first. Their habits then stay out of other text. */
export const articleHead = (head: number): number => head + HEADS;

let weights: Weights | undefined;

export function probability(hashes: readonly number[], head: number, isArticle: boolean): number {
  const { values, scale } = (weights ??= readWeights(MODEL_FILE));
  let sum = 0;
  for (const hash of hashes) {
    sum += values[slotOf(hash, head)] as number;
    if (isArticle) sum += values[slotOf(hash, articleHead(head))] as number;
  }
  return 1 / (1 + Math.exp(-sum * scale));
}
