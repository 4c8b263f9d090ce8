// Words, whatever their case and accents. The patterns here mean the same to JavaScript and to SPARQL's REGEX, and
// contain no quote or backslash, so a query can have them as they are.
import { foldText } from "../../fold.js";

/** Latin, Greek and Cyrillic. Other scripts may have no spaces, so a word may start and end anywhere in them. */
export const LETTER = "\u0300-ԯ0-9A-Za-zÀ-ÖØ-öø-ʯḀ-ῼ";

/** For each plain letter, and for "ss", "ae", "oe" and "th", the letters that fold to it. */
const WRITTEN = Map.groupBy(
  String.fromCharCode(...Array(0x2000).keys()).match(new RegExp(`(?=\\p{L})[${LETTER}]`, "gu"))!,
  foldText,
);

export const spellingsOf = (letter: string) =>
  WRITTEN.get(letter)?.join("") ?? [...new Set(letter + letter.toUpperCase())].join("");

/** Matches the letters and digits of a folded text, with `between` after all but the last. */
export function lettersPattern(letters: string, between = ""): string {
  const one = (letter: string) => `[${spellingsOf(letter)}][\u0300-\u036f]*`;
  const parts = (letters.match(/ss|ae|oe|th|./gu) ?? []).map((part) => {
    const apart = [...part].map(one).join(between);
    return [...part].length > 1 ? `(?:${apart}|${one(part)})` : apart;
  });
  return parts.join(between);
}

/** Nearly every text has these. */
const COMMON =
  /^([a-z]|an|and|are|as|at|by|did|do|does|for|how|in|is|it|of|on|or|the|to|was|what|when|where|which|who)$/;

/** Folded. "AT&T" and "U.S." are one word each. */
export const allWordsOf = (text: string): string[] => [
  ...new Set(foldText(text).match(/\p{L}(?:\.\p{L}(?!\p{L}))+|[\p{L}\p{M}\p{N}]+(?:&[\p{L}\p{N}]+)*/gu)),
];

/** The words that matter. */
export function wordsOf(text: string): string[] {
  const words = allWordsOf(text);
  const rare = words.filter((word) => !COMMON.test(word));
  return (rare.length > 0 ? rare : words).slice(0, 12);
}

/** Engines limit the size of a pattern. */
const MAX_LETTERS = 40;

/** Matches a name that has this word, or a word that starts so. "US" and "U.S." find each other. */
export function wordPattern(word: string, extent: "whole" | "start"): string {
  const letters = [...word.replaceAll(".", "")];
  const parts = letters.slice(0, MAX_LETTERS).join("").split("&");
  const body = parts.map((part) => lettersPattern(part, letters.length <= 4 ? "[.]?" : "")).join(" ?& ?");
  const spaced = new RegExp(`[${LETTER}]`);
  const start = spaced.test(letters[0]!) ? `(^|[^${LETTER}])` : "";
  const ends = extent === "whole" && letters.length <= MAX_LETTERS && spaced.test(letters.at(-1)!);
  return start + body + (ends ? `($|[^${LETTER}])` : "");
}
