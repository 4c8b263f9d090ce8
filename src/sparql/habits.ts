// What people type who come from SQL, a programming language or a word processor, and what SPARQL wants instead.
import { closest, distance } from "fastest-levenshtein";
import type { Reader } from "./reader.js";
import { shown } from "./tokens.js";

/** Each is tried on the text from the token that does not fit, and what it matches is marked. */
const HABITS: [RegExp, string][] = [
  [/^[“”„‘’‚«»]/, 'curly quotes do not make a string. Type straight ones: "text".'],
  [/^`+/, 'backticks are not SPARQL. Remove them, or for a string write "text".'],
  [/^(?:--|\/\/|\/\*)/, 'a comment starts with "#", and runs to the end of its line.'],
  [/^===?/, 'SPARQL compares with a single "=". Write = instead.'],
  [/^(?:<>|!==|≠)/, 'write != for "not equal".'],
  [/^(?:=>|≥)/, 'write >= for "at least".'],
  [/^(?:=<|≤)/, 'write <= for "at most".'],
  [/^[–—−]/, 'this is a dash, and not a minus sign. Type "-".'],
  [/^(?:and\b|&(?!&))/i, 'join conditions with && inside FILTER(…), and triple patterns with ".".'],
  [/^(?:or\b|\|(?!\|))/i, "join conditions with || inside FILTER(…), and patterns as { … } UNION { … }."],
  [
    /^(?:not\s+)?i?like\b/i,
    'SPARQL has no LIKE. Write FILTER(CONTAINS(?x, "text")), or use STRSTARTS or REGEX.',
  ],
  [
    /^(?:is\s+(?:not\s+)?)?null\b/i,
    "SPARQL has no NULL. Test with BOUND(?x) or !BOUND(?x), after an OPTIONAL { … }.",
  ],
  [/^between\b/i, "SPARQL has no BETWEEN. Write ?x >= 1 && ?x <= 9."],
  [/^case\b/i, "SPARQL has no CASE. Write IF(condition, then, else)."],
  [/^(?:left|right|full|outer)\s+(?:outer\s+)?join\b/i, "SPARQL has no outer JOIN. Write OPTIONAL { … }."],
  [/^(?:inner\s+)?join\b/i, "SPARQL has no JOIN. Triple patterns that share a variable are joined."],
  [/^(?:top\s+\d+|fetch\s+(?:first|next))/i, 'write LIMIT and a number, after the last "}".'],
  [/^(?:except|intersect)\b/i, "write MINUS { … } or FILTER EXISTS { … }, inside the braces."],
  [/^not\s+exists\b/i, "NOT EXISTS needs FILTER before it. Write FILTER NOT EXISTS { … }."],
  [/^exists\b/i, "EXISTS needs FILTER before it. Write FILTER EXISTS { … }."],
  [
    /^not\b/i,
    "negate a condition with !, as in FILTER(!BOUND(?x)), and a pattern with FILTER NOT EXISTS { … }.",
  ],
  [/^(?:order|group|sort)_?by\b|^sort\s+by\b/i, "write ORDER BY or GROUP BY, as two words."],
  [/^@(?:prefix|base)\b/i, "that is Turtle. Write PREFIX ex: <https://example.org/>, with no @ and no dot."],
  [/^(?:prefix|base)\b/i, "PREFIX and BASE lines go first. Move this one to the top."],
  [
    /^<[a-z][\w+.-]*:[^>\r\n]*>/i,
    'an IRI cannot have a space or any of "{}|^`. Encode it, as %20 for a space, or close the IRI with ">".',
  ],
  [/^<[a-z][\w+.-]*:\S*/i, 'this IRI is not closed. Add ">" at its end.'],
  [/^[?$](?=\s)/, "a variable's name must follow its ? with no space, as in ?name."],
];

/** Throws if the token that does not fit is a known habit. */
export function failOnHabit(reader: Reader): void {
  const { token, previous } = reader;
  const rest = reader.text.slice(token.start, token.start + 2000);
  for (const [pattern, cure] of HABITS) {
    const [found] = pattern.exec(rest) ?? [];
    if (found) reader.fail(cure, { ...token, end: token.start + found.length });
  }
  if (/^[\p{Z}\p{C}]/u.test(rest)) {
    const code = rest.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0");
    reader.fail(`there is an invisible character here, U+${code}. Replace it with an ordinary space.`);
  }
  if (!reader.touches || token === previous) return;
  if (previous.kind === "string" && reader.isKind("word", "name", "string"))
    reader.fail(
      `the string ends at ${shown(previous)}. Close it earlier, or put \\ before a quote inside it.`,
      previous,
    );
  if (previous.kind === "variable" && /^-\p{L}/u.test(rest))
    reader.fail(`a variable's name cannot have "-". Write "_" instead.`);
  if (previous.kind === "string" && rest.startsWith("^"))
    reader.fail('a datatype follows two carets, as in "1"^^xsd:integer.');
  if (previous.kind === "variable" && /^\.\p{L}/u.test(rest))
    reader.fail("a variable has no fields. Reach a value with a triple pattern, such as ?x doc:name ?name.");
  if (previous.kind === "number" && /^-\d\d-\d\d/.test(rest))
    reader.fail('a date needs quotes and a type, as in "2026-03-01"^^xsd:date.', previous);
  if (previous.kind === "name" && /^[/(@&+'%~]/.test(rest))
    reader.fail(`a prefixed name cannot have "${rest[0]}". Put \\ before it, or write the whole IRI in <…>.`);
}

/** The known word that a mistyped one may mean. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const near = closest(word, known);
  const swapped = known.find((other) => [...other].sort().join() === [...word].sort().join());
  if (near === word) return undefined;
  return swapped ?? (word.length > 2 && distance(word, near) <= (word.length > 6 ? 2 : 1) ? near : undefined);
}

/** `wanted` says what could have come. `keywords` are those that the token may be a slip for. */
export function unexpected(reader: Reader, wanted: string, keywords: readonly string[] = []): never {
  failOnHabit(reader);
  const { token, previous } = reader;
  if (reader.isKind("end")) reader.fail(`it ends after ${shown(previous)}. Add ${wanted}.`);
  const meant = reader.isKind("word") && keywords.length > 0 && nearest(reader.key, keywords);
  if (meant) reader.fail(`${shown(token)} is not a keyword. Did you mean ${meant}?`);
  const after = token === previous ? "" : ` after ${shown(previous)}`;
  reader.fail(`${shown(token)} cannot come${after || " first"}. Write ${wanted} here.`);
}
