// The search index has a result's chunks for exactly as long as the result has a fragment in some graph.
import { hash } from "node:crypto";
import { readChunks } from "./chunks.js";
import type { Database } from "../database.js";
import { indexedWords } from "./words.js";

const MERGE_SHARE = 0.2;

export const hashText = (text: string): Buffer => hash("sha256", text, "buffer");

/**
 * Takes the file of each result that gained or lost a fragment. Called once, at the end of a commit: FTS5 writes
 * a segment whenever another statement opens a savepoint, and one for each file would cost much more.
 */
export function updateIndex(db: Database, moved: ReadonlyMap<number, string>): void {
  const came: [number, string][] = [];
  let [added, removed] = [0, 0];
  for (const [resultId, sha256] of moved) {
    if (!db.value("SELECT has_chunks FROM results WHERE id = ?", resultId)) continue;
    const indexed = db.value("SELECT 1 FROM chunks WHERE result_id = ?", resultId);
    const inGraph = db.value("SELECT 1 FROM links WHERE result_id = ? AND published", resultId);
    if (inGraph && !indexed) came.push([resultId, sha256]);
    else if (indexed && !inGraph) removed += remove(db, resultId, sha256);
  }
  for (const [resultId, sha256] of came) added += add(db, resultId, sha256);
  if (added + removed === 0) return;
  db.run("UPDATE chunk_counts SET held = held + ?, removed = removed + ?", added - removed, removed);
  if (db.value("SELECT removed > held * ? FROM chunk_counts", MERGE_SHARE)) mergeIndex(db);
}

/**
 * In FTS5, a removal only adds delete markers, which repeat the words. A merge drops the words and the markers, but
 * rewrites the whole index. Call it inside a transaction.
 */
export function mergeIndex(db: Database): void {
  db.run("UPDATE chunk_counts SET removed = 0");
  db.run("INSERT INTO chunk_words (chunk_words) VALUES ('optimize')");
}

/** Makes the index again from the fragments. Call it inside a transaction. */
export function rebuildIndex(db: Database): void {
  db.run("DELETE FROM chunks");
  db.run("INSERT INTO chunk_words (chunk_words) VALUES ('delete-all')");
  for (const { resultId, sha256 } of resultsWithChunks(db)) add(db, resultId, sha256);
  db.run("UPDATE chunk_counts SET held = (SELECT count(*) FROM chunks), removed = 0");
}

export function resultsWithChunks(db: Database): { resultId: number; sha256: string }[] {
  return db.all(
    "SELECT DISTINCT result_id AS resultId, sha256 FROM fragments JOIN results ON results.id = result_id WHERE has_chunks",
  );
}

function add(db: Database, resultId: number, sha256: string): number {
  const chunks = readChunks(db, { resultId, sha256 });
  for (const { name, text, firstPart, lastPart } of chunks) {
    const row = [resultId, sha256, name, hashText(text), firstPart, lastPart];
    const { id } = db.run("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?)", ...row);
    db.run("INSERT INTO chunk_words (rowid, words) VALUES (?, ?)", BigInt(id), indexedWords(text));
  }
  return chunks.length;
}

// FTS5's contentless_delete would need no text, but goes on counting deleted rows: scores would depend on history.
function remove(db: Database, resultId: number, sha256: string): number {
  const texts = new Map(readChunks(db, { resultId, sha256 }).map(({ name, text }) => [name, text]));
  const rows = db.all<{ id: number; name: string }>(
    "SELECT id, name FROM chunks WHERE result_id = ? ORDER BY id",
    resultId,
  );
  for (const { id, name } of rows) {
    db.run(
      "INSERT INTO chunk_words (chunk_words, rowid, words) VALUES ('delete', ?, ?)",
      BigInt(id),
      indexedWords(texts.get(name) ?? ""),
    );
    db.run("DELETE FROM chunks WHERE id = ?", id);
  }
  return rows.length;
}
