// The search index holds a result's chunks for exactly as long as the result has a fragment in some graph.
import { createHash } from "node:crypto";
import { readChunks } from "./chunks.js";
import type { Database } from "./database.js";
import { indexedWords } from "./words.js";

export const hashText = (text: string): Buffer => createHash("sha256").update(text).digest();

/**
 * Takes the file of each result that gained or lost a fragment. Called once, at the end of a commit: FTS5 writes
 * a segment whenever another statement opens a savepoint, and one for each file would cost much more.
 */
export function updateIndex(db: Database, moved: ReadonlyMap<number, string>): void {
  const came: [number, string][] = [];
  for (const [resultId, sha256] of moved) {
    if (!db.value("SELECT has_chunks FROM results WHERE id = ?", resultId)) continue;
    const indexed = db.value("SELECT 1 FROM chunks WHERE result_id = ?", resultId);
    const held = db.value(
      "SELECT 1 FROM fragments WHERE graph_id IN (SELECT id FROM graphs) AND sha256 = ? AND result_id = ?",
      sha256,
      resultId,
    );
    if (held && !indexed) came.push([resultId, sha256]);
    else if (indexed && !held) remove(db, resultId, sha256);
  }
  for (const [resultId, sha256] of came) add(db, resultId, sha256);
}

/** Makes the index again from the fragments. Call it inside a transaction. */
export function rebuildIndex(db: Database): void {
  db.run("DELETE FROM chunks");
  db.run("INSERT INTO chunk_words (chunk_words) VALUES ('delete-all')");
  for (const { resultId, sha256 } of resultsWithChunks(db)) add(db, resultId, sha256);
}

export function resultsWithChunks(db: Database): { resultId: number; sha256: string }[] {
  return db.all(
    "SELECT DISTINCT result_id AS resultId, sha256 FROM fragments JOIN results ON results.id = result_id WHERE has_chunks",
  );
}

function add(db: Database, resultId: number, sha256: string): void {
  for (const { name, text, firstPart, lastPart } of readChunks(db, { resultId, sha256 })) {
    const row = [resultId, sha256, name, hashText(text), firstPart, lastPart];
    const { id } = db.run("INSERT INTO chunks VALUES (NULL, ?, ?, ?, ?, ?, ?)", ...row);
    db.run("INSERT INTO chunk_words (rowid, words) VALUES (?, ?)", BigInt(id), indexedWords(text));
  }
}

// FTS5's contentless_delete would need no text, but goes on counting deleted rows: scores would depend on history.
function remove(db: Database, resultId: number, sha256: string): void {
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
}
