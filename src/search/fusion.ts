import type { Match } from "../ledger/search/chunk-search.js";

const WORDS_WEIGHT = 0.6;

/**
 * A weighted mean of how well the words match and how near the vectors are. Unlike a fusion of ranks, it lets a
 * clear winner of either kind stay ahead. `fullScore` is what a chunk with every word would get: against it, a
 * chunk that shares one stray word with the search counts for little, even if it is the only one.
 */
export function fuse(byWords: Match[], fullScore: number, byModel: Map<number, number>[]): Match[] {
  const best = byWords[0]?.score ?? 1;
  const words = new Map(byWords.map(({ id, score }) => [id, score]));
  const ids = new Set([...words.keys(), ...byModel.flatMap((near) => [...near.keys()])]);
  return Array.from(ids, (id) => {
    const own = words.get(id) ?? 0;
    const near = byModel.flatMap((model) => model.get(id) ?? []);
    // A chunk is not penalised for having no vector.
    if (near.length === 0) return { id, score: own / best };
    const share = own / Math.max(best, fullScore);
    return { id, score: WORDS_WEIGHT * share + (1 - WORDS_WEIGHT) * Math.max(...near) };
  })
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
}
