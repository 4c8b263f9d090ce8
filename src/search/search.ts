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
import { type Ask, selector } from "../lookup/select.js";
import { idsAbout, rowsAbout } from "./about.js";
import { fuse } from "./fusion.js";
import { nearest } from "./nearest.js";
import { snippets } from "./snippets.js";
import type { Workspace } from "../workspace/workspace.js";

const MAX_LIMIT = 1000;
/** More than the limit, since fusion reorders them and one chunk may have several rows. */
const CANDIDATES = 200;

/** `ask` is used only to find the chunks about an entity. */
export async function search(
  workspace: Workspace,
  ask: Ask,
  text: string,
  { limit = 10, graph, entity }: SearchOptions,
  signal: AbortSignal,
): Promise<Hit[]> {
  if (!Number.isInteger(limit) || limit < 1 || limit > MAX_LIMIT)
    throw new Refusal("usage", `The limit of a search must be a whole number from 1 to ${MAX_LIMIT}.`);
  signal.throwIfAborted();
  const terms = searchTerms(text);
  const about =
    entity === undefined
      ? undefined
      : await (await import("../lookup/passages.js")).passagesAbout(selector(ask, graph, signal), entity);
  if (terms.length === 0 && !about) return [];

  const { db } = workspace.ledger;
  // With no words, a snippet shows where the entity is named. An empty phrase matches nothing.
  const expression = (terms.length > 0 ? terms : searchTerms(about!.names.join(" "))).join(" OR ") || '""';
  const currentOf = (rows: Match[]) =>
    db.read(() => rows.filter(({ id }) => stateOf(db, id, graph) === "current"));

  async function byText(): Promise<Match[]> {
    const ids = about && (await idsAbout(db, about, expression, graph));
    const count = Math.max(CANDIDATES, 4 * limit);
    const rank = async (among: Among) => {
      const byWords = matchWords(db, expression, among, count);
      const others = new Set(byWords.map(({ id }) => id));
      const byModel = await nearest(workspace, { text, among, count, others }, signal);
      return fuse(byWords, byModel.length > 0 ? fullScore(db, terms) : 0, byModel);
    };
    const all = await rank({ graph, ids });
    let current = currentOf(all);
    // Old versions may have crowded current chunks out of the candidates.
    if (current.length < limit && all.length >= count)
      current = await rank({ graph, ids, onlyCurrent: true });
    return [...current, ...all];
  }

  function byFacts(): Match[] {
    const all = rowsAbout(db, about!, graph);
    return [...currentOf(all), ...all];
  }

  const ranked = terms.length > 0 ? await byText() : byFacts();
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
