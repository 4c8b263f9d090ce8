import { Refusal } from "../errors.js";
import {
  type Among,
  fullScore,
  type Match,
  matchWords,
  type Passage,
  passageReader,
  stateOf,
} from "../ledger/search/chunk-search.js";
import type { Database } from "../ledger/database.js";
import { searchTerms } from "../ledger/search/words.js";
import type { Hit, SearchOptions } from "../workspace/api.js";
import { fuse } from "./fusion.js";
import { nearest } from "./nearest.js";
import { snippets } from "./snippets.js";
import type { Workspace } from "../workspace/workspace.js";

const MAX_LIMIT = 1000;
/** More than the limit, since fusion reorders them and one chunk may have several rows. */
const CANDIDATES = 200;

export async function search(
  workspace: Workspace,
  text: string,
  { limit = 10, graph }: SearchOptions,
  signal: AbortSignal,
): Promise<Hit[]> {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT)
    throw new Refusal("usage", `The limit of a search must be a whole number from 1 to ${MAX_LIMIT}.`);
  signal.throwIfAborted();
  const terms = searchTerms(text);
  if (terms.length === 0) return [];

  const { db } = workspace.ledger;
  const expression = terms.join(" OR ");
  const count = Math.max(CANDIDATES, 4 * limit);
  const rank = async (among: Among) => {
    const byWords = matchWords(db, expression, among, count);
    const others = new Set(byWords.map(({ id }) => id));
    const byModel = await nearest(workspace, { text, among, count, others }, signal);
    return fuse(byWords, byModel.length > 0 ? fullScore(db, terms) : 0, byModel);
  };

  const all = await rank({ graph });
  let current = db.read(() => all.filter(({ id }) => stateOf(db, id, graph) === "current"));
  // Old versions may have crowded current chunks out of the candidates.
  if (current.length < limit && all.length >= count) current = await rank({ graph, onlyCurrent: true });

  const found = db.read(() => passages(db, [...current, ...all], graph, limit));
  const quoted = snippets(
    found.map(({ text }) => text),
    expression,
  );
  return found.map(({ name, file, chunk, score, text, ...place }, index) => {
    return { name, file, chunk, score, text, snippet: quoted[index]!, ...place };
  });
}

function passages(db: Database, ranked: Match[], graph: string | undefined, limit: number) {
  const read = passageReader(db, graph);
  const found = new Map<string, Passage & { score: number }>();
  for (const { id, score } of ranked) {
    const passage = read(id);
    if (passage && !found.has(passage.chunk))
      found.set(passage.chunk, { ...passage, score: Number(score.toPrecision(6)) });
    if (found.size === limit) break;
  }
  return [...found.values()];
}
