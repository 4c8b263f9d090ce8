// Narrows a search to the chunks about one entity. The store says which they are, and the index ranks them.
import type { Database } from "../ledger/database.js";
import { chunkIris, type Match, matchWords, rowsOfChunks } from "../ledger/search/chunk-search.js";
import type { Passages } from "../lookup/passages.js";

/** For an entity with too many chunks to list: how many of the best matches the store is asked about. */
const MAX_CANDIDATES = 5000;

/** The rows of the index that are about the entity. Those that state most facts of it come first. */
export function rowsAbout(db: Database, { chunks }: Passages, graph: string | undefined): Match[] {
  const [most = 0] = chunks.values();
  return db
    .read(() => rowsOfChunks(db, [...chunks.keys()], graph))
    .map(({ id, chunk }) => ({ id, score: (1 + chunks.get(chunk)!) / (1 + most) }));
}

/** The ids of the rows that a search for these words should look at. */
export async function idsAbout(
  db: Database,
  passages: Passages,
  expression: string,
  graph: string | undefined,
): Promise<number[]> {
  const listed = rowsAbout(db, passages, graph);
  if (!passages.among) return listed.map(({ id }) => id);
  const candidates = matchWords(db, expression, { graph }, MAX_CANDIDATES).map(({ id }) => id);
  const more = await passages.among(chunkIris(db, candidates));
  return [...listed, ...db.read(() => rowsOfChunks(db, more, graph))].map(({ id }) => id);
}
