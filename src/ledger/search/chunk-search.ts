// Reads the search index.
import { fileIri } from "../../rdf/iri.js";
import { nameOfKey } from "../../rdf/path.js";
import { readChunks, type StoredChunk } from "./chunks.js";
import type { Database } from "../database.js";
import type { ChunkState } from "../things/things.js";

/** A row of the index. Two results may have the same chunk, so one IRI may have several rows. */
export interface Match {
  id: number;
  score: number;
}

export interface Passage extends Pick<StoredChunk, "text" | "page" | "section"> {
  name: string;
  file: string;
  chunk: string;
  state: ChunkState;
}

/** Which chunks a search looks at. */
export interface Among {
  graph?: string;
  onlyCurrent?: boolean;
  /** Only these rows. */
  ids?: number[];
}

/** The state that an object `o` gives its chunks. A stall is a newer version that failed. */
export const OBJECT_STATE = `CASE
    WHEN o.replaced_by IS NOT NULL OR o.surfaced THEN 'replaced' WHEN o.state = 'gone' THEN 'gone'
    WHEN EXISTS (SELECT 1 FROM stalls s WHERE s.source_id = o.source_id AND s.key = o.key AND s.version != o.version)
    THEN 'replaced' ELSE 'current' END`;

/** For a row `c` of chunks, the state that each object which publishes it gives it. */
const STATES = `SELECT ${OBJECT_STATE} AS state
  FROM links l CROSS JOIN objects o ON o.id = l.object_id CROSS JOIN profiles p ON p.id = o.profile_id
  WHERE l.result_id = c.result_id AND l.published AND (:graph IS NULL OR p.graph = :graph)`;

const hasState = (state: ChunkState) => `EXISTS (SELECT 1 FROM (${STATES}) WHERE state = '${state}')`;

/** A condition on a row `c` of chunks. It takes the parameters of `amongParams`. */
export const AMONG = `(:graph IS NULL OR EXISTS (SELECT 1 FROM fragments f
  WHERE f.graph_id = (SELECT id FROM graphs WHERE iri = :graph) AND f.sha256 = c.sha256 AND f.result_id = c.result_id))
  AND (NOT :onlyCurrent OR ${hasState("current")})
  AND (:ids IS NULL OR c.id IN (SELECT value FROM json_each(:ids)))`;

export const amongParams = ({ graph, onlyCurrent, ids }: Among): object => ({
  graph: graph ?? null,
  onlyCurrent: onlyCurrent ? 1 : 0,
  ids: ids ? JSON.stringify(ids) : null,
});

/** The best of the states that a row gets from the objects that publish it. Undefined if it has left the index. */
export function stateOf(db: Database, id: number, graph: string | undefined): ChunkState | undefined {
  return db.value(
    `SELECT CASE WHEN ${hasState("current")} THEN 'current' WHEN ${hasState("replaced")} THEN 'replaced' ELSE 'gone' END
     FROM chunks c WHERE c.id = :id`,
    { id, graph: graph ?? null },
  );
}

/** By BM25, best first. Ties are in the order of their IRIs, which does not depend on history. */
export function matchWords(db: Database, expression: string, among: Among, limit: number): Match[] {
  if (among.graph === undefined && !among.onlyCurrent && !among.ids) {
    // Only the best are looked up, which halves the time. Twice as many show whether all that tie with the last are there.
    const best = db.all<Match>(
      `SELECT c.id, score FROM (
         SELECT rowid AS id, -bm25(chunk_words) AS score FROM chunk_words(?) ORDER BY score DESC LIMIT ?) best
       CROSS JOIN chunks c ON c.id = best.id ORDER BY score DESC, c.sha256, c.name`,
      expression,
      2 * limit,
    );
    if (best.length < 2 * limit || best.at(-1)!.score < best[limit - 1]!.score) return best.slice(0, limit);
  }
  return db.all(
    `SELECT c.id, -bm25(chunk_words) AS score FROM chunk_words CROSS JOIN chunks c ON c.id = chunk_words.rowid
     WHERE chunk_words MATCH :expression AND ${AMONG} ORDER BY score DESC, c.sha256, c.name LIMIT :limit`,
    { expression, limit, ...amongParams(among) },
  );
}

/** The rows of these chunks, in the same order. An IRI that the index does not have gives none. */
export function rowsOfChunks(
  db: Database,
  iris: string[],
  graph: string | undefined,
): { id: number; chunk: string }[] {
  const ids = new Map(iris.map((iri) => [iri, [] as number[]]));
  for (const sha256 of new Set(iris.flatMap((iri) => /^urn:sha256:(\w{64})#/.exec(iri)?.[1] ?? []))) {
    const rows = db.all<{ id: number; name: string }>(
      `SELECT DISTINCT c.id, c.name FROM fragments f CROSS JOIN chunks c ON c.result_id = f.result_id
       WHERE f.graph_id IN (SELECT id FROM graphs WHERE :graph IS NULL OR iri = :graph) AND f.sha256 = :sha256`,
      { sha256, graph: graph ?? null },
    );
    for (const { id, name } of rows) ids.get(`${fileIri(sha256)}#${name}`)?.push(id);
  }
  return [...ids].flatMap(([chunk, own]) => own.map((id) => ({ id, chunk })));
}

export function chunkIris(db: Database, ids: number[]): string[] {
  return db
    .all<{ sha256: string; name: string }>(
      "SELECT sha256, name FROM chunks WHERE id IN (SELECT value FROM json_each(?))",
      JSON.stringify(ids),
    )
    .map(({ sha256, name }) => `${fileIri(sha256)}#${name}`);
}

/** The BM25 score of a chunk of average length that has each term once, by FTS5's formula. */
export function fullScore(db: Database, terms: string[]): number {
  const rows = db.value<number>("SELECT held FROM chunk_counts")!;
  return terms.reduce((sum, term) => {
    const having = db.value<number>("SELECT count(*) FROM chunk_words(?)", term)!;
    return sum + Math.max(1e-6, Math.log((rows - having + 0.5) / (having + 0.5)));
  }, 0);
}

const OBJECT_KEY = `SELECT key FROM objects o CROSS JOIN profiles p ON p.id = o.profile_id
  WHERE o.sha256 = :sha256 AND o.linked_to IS NULL AND (:graph IS NULL OR p.graph = :graph) ORDER BY iri LIMIT 1`;
const MEMBER_KEY = `SELECT suffix FROM members m CROSS JOIN objects o ON o.id = m.object_id
  CROSS JOIN profiles p ON p.id = o.profile_id
  WHERE m.sha256 = :sha256 AND (:graph IS NULL OR p.graph = :graph) ORDER BY m.iri, suffix LIMIT 1`;

interface Row {
  resultId: number;
  sha256: string;
  name: string;
  firstPart: number;
  lastPart: number;
}

/** Gives the chunk of a row, unless that has left the index. Use it within one `db.read`. */
export function passageReader(db: Database, graph: string | undefined): (id: number) => Passage | undefined {
  let last: { parts: string; chunks: StoredChunk[] } | undefined;
  return (id) => {
    const row = db.get<Row>(
      "SELECT result_id AS resultId, sha256, name, first_part AS firstPart, last_part AS lastPart FROM chunks WHERE id = ?",
      id,
    );
    if (!row) return undefined;
    const parts = `${row.firstPart} ${row.lastPart}`;
    if (last?.parts !== parts) last = { parts, chunks: readChunks(db, row, row) };
    const chunk = last.chunks.find(({ name }) => name === row.name);
    const keyIn = (sql: string) => db.value<string>(sql, { sha256: row.sha256, graph: graph ?? null });
    const key = keyIn(OBJECT_KEY) ?? keyIn(MEMBER_KEY);
    if (!chunk || key === undefined) return undefined;
    const { text, page, section } = chunk;
    const file = fileIri(row.sha256);
    return {
      ...{ name: nameOfKey(key), file, chunk: `${file}#${row.name}`, text },
      state: stateOf(db, id, graph)!,
      ...(page !== undefined && { page }),
      ...(section !== undefined && { section }),
    };
  };
}
