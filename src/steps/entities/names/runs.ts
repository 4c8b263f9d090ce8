// Runs of capitalised words: the candidates for names.
import { type Span, spanOf } from "../span.js";
import * as cues from "./cues.js";
import { hasTag, isEnglish, isGivenName, isSurname, listedKind } from "./lexicon.js";

export interface Word extends Span {
  text: string;
  /** In lower case, without full stops. */
  key: string;
}

export interface Run extends Span {
  words: Word[];
  /** Its first word would have a capital even if it were no name, as at the start of a sentence. */
  opens: boolean;
  /** A title such as "Dr" stood before it. */
  titled: boolean;
}

const MAX_WORDS = 10;
/** A line this long was probably wrapped, where a shorter one was ended on purpose. */
const WRAPPED_CHARS = 50;

const PART = String.raw`[\p{L}\p{N}][\p{L}\p{M}\p{N}\u00AD]*`;
const WORD = new RegExp(
  String.raw`(?:\p{Lu}\.){2,}|${PART}(?:(?:[-&](?=\p{Lu})|['’](?!(?:[sSdmt]|ll|re|ve)\b))${PART})*|&`,
  "gu",
);

const wordsOf = (text: string): Word[] =>
  Array.from(text.matchAll(WORD), (match) => ({
    ...spanOf(match),
    text: match[0],
    key: match[0].toLowerCase().replace(/[.\u00AD]/g, ""),
  }));

export const isInitial = ({ text }: Word): boolean => /^(?:\p{Lu}|(?:\p{Lu}\.)+)$/u.test(text);
export const isHead = (key: string): boolean =>
  cues.ORGANIZATION_HEADS.has(key) || cues.PLACE_HEADS.has(key) || cues.LEGAL_FORMS.has(key);
export const phraseOf = (words: Word[]): string => words.map(({ key }) => key).join(" ");

function isCapitalised(word: Word, text: string): boolean {
  if (!/^(?:(?:al-|d['’]|[ei])?\p{Lu})/u.test(word.text)) return false;
  return (
    !cues.FUNCTION_WORDS.has(word.key) ||
    (isInitial(word) && /^\. \p{Lu}/u.test(text.slice(word.end, word.end + 3)))
  );
}

/** Whether the text between two words may be part of a name. */
function adjoins(left: Word, right: Word, text: string): boolean {
  const gap = text.slice(left.end, right.start);
  if (/^\p{Zs}{1,4}$/u.test(gap)) return true;
  if (/^\. ?$/.test(gap)) return isInitial(left) || cues.ABBREVIATIONS.has(left.key);
  if (gap === ", ") return /^(inc|ltd|llc|llp)$/.test(right.key);
  if (!/^ *\n *$/.test(gap)) return false;
  const line = text.slice(Math.max(0, left.end - WRAPPED_CHARS), left.end);
  if (cues.LEGAL_FORMS.has(right.key) || (isGivenName(left.key) && isSurname(right.key))) return true;
  return line.length === WRAPPED_CHARS && !/[\n#:]/.test(line) && text[right.end] !== ":";
}

/** How many words after `words[at]` join it to a further capitalised word; -1 if the run ends there. */
function bridge(words: Word[], at: number, text: string): number {
  const last = words[at] as Word;
  for (let skipped = 0; skipped <= 2; skipped++) {
    const [left, next] = [words[at + skipped] as Word, words[at + skipped + 1]];
    if (!next || !adjoins(left, next, text)) return -1;
    if (isCapitalised(next, text)) {
      if (cues.LEGAL_FORMS.has(last.key) && !cues.LEGAL_FORMS.has(next.key) && left.key !== "of") return -1;
      // In a headline, verbs have capitals too.
      const verb =
        hasTag(next.key, "PastTense") ||
        (hasTag(next.key, "PresentTense") && /^ \p{Lu}\p{Ll}/u.test(text.slice(next.end, next.end + 3)));
      return verb && skipped === 0 && !isHead(next.key) && !isHead(words[at + 2]?.key ?? "") ? -1 : skipped;
    }
    const takesOf = [cues.ORGANIZATION_HEADS, cues.PLACES_OF, cues.OTHER_HEADS].some((set) =>
      set.has(last.key),
    );
    const joins =
      next.text === "&" ||
      cues.PARTICLES.has(next.text) ||
      (skipped === 0 && next.key === "for" && cues.BODIES_FOR.has(last.key)) ||
      (skipped === 0 ? takesOf && next.key === "of" : left.key === "of" && next.key === "the");
    if (!joins) return -1;
  }
  return -1;
}

/** Without titles, and without a first word that has its capital only for opening the sentence. */
function trimmed(all: Word[], text: string): Run {
  const start = all[0]?.start ?? 0;
  const opens = /(?:^|[.!?:|\n])[\s"“'‘(*_#>[-]*$/.test(text.slice(Math.max(0, start - 8), start));
  let from = 0;
  let titled = false;
  if (all.length > 1 && !listedKind(phraseOf(all))) {
    const headed = all.some(({ key }, index) => index > 0 && isHead(key) && !isSurname(key));
    const title = all.findLastIndex(({ key }, index) => index < all.length - 1 && cues.TITLES.has(key));
    const [first, second] = all.map(({ key }) => key) as [string, string];
    if (title >= 0 && (!headed || /^(mrs?|ms|dr)$/.test(first)) && !isGivenName(all[title - 1]?.key ?? "")) {
      [from, titled] = [title + 1, true];
    } else if (!isGivenName(first) && !cues.PLACE_OPENERS.has(first) && !cues.DIRECTIONS.has(first)) {
      const named = (isGivenName(second) && all.length > 2) || listedKind(phraseOf(all.slice(1)));
      const verb =
        hasTag(first, "Adverb", "Gerund", "Expression") ||
        (all.length > 2 && /^(ask|call|contact|email|meet|see|tell|visit)$/.test(first));
      // The verb of a headline, at which the run before this one ended.
      const continues =
        /\p{Lu}\p{L}* $/u.test(text.slice(Math.max(0, start - 24), start)) &&
        !/\b(?:The|An?) $/.test(text.slice(Math.max(0, start - 5), start));
      if (continues && !isHead(first) && hasTag(first, "PresentTense", "PastTense")) from = 1;
      else if (cues.CALENDAR.has(first) && named) from = 1;
      else if (opens && isEnglish(first) && (verb || (named && !headed))) from = 1;
      else if (hasTag(first, "Demonym") && named && !headed) from = 1;
    }
  }
  const words = all.slice(from);
  const [first, last] = [words[0] as Word, words.at(-1) as Word];
  return { words, start: first.start, end: last.end, opens: opens && from === 0, titled };
}

/** A run too long for a name is a list or a line in capitals. Its people, and its words that are not English, remain. */
function* namesWithin(words: Word[]): Generator<Word[]> {
  for (let at = 0; at < words.length; at++) {
    const [word, next] = [words[at] as Word, words[at + 1]];
    if (next && isGivenName(word.key) && /^\p{Lu}/u.test(next.text)) {
      yield [word, next];
      at++;
    } else if (!isEnglish(word.key) && /^\p{Lu}/u.test(word.text)) yield [word];
  }
}

export function* runsOf(text: string): Generator<Run> {
  const words = wordsOf(text);
  for (let first = 0; first < words.length; first++) {
    // "3rd Infantry Division".
    const ordinal = /^\d+(?:st|nd|rd|th)$/.test(words[first]?.text ?? "") && bridge(words, first, text) === 0;
    if (!isCapitalised(words[first] as Word, text) && !ordinal) continue;
    let last = first;
    for (let more; (more = bridge(words, last, text)) >= 0;) last += more + 1;
    const run = words.slice(first, last + 1);
    for (const name of run.length > MAX_WORDS ? namesWithin(run) : [run]) yield trimmed(name, text);
    first = last;
  }
}
