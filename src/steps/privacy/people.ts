// People's names that the name finders cannot see, since their letter case or their words say nothing.
import { FUNCTION_WORDS, wordSet } from "../entities/names/cues.js";
import { isEnglish, isGivenName, isRareEnglish, isSurname, listedKind } from "../entities/names/lexicon.js";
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

const COURTESY = wordSet("mr mrs ms miss mx dr prof sir dame");
const GREETINGS = wordSet("dear hi hello");

/** The lexicon has one tag for a word, and for these it is not that of a name. */
const ORDINARY_GIVEN = wordSet(`
  rose lily daisy violet ivy iris holly heather hazel olive pearl ruby amber jade crystal dawn joy hope faith grace
  april june summer autumn frank mark bill jack pat sue rob bob ray grant victor earl dean cliff chase drew miles
`);
const ORDINARY_FAMILY = wordSet(`
  baker mason carpenter cook farmer fisher gardener hunter miller porter potter shepherd smith tailor turner weaver
  black brown gray green grey white young long short king knight bishop stone wood woods field fields hill brook
  brooks rivers lane marsh bush ford hall house church bell bird fox wolf lamb swift price rice snow frost winter
`);

interface Word extends Span {
  key: string;
  inCapitals: boolean;
}

const isUnknown = ({ key }: Word) =>
  key.length > 3 &&
  /[aeiouy]/.test(key) &&
  !isEnglish(key) &&
  !isRareEnglish(key) &&
  (listedKind(key) ?? "Person") === "Person";

const isGiven = ({ key }: Word) =>
  key.length > 2 && (isGivenName(key) || ORDINARY_GIVEN.has(key)) && !FUNCTION_WORDS.has(key);

const isListedFamily = ({ key }: Word) => isSurname(key) || ORDINARY_FAMILY.has(key);

const isFamily = (word: Word) => !FUNCTION_WORDS.has(word.key) && (isListedFamily(word) || isUnknown(word));

/** How many of `words`, which follow each other, are a name. */
function nameLength(words: Word[], isTitled: boolean): number {
  const [first, second] = words;
  if (!first) return 0;
  const goesOn = (word: Word) => word.key.length === 1 || isGiven(word) || isFamily(word);
  const startsAnother = (word: Word, index: number) =>
    index > 1 && isGiven(word) && isListedFamily(words[index - 1]!);
  const stop = words.findIndex((word, index) => index > 0 && (!goesOn(word) || startsAnother(word, index)));
  let length = stop < 0 ? words.length : stop;
  while (length > 1 && words[length - 1]?.key.length === 1) length--;
  if (isTitled) {
    if (FUNCTION_WORDS.has(first.key) && first.key.length > 1 && !isGivenName(first.key)) return 0;
    // After a title and a given name, the next capitalised word is the surname, however ordinary.
    const takesNext = second && (isGiven(first) || first.key.length === 1) && !FUNCTION_WORDS.has(second.key);
    return Math.max(length, takesNext ? 2 : 1);
  }
  const last = words[length - 1];
  if (length < 2 || !last) return 0;
  if (last.inCapitals)
    return isGiven(first) || (first.inCapitals && (isUnknown(first) || (isFamily(first) && isGiven(last))))
      ? length
      : 0;
  return isGiven(first) && isListedFamily(last) ? length : 0;
}

const MAX_NAME_WORDS = 4;

/** Names in capitals, such as MARTHA QUILLFEATHER or BAKER, ROSE, and names made of ordinary words. */
export function findPlainNames(text: string): Span[] {
  const words = Array.from(
    text.matchAll(/(?<![\p{L}\d])\p{Lu}[\p{L}\p{M}]*(?:[-'’]\p{Lu}[\p{L}\p{M}]*)*/gu),
    (match) => ({
      ...spanOf(match),
      key: match[0].toLowerCase(),
      inCapitals: !/\p{Ll}/u.test(match[0]),
    }),
  );
  function follows(index: number): boolean {
    const [before, word] = [words[index - 1], words[index]];
    if (!before || !word || word.start - before.end > 2) return false;
    const gap = text.slice(before.end, word.start);
    if (gap === ", ") return before.inCapitals && word.inCapitals && isGiven(word) && !isGiven(before);
    return (
      /^[ \n]$/.test(gap) || (/^\.\s?$/.test(gap) && (before.key.length === 1 || COURTESY.has(before.key)))
    );
  }

  const found: Span[] = [];
  for (let index = 0; index < words.length; index++) {
    let end = index + 1;
    while (end < index + MAX_NAME_WORDS && follows(end)) end++;
    const [title, word] = [words[index - 1], words[index]!];
    // MS and DR are other abbreviations too.
    const isTitled =
      title !== undefined &&
      COURTESY.has(title.key) &&
      follows(index) &&
      !(title.inCapitals && /^(ms|dr|miss)$/.test(title.key) && !isGiven(word) && !isFamily(word));
    const isGreeted = title !== undefined && GREETINGS.has(title.key) && follows(index) && isGiven(word);
    const length = COURTESY.has(word.key) ? 0 : nameLength(words.slice(index, end), isTitled || isGreeted);
    if (length === 0) continue;
    index += length - 1;
    found.push({ start: word.start, end: words[index]!.end });
  }
  return found;
}
