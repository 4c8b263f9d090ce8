// Turns a text into the words that are indexed. Removing a chunk means giving the index the same words again, so
// these rules are part of the ledger's format.

/** As the table chunk_words has it. Marks count as letters, or Indic words would fall apart at each vowel. */
export const TOKENIZER = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'";

/** Thai, Lao, Myanmar, Khmer, kana, Han and Hangul, where spaces do not set each word apart. */
const UNSPACED =
  /[\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0edf\u1000-\u103f\u1780-\u17d3\u3005\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\u{20000}-\u{323af}]+/gu;

/** Soft hyphens, variation selectors, and the vowel points of Hebrew and Arabic, which writers mostly omit. */
// eslint-disable-next-line no-misleading-character-class -- ranges of single code points
const UNWRITTEN = /[\u00ad\u05b0-\u05bd\u05c1\u05c2\u0640\u064b-\u0652\ufe00-\ufe0f]/g;

const WORD = /[\p{L}\p{N}\p{Co}][\p{L}\p{N}\p{Co}\p{M}]*|\p{M}+[\p{L}\p{M}]*/gu;
const NOT_ASCII = /[\u0080-\uffff]/;

/** Each word costs a scan of the chunks that contain it, and a pasted page is well described by its start. */
const MAX_TERMS = 128;

/** These words say nothing about the topic, and nearly every chunk would have to be ranked for them. */
const COMMON = new Set(
  `a an and are as at be been by did do does for from had has have how in is it its of on or s that the
   their there this to was were what when where which who whom whose why with`.split(/\s+/),
);

// NFKC alone would run a mark into its word: "Acme™" would be "AcmeTM".
const normal = (text: string) => text.replace(/[℠™]/g, " ").normalize("NFKC").replace(UNWRITTEN, "");

/** Each character with the next, and the last alone. So every character starts a word. */
const pairs = (run: string) => [...run].map((char, index, chars) => char + (chars[index + 1] ?? ""));

export function indexedWords(text: string): string {
  if (!NOT_ASCII.test(text)) return text;
  return normal(text).replace(UNSPACED, (run) => ` ${pairs(run).join(" ")} `);
}

/** An FTS5 query for each word of the text. Nothing in the text is syntax. */
export function searchTerms(text: string): string[] {
  const alone = new Set<string>();
  const spaced = normal(text).replace(UNSPACED, (run) => {
    const all = pairs(run);
    if (all.length === 1) alone.add(run);
    return ` ${all.slice(0, Math.max(1, all.length - 1)).join(" ")} `;
  });
  const words = [...new Set(spaced.match(WORD))];
  // In capitals it is a name, such as WHO or IT.
  const telling = words.filter((word) => !COMMON.has(word.toLowerCase()) || /^[A-Z]{2,}$/.test(word));
  const terms = (telling.length > 0 ? telling : words).slice(0, MAX_TERMS);
  return terms.map((term) => `"${term}"${alone.has(term) ? "*" : ""}`);
}
