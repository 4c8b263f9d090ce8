// People's names that the name finders cannot see, since they lack capitals or any sentence around them.
import { wordSet } from "../entities/names/cues.js";
import { isEnglish, isGivenName, isSurname } from "../entities/names/lexicon.js";
import { type Span, spanOf } from "../entities/span.js";

/** The name in a field such as an author, or `"Name" <address>`. */
export const nameInField = (field: string): string =>
  field.replace(/<[^<>]*>|\[[^[\]]*\]|(?<!\S)\S+@\S+/g, "").replace(/^[\s"']+|(?<![\s"'])[\s"']+$/g, "");

const STATED = /\b(?:name(?: is|:)|named (?:him|her)|(?:mr|mrs|ms|dr)\.?) $/i;
const ENDINGS = wordSet("cv pdf doc docx xls xlsx csv txt jpg png");

/** As in a chat, or in a file's name: a given name that is no English word, and the surname after it. */
export function findUncasedNames(text: string): Span[] {
  const words = Array.from(text.matchAll(/\p{L}[\p{L}\p{M}]*/gu), (match) => ({
    ...spanOf(match),
    key: match[0].toLowerCase(),
    lower: match[0] === match[0].toLowerCase(),
  }));
  const isName = (key: string) => isSurname(key) || (key.length > 2 && !isEnglish(key) && !ENDINGS.has(key));

  return words.flatMap(({ start, end, key, lower }, index) => {
    const next = words[index + 1];
    const gap = next ? text.slice(end, next.start) : "";
    const whole = next && /^[ _-]$/.test(gap) && isName(next.key);
    const stated =
      (isName(key) || isGivenName(key)) && STATED.test(text.slice(Math.max(0, start - 12), start));
    const given = (lower || gap === "_") && key.length > 2 && !isEnglish(key) && isGivenName(key);
    return stated || (given && (whole || key.length > 3)) ? [{ start, end: whole ? next.end : end }] : [];
  });
}
