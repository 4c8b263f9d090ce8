// Word by word: a word counts as removed if it is not in the chunk that `deidentify` led to. Every gold label counts.
import { chunkAfter, measureParts, rowsThrough } from "./harness.js";

const WORD = /[\p{L}\p{M}\p{N}]+/gu;

/** The indexes of the words that the placeholders stand for. Throws if the rest is not the original text. */
export function removedWords(text, cleaned) {
  const wordsOf = (some) => some.normalize().match(WORD) ?? [];
  const words = wordsOf(text);
  const kept = cleaned.split(/\[[A-Z_]+\]/).map(wordsOf);
  const removed = new Set(words.keys());
  let at = 0;
  for (const [index, run] of kept.entries()) {
    if (index > 0) at = index === kept.length - 1 ? Math.max(at, words.length - run.length) : at + 1;
    while (index > 0 && at < words.length && !run.every((word, offset) => words[at + offset] === word)) at++;
    for (const word of run) {
      if (words[at] !== word)
        throw new Error(`cannot line up ${JSON.stringify(cleaned)} with ${JSON.stringify(text)}`);
      removed.delete(at++);
    }
  }
  return removed;
}

export async function scorePrivacy(records, params) {
  const rows = await rowsThrough(
    [{ id: "clean", type: "deidentify", after: ["text"], params }, chunkAfter("clean")],
    records.map(({ text }) => text),
    "?chunk doc:chunk_index ?index .",
  );
  return measureParts(
    records.map(({ template, text, entities }, index) => {
      const chunks = rows[index].sort((a, b) => a.index - b.index).map(({ content }) => content);
      if (chunks.length === 0) throw new Error(`no chunk came of ${JSON.stringify(text)}`);
      const right = [...text.matchAll(WORD)].flatMap((word, at) =>
        entities.some(({ start, end }) => start < word.index + word[0].length && word.index < end)
          ? [at]
          : [],
      );
      return { number: template, found: removedWords(text, chunks.join("\n")), right: new Set(right) };
    }),
  );
}
