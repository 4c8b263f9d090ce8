// When two spellings are one name. SPARQL cannot strip accents, so a pattern finds candidates and `nameKey` decides.
import { foldName, foldText } from "../fold.js";

/** The same for spellings that differ only in case, accents, spacing, or the dots of "Inc.". */
export const nameKey = (name: string): string => foldText(foldName(name)).replace(/\s/g, "");

/** Latin, Greek and Cyrillic; punctuation and letter-like signs; ligatures; full-width and half-width forms. */
const BLOCKS = [
  [0x21, 0x52f],
  [0x1e00, 0x217f],
  [0xfb00, 0xfb06],
  [0xff01, 0xff9d],
] as const;

/** By key, the characters that have it. */
const WRITTEN = new Map<string, string>();
for (const [first, last] of BLOCKS) {
  for (let code = first; code <= last; code++) {
    const char = String.fromCodePoint(code);
    const key = nameKey(char);
    if (key) WRITTEN.set(key, (WRITTEN.get(key) ?? "") + char);
  }
}

/** What `nameKey` may drop. */
const DROPPED = "[\\s.,\u00a0\u00ad\u0300-\u036f\u2000-\u200b\u202f\u2060\u3000\ufeff]*";
const WORD_BREAK = "[\\s.,()/'\\-]";
/** Engines limit the size of a pattern, and this much of a name leaves few candidates. */
const MAX_CHARS = 60;
const LONGEST_LIGATURE = 3;

/** A regular expression for SPARQL. It matches each spelling with this key, as the whole text or as some of its words. */
export function spellingPattern(key: string, extent: "whole" | "words"): string {
  const chars = [...key];
  // One character may stand for several of the key, as ß does. It takes the first one's place.
  let optionalUntil = 0;
  const classes = chars.slice(0, MAX_CHARS).map((char, at) => {
    const optional = at < optionalUntil;
    let written = char + char.toUpperCase();
    for (let length = 1; length <= LONGEST_LIGATURE && at + length <= chars.length; length++) {
      const more = WRITTEN.get(chars.slice(at, at + length).join(""));
      if (!more) continue;
      written += more;
      optionalUntil = Math.max(optionalUntil, at + length);
    }
    return `[${[...new Set(written)].join("").replace(/[\\[\]^-]/g, "\\$&")}]${optional ? "?" : ""}`;
  });
  const [start, end] = extent === "whole" ? ["^", "$"] : [`(^|${WORD_BREAK})`, `($|${WORD_BREAK})`];
  return [start, ...classes, chars.length > MAX_CHARS ? "" : end].join(DROPPED);
}
