// What else a file may call someone whom it has named in full. Words are in lower case, without full stops.
import { lookUp, tagBits } from "../learned/words.js";
import * as cues from "./names/cues.js";
import type { NameKind } from "./span.js";

const SUFFIXES = cues.wordSet("jr sr ii iii iv");
const ENDINGS = new Set([...cues.LEGAL_FORMS, ...cues.wordSet("company cos group holding holdings & and")]);
const PLACE = tagBits("country", "region", "city", "place", "demonym");
const GENERIC = cues.wordSet(`
  first general national international federal united royal central global state public standard great world`);

const isJoiner = (word: string) => word === "&" || cues.FUNCTION_WORDS.has(word) || cues.PARTICLES.has(word);

/** "Acme Holdings Ltd" gives "acme holdings", then "acme". */
function* withoutEndings(words: string[]): Generator<string[]> {
  for (let end = words.length - 1; end > 0 && ENDINGS.has(words[end] as string); end--)
    yield words.slice(0, end);
}

/** An organisation's name without its legal form. */
export const coreOf = (words: string[]): string[] => [...withoutEndings(words)].at(-1) ?? words;

export function shortFormsOf(words: string[], kind: NameKind): string[] {
  if (kind === "Place" || words.length < 2) return [];
  if (kind === "Person") {
    const name = words.filter((word) => !SUFFIXES.has(word));
    const [first = "", last = ""] = [name[0], name.at(-1)];
    const particle = name.findIndex((word, index) => index > 0 && cues.PARTICLES.has(word));
    const forms = [
      first,
      last,
      `${first} ${last}`,
      name.join(" "),
      particle > 0 ? name.slice(particle).join(" ") : "",
    ];
    return [...new Set(forms)].filter((form) => form.length > 1 && form !== words.join(" "));
  }
  const core = coreOf(words).length;
  return words.slice(0, -1).flatMap((word, index) => {
    const form = words.slice(0, index + 1).join(" ");
    // "Houston" is not short for Houston Industries, nor "Bank" for Bank of Ireland.
    if (isJoiner(word) || form.length < 2 || lookUp(form).tags & PLACE || words[index + 1] === "of")
      return [];
    const heads = [
      GENERIC,
      cues.DIRECTIONS,
      cues.ORGANIZATION_HEADS,
      cues.TRADES,
      cues.PLACE_OPENERS,
      cues.CALENDAR,
    ];
    if (cues.PLACE_HEADS.has(form) && core > 1) return [];
    return index === 0 && core > 1 && heads.some((set) => set.has(word)) ? [] : [form];
  });
}

/** With and without the initials of small words and of the legal form. */
export function acronymsOf(words: string[]): string[] {
  const forms = [words, ...withoutEndings(words)].flatMap((name) => {
    const parts = name.flatMap((word) => word.split("-")).filter((word) => /^\p{L}/u.test(word));
    return [parts, parts.filter((word) => !isJoiner(word))].map((some) =>
      some.map(([initial]) => initial).join(""),
    );
  });
  return [...new Set(forms)].filter(({ length }) => length > 1);
}
