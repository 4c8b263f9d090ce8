// What else a file may call someone whom it has named in full. Words are in lower case, without full stops.
import { lookUp, tagBits } from "../learned/words.js";
import * as cues from "./names/cues.js";
import type { NameKind } from "./span.js";

const SUFFIXES = cues.wordSet("jr sr ii iii iv");
const ENDINGS = new Set([...cues.LEGAL_FORMS, ...cues.wordSet("company cos group holding holdings & and")]);
const PLACE = tagBits("country", "region", "city", "place", "demonym");
/** First words that do not tell one name from another. */
const GENERIC = new Set([
  ...cues.wordSet(
    "first general national international federal united royal central global state public standard great world",
  ),
  ...[
    cues.DIRECTIONS,
    cues.ORGANIZATION_HEADS,
    cues.TRADES,
    cues.PLACE_OPENERS,
    cues.PLACE_HEADS,
    cues.CALENDAR,
  ].flatMap((set) => [...set]),
]);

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
  const forms = [];
  let form = "";
  for (const [index, word] of words.slice(0, -1).entries()) {
    form += index > 0 ? ` ${word}` : word;
    // "Houston" is not short for Houston Industries, nor "Bank" for Bank of Ireland.
    if (isJoiner(word) || form.length < 2 || words[index + 1] === "of" || lookUp(form).tags & PLACE) continue;
    if (index > 0 || !GENERIC.has(word) || coreOf(words).length === 1) forms.push(form);
  }
  return forms;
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
