// Reads the search index.
import { fileIri } from "../rdf/iri.js";
import { readChunks, type StoredChunk } from "./chunks.js";
import type { Database } from "./database.js";

/** A row of the index. Two results may hold the same chunk, so one IRI may have several. */
export interface Match {
  id: number;
  score: number;
}

export interface Passage extends Pick<StoredChunk, "text" | "page" | "section"> {
  name: string;
  file: string;
  chunk: string;
}

/** A condition on a row `c` of chunks. It takes the parameter `graph`, which is null for any. */
export const IN_GRAPH = `(:graph IS NULL OR EXISTS (SELECT 1 FROM fragments f
  WHERE f.graph_id = (SELECT id FROM graphs WHERE iri = :graph) AND f.sha256 = c.sha256 AND f.result_id = c.result_id))`;

/** By BM25, best first. Equals are in the order of their IRIs, which does not depend on history. */
export function matchWords(
  db: Database,
  expression: string,
  graph: string | undefined,
  limit: number,
): Match[] {
  return db.all(
    `SELECT c.id, -bm25(chunk_words) AS score FROM chunk_words CROSS JOIN chunks c ON c.id = chunk_words.rowid
     WHERE chunk_words MATCH :expression AND ${IN_GRAPH} ORDER BY score DESC, c.sha256, c.name LIMIT :limit`,
    { expression, graph: graph ?? null, limit },
  );
}

/** The BM25 score of a chunk of average length that has each term once, by FTS5's formula. */
export function fullScore(db: Database, terms: string[]): number {
  const rows = db.value<number>("SELECT held FROM chunk_counts")!;
  return terms.reduce((sum, term) => {
    const having = db.value<number>("SELECT count(*) FROM chunk_words(?)", term)!;
    return sum + Math.max(1e-6, Math.log((rows - having + 0.5) / (having + 0.5)));
  }, 0);
}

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
    const key = db.value<string>(
      `SELECT key FROM objects o CROSS JOIN profiles p ON p.id = o.profile_id
       WHERE o.sha256 = :sha256 AND o.linked_to IS NULL AND (:graph IS NULL OR p.graph = :graph) ORDER BY iri LIMIT 1`,
      { sha256: row.sha256, graph: graph ?? null },
    );
    if (!chunk || key === undefined) return undefined;
    const { text, page, section } = chunk;
    const file = fileIri(row.sha256);
    return {
      ...{ name: key.slice(key.lastIndexOf("/") + 1), file, chunk: `${file}#${row.name}`, text },
      ...(page !== undefined && { page }),
      ...(section !== undefined && { section }),
    };
  };
}
