// What a run of capitalised words is the name of.
import type { NameKind } from "../span.js";
import * as cues from "./cues.js";
import { hasTag, isEnglish, isGivenName, isPluralNoun, isSurname, listedKind } from "./lexicon.js";
import { isHead, isInitial, phraseOf, type Run, type Word } from "./runs.js";

const CONTEXT_CHARS = 48;

/** "none": it is no name at all, or that of something else. Undefined: this evidence does not tell. */
export type Verdict = NameKind | "none" | undefined;

const isAcronym = ({ text }: Word) => /^[\p{Lu}&]{2,5}$/u.test(text);

/** A word that is neither English nor a code, so its capital means that it is a name. */
export const isProper = (word: Word): boolean =>
  word.key.length > 2 &&
  !isEnglish(word.key) &&
  !/\d/.test(word.key) &&
  !cues.CALENDAR.has(word.key) &&
  !hasTag(word.key, "Demonym");

function ofOneWord({ words, opens }: Run): Verdict {
  const word = words[0] as Word;
  const { key } = word;
  if (key.length === 1 || cues.CALENDAR.has(key) || cues.TITLES.has(key) || isHead(key)) return "none";
  if (key === "us") return /^U\.?S/.test(word.text) ? "Place" : "none";
  if (hasTag(key, "Demonym")) return "none";
  if (opens && isEnglish(key) && !hasTag(key, "Country")) return undefined;
  return listedKind(key);
}

/** From the name's own words. */
export function byWords(run: Run): Verdict {
  const { words, titled } = run;
  if (titled && !words.every(({ key }) => isEnglish(key) && !isSurname(key) && !isGivenName(key)))
    return "Person";
  if (words.length === 1) return ofOneWord(run);
  const listed = listedKind(phraseOf(words));
  if (listed) return listed;

  const keys = words.map(({ key }) => key);
  const [first = "", last = ""] = [keys[0], keys.at(-1)];
  const head = keys[keys.findIndex((key) => key === "of" || key === "for") - 1] ?? last;
  if (cues.LEGAL_FORMS.has(last) || cues.ORGANIZATION_HEADS.has(head) || first === "fc")
    return "Organization";
  if (cues.OTHER_HEADS.has(head)) return "none";
  const personal = isGivenName(first) && words.length <= 4;
  if (cues.PLACE_HEADS.has(head) && !(personal && isSurname(last))) return "Place";
  if (cues.PLACE_OPENERS.has(first) && words.length <= 3) return "Place";
  if (cues.DIRECTIONS.has(first) && listedKind(phraseOf(words.slice(1))) === "Place") return "Place";
  if (keys.includes("&")) return words.some(isProper) || isSurname(last) ? "Organization" : undefined;
  if (personal && !cues.TRADES.has(last)) return "Person";
  if (
    words.length <= 4 &&
    words.slice(0, -1).some(isInitial) &&
    (isProper(words.at(-1) as Word) || isSurname(last))
  )
    return "Person";
  if (words.length <= 3 && isSurname(last) && !isEnglish(last)) return "Person";
  return undefined;
}

/** From the words around it. */
export function byContext(run: Run, text: string): Verdict {
  const before = text.slice(Math.max(0, run.start - CONTEXT_CHARS), run.start).replaceAll("\n", " ");
  const after = text.slice(run.end, run.end + CONTEXT_CHARS).replaceAll("\n", " ");
  // "Revenue is based on", "Shareholders who".
  const plain = run.words.length === 1 && run.opens && isEnglish(phraseOf(run.words));
  const fit = cues.CONTEXTS.find((cue) =>
    "before" in cue ? cue.before.test(before) : cue.after.test(after),
  );
  if (!fit || (plain && (fit.kind !== "Organization" || isPluralNoun(phraseOf(run.words))))) return undefined;
  if (fit.kind !== "Person") return fit.kind;
  const { key } = run.words.at(-1) as Word;
  const nameless = run.words.every(
    (word) => !isProper(word) && !isGivenName(word.key) && !isSurname(word.key),
  );
  return nameless || isPluralNoun(key) || cues.TRADES.has(key) ? undefined : "Person";
}

/** From its form alone, when nothing else tells. */
export function byShape(run: Run, text: string): Verdict {
  const { words } = run;
  const [first, last] = [words[0] as Word, words.at(-1) as Word];
  const before = text.slice(Math.max(0, run.start - 8), run.start);
  const after = text.slice(run.end, run.end + CONTEXT_CHARS);
  if (words.length > 1 && (isPluralNoun(last.key) || cues.TRADES.has(last.key))) {
    const named = words.slice(0, -1).some((word) => isProper(word) && !isAcronym(word));
    if (named) return "Organization";
  }
  const proper = words.every((word) => (isProper(word) && !isAcronym(word)) || cues.PARTICLES.has(word.key));
  if (words.length === 1 && (isGivenName(first.key) || isSurname(first.key)) && !isAcronym(first)) {
    if (proper || (!run.opens && !/\bthe $/i.test(before))) return "Person";
  }
  // "Faro, Portugal".
  const [, region = ""] = /^, (\p{Lu}\p{L}+(?: \p{Lu}\p{L}+)?)/u.exec(after) ?? [];
  if (words.some(isProper) && hasTag(region.toLowerCase(), "Country", "Region")) return "Place";
  if (!proper) return undefined;
  if (/\bin $/i.test(before) && !/^['’]s/.test(after) && !/\p{Ll}\p{Lu}/u.test(first.text)) return "Place";
  if (words.length === 1)
    return /..(?:ville|burgh?|borough|shire|chester|stadt)$/.test(first.key) ? "Place" : undefined;
  return words.length <= 3 && !/\b(?:the|an?) $/i.test(before) ? "Person" : undefined;
}
