import Sqlite from "better-sqlite3";
import { indexedWords, TOKENIZER } from "../ledger/search/words.js";
import { split } from "../steps/chunk/split.js";

const MAX_CHARS = 240;
const OVERLAP_CHARS = 60;

/**
 * For each text, the piece that matches best, or else its start. The ledger's index keeps no text to quote
 * from, so the pieces are ranked in a small index of the same kind.
 */
export function snippets(texts: string[], expression: string): string[] {
  const pieces = texts.flatMap((text, owner) => {
    const own = [...split(text.replace(/\s+/g, " "), MAX_CHARS, OVERLAP_CHARS)];
    return own.map(({ text: piece }, index) => {
      const shown = `${index > 0 ? "… " : ""}${piece}${index < own.length - 1 ? " …" : ""}`;
      return { owner, shown };
    });
  });
  const sqlite = new Sqlite(":memory:");
  try {
    sqlite.exec(
      `CREATE VIRTUAL TABLE pieces USING fts5 (words, content = '', tokenize = "${TOKENIZER}"); BEGIN`,
    );
    const insert = sqlite.prepare("INSERT INTO pieces (rowid, words) VALUES (?, ?)");
    pieces.forEach(({ shown }, index) => insert.run(BigInt(index), indexedWords(shown)));
    const ranked = sqlite.prepare("SELECT rowid FROM pieces(?) ORDER BY bm25(pieces), rowid").pluck();
    const best = new Map<number, string>();
    for (const index of [...(ranked.all(expression) as number[]), ...pieces.keys()]) {
      const { owner, shown } = pieces[index]!;
      if (!best.has(owner)) best.set(owner, shown);
    }
    return texts.map((_, owner) => best.get(owner) ?? "");
  } finally {
    sqlite.close();
  }
}
