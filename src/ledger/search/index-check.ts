// Compares the search index with one made afresh from the fragments, in temporary tables.
import { hashText, resultsWithChunks } from "./chunk-index.js";
import { readChunks } from "./chunks.js";
import type { Database } from "../database.js";
import { indexedWords, TOKENIZER } from "./words.js";

const SET_UP = `
  CREATE VIRTUAL TABLE temp.fresh USING fts5 (words, content = '', tokenize = "${TOKENIZER}");
  CREATE VIRTUAL TABLE temp.fresh_terms USING fts5vocab (temp, fresh, row);
  CREATE VIRTUAL TABLE temp.kept_terms USING fts5vocab (main, chunk_words, row);`;

/** How the index differs from the chunks in the graph, as a phrase. */
export function indexDifference(db: Database): string | undefined {
  const { sqlite } = db;
  sqlite.exec("BEGIN");
  try {
    sqlite.exec(SET_UP);
    const insert = sqlite.prepare("INSERT INTO fresh (rowid, words) VALUES (?, ?)");
    let [matched, missing] = [0, 0];
    for (const result of resultsWithChunks(db)) {
      const rows = db.all<{ id: number; says: string }>(
        `SELECT id, concat_ws(' ', sha256, name, lower(hex(hash)), first_part, last_part) AS says
         FROM chunks WHERE result_id = ?`,
        result.resultId,
      );
      const ids = new Map(rows.map(({ id, says }) => [says, id]));
      for (const { name, text, firstPart, lastPart } of readChunks(db, result)) {
        const id = ids.get(
          [result.sha256, name, hashText(text).toString("hex"), firstPart, lastPart].join(" "),
        );
        if (id === undefined) missing++;
        else matched += insert.run(BigInt(id), indexedWords(text)).changes;
      }
    }
    const extra = db.value<number>("SELECT count(*) FROM chunks")! - matched;
    if (missing + extra > 0)
      return `it lacks ${missing} of the graph's chunks, and has ${extra} that the graph has not`;

    const exceeds = (one: string, other: string) =>
      sqlite.prepare(`SELECT * FROM ${one} EXCEPT SELECT * FROM ${other} LIMIT 1`).get() !== undefined;
    const differ = (one: string, other: string) => exceeds(one, other) || exceeds(other, one);
    const wrong = differ("fresh_docsize", "chunk_words_docsize") || differ("fresh_terms", "kept_terms");
    return wrong ? "its words are not those of the graph's chunks" : undefined;
  } finally {
    if (sqlite.inTransaction) sqlite.exec("ROLLBACK");
  }
}
