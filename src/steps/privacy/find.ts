// Finds the personal data in one file's texts.
import { findIdentifiers } from "../entities/identifiers.js";
import { FUNCTION_WORDS, PARTICLES, TITLES } from "../entities/names/cues.js";
import { findNames } from "../entities/names/find.js";
import { isEnglish } from "../entities/names/lexicon.js";
import { patternFinder } from "../entities/patterns.js";
import { Phrases } from "../entities/phrases.js";
import type { Name, Span } from "../entities/span.js";
import { findAddresses } from "./addresses.js";
import { findInColumns } from "./columns.js";
import type { Finding, Kind } from "./kinds.js";
import { findNumbers } from "./numbers.js";
import type { FindParams } from "./params.js";
import { findPlainNames, findUncasedNames, nameInField } from "./people.js";
import { findPlaceholders } from "./placeholders.js";

const MAX_ECHO_CHARS = 120;

const IDENTIFIERS: Record<string, Kind> = { EmailAddress: "email", URL: "url" };

/** An address that a line's end broke at its @. */
const WRAPPED_EMAIL = /(?<![\w.%+-])[\w.%+-]{1,64}@\r?\n[> ]{0,8}(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}/gi;

const ofName = ({ start, end, kind }: Name): Finding => ({
  start,
  end,
  kind: kind?.toLowerCase() ?? "other_name",
});

/** What is known by its form, in order of precedence. */
function byForm(text: string): Finding[] {
  const identifiers = findIdentifiers(text).flatMap(({ start, end, kind }) =>
    IDENTIFIERS[kind] ? [{ start, end, kind: IDENTIFIERS[kind] }] : [],
  );
  const numbers = findNumbers(text);
  const wrapped = Array.from(text.matchAll(WRAPPED_EMAIL), ({ 0: found, index }) => ({
    start: index,
    end: index + found.length,
    kind: "email",
  }));
  const firm = [
    ...identifiers,
    ...wrapped,
    ...findInColumns(text),
    ...numbers.filter(({ kind }) => kind !== "address"),
  ];
  // The digits of a phone number or an account must not pass for a house number.
  const addresses = findAddresses(text, firm).map((span) => ({ ...span, kind: "address" }));
  return [...firm, ...addresses, ...numbers.filter(({ kind }) => kind === "address")];
}

/**
 * Returns the findings in reading order. Where two overlap, the one given first stays whole, and the rest of the
 * other is kept as well: dropping it would leave that part in the text.
 */
function layered(findings: Finding[], text: string, excluded: Span[]): Finding[] {
  const taken = new Uint8Array(text.length);
  for (const { start, end } of excluded) taken.fill(1, start, end);
  const kept: Finding[] = [];
  for (const { start, end, kind } of findings) {
    const free = taken.subarray(start, end);
    for (let from = free.indexOf(0); from >= 0; from = free.indexOf(0, from)) {
      const to = free.includes(1, from) ? free.indexOf(1, from) : free.length;
      const core = to - from === free.length ? /.+/s : /[\p{L}\p{N}](?:.*[\p{L}\p{M}\p{N}])?/su;
      const match = core.exec(text.slice(start + from, start + to));
      if (match)
        kept.push({
          start: start + from + match.index,
          end: start + from + match.index + match[0].length,
          kind,
        });
      free.fill(1, from, to);
    }
  }
  return kept.sort((a, b) => a.start - b.start);
}

/** What was found once is looked for everywhere: in another case, in a file name, or as a surname alone. */
class Echoes {
  readonly #phrases = new Phrases<{ kind: string; ordinary: boolean }>();
  readonly #seen = new Set<string>();

  add(text: string, kind: string): void {
    // Longer findings were matched by their form, and will be again. Searching for one as a phrase would take
    // quadratic time.
    if (text.length > MAX_ECHO_CHARS) return;
    const parts = kind === "person" ? text.split(/[\s,]+/) : [];
    for (const phrase of [text, ...parts]) {
      const key = phrase.toLowerCase();
      const slight = kind === "age" || key.replace(/\.$/, "").length < 3 || /^\d{1,4}$/.test(key);
      if (slight || this.#seen.has(key) || [FUNCTION_WORDS, PARTICLES, TITLES].some((set) => set.has(key)))
        continue;
      this.#seen.add(key);
      this.#phrases.add(phrase, { kind, ordinary: isEnglish(key) });
    }
  }

  find(text: string): Finding[] {
    return [...this.#phrases.find(text)].flatMap(({ start, end, values: [value] }) =>
      // "Mark" is the name, and "mark" is not.
      value && !(value.ordinary && /\p{Ll}/u.test(text[start] ?? ""))
        ? [{ start, end, kind: value.kind }]
        : [],
    );
  }
}

/** For each text, in reading order. `fields` are those of the texts that name a person, such as an author. */
export async function findPersonalData(
  texts: readonly string[],
  fields: readonly string[],
  params: FindParams,
  signal: AbortSignal,
): Promise<Finding[][]> {
  const wanted = ({ kind }: Finding) => (params.kinds as string[]).includes(kind);
  const own = params.patterns.map((pattern) => ({
    kind: pattern.label.toLowerCase(),
    find: patternFinder(pattern),
  }));
  const needsNames = params.kinds.some((kind) =>
    ["person", "organization", "place", "other_name"].includes(kind),
  );
  const names = (await findNames(texts, needsNames ? params : { method: "none" }, signal)).map((some) =>
    // A model's names of other things are mostly titles and terms. The rules find those that may be a person's.
    params.method === "rules" ? some : some.filter(({ kind }) => kind),
  );
  // A model misses names that the rules know, and here a miss costs more than a false alarm.
  const more =
    needsNames && params.method !== "rules" ? await findNames(texts, { method: "rules" }, signal) : [];

  const echoes = new Echoes();
  const people = new Map(
    params.kinds.includes("person") ? fields.map((field) => [field, nameInField(field)]) : [],
  );
  for (const person of people.values()) echoes.add(person, "person");
  const passages = texts.map((text, index) => {
    const placeholders = findPlaceholders(text);
    const formed = [
      ...own.flatMap(({ kind, find }) => find(text).map((span) => ({ ...span, kind }))),
      ...byForm(text).filter(wanted),
    ];
    const person = people.get(text) ?? "";
    const start = text.indexOf(person);
    if (/\p{L}/u.test(person) && start >= 0)
      formed.push({ start, end: start + person.length, kind: "person" });
    const uncased = [...findUncasedNames(text), ...findPlainNames(text)].map((span) => ({
      ...span,
      kind: "Person" as const,
    }));
    const all = [...(names[index] ?? []), ...(more[index] ?? []), ...uncased].map(ofName).filter(wanted);
    const [unsure, named] = [
      all.filter(({ kind }) => kind === "other_name"),
      all.filter(({ kind }) => kind !== "other_name"),
    ];
    const found = layered([...formed, ...named, ...unsure], text, placeholders);
    for (const { start, end, kind } of found) echoes.add(text.slice(start, end), kind);
    return { text, placeholders, formed, named, unsure };
  });

  return passages.map(({ text, placeholders, formed, named, unsure }) => {
    // The longest first, so that a name which is known whole gets one surrogate everywhere.
    const rest = [...named, ...echoes.find(text), ...unsure].sort(
      (a, b) => b.end - b.start - (a.end - a.start),
    );
    return layered([...formed, ...rest], text, placeholders);
  });
}
