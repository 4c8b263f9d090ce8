import { Refusal } from "../errors.js";
import { fullScore, type Match, matchWords, type Passage, passageReader } from "../ledger/chunk-search.js";
import type { Database } from "../ledger/database.js";
import { searchTerms } from "../ledger/words.js";
import type { Hit, SearchOptions } from "./api.js";
import { fuse } from "./fusion.js";
import { nearest } from "./nearest.js";
import { snippets } from "./snippets.js";
import type { Workspace } from "./workspace.js";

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
  const byWords = matchWords(db, expression, graph, count);
  const others = new Set(byWords.map(({ id }) => id));
  const byModel = await nearest(workspace, { text, graph, count, others }, signal);
  const ranked = fuse(byWords, byModel.length > 0 ? fullScore(db, terms) : 0, byModel);

  const found = db.read(() => passages(db, ranked, graph, limit));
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
