// Quads as text. Equal quads have equal text, so the ledger compares strings.
import { xsd } from "./vocabulary.js";

/** Canonical N-Triples for one triple, without the closing " .": `<s> <p> "o"`. Never a blank node. */
export type Triple = string;

/** A triple for the source's graph; or, for a graph of its own, the triple, a tab and the graph's bare IRI. */
export type Statement = string;

export function splitStatement(statement: Statement): { triple: Triple; graph?: string } {
  const tab = statement.indexOf("\t");
  return tab < 0
    ? { triple: statement }
    : { triple: statement.slice(0, tab), graph: statement.slice(tab + 1) };
}

/** One line of N-Quads, without its line break. */
export const nquad = (triple: Triple, graph: string): string => `${triple} <${graph}> .`;

/** The inverse of `nquad`. An IRI contains no space, so the last " <" starts the graph. */
export function splitNquad(line: string): { triple: Triple; graph: string } {
  const start = line.lastIndexOf(" <");
  return { triple: line.slice(0, start), graph: line.slice(start + 2, -3) };
}

/** The three terms, each as N-Triples writes it. */
export function splitTriple(triple: Triple): [subject: string, predicate: string, object: string] {
  const first = triple.indexOf(" ");
  const second = triple.indexOf(" ", first + 1);
  return [triple.slice(0, first), triple.slice(first + 1, second), triple.slice(second + 1)];
}

const ESCAPES: Record<string, string> = {
  '"': '\\"',
  "\\": "\\\\",
  "\b": "\\b",
  "\t": "\\t",
  "\n": "\\n",
  "\f": "\\f",
  "\r": "\\r",
};

// eslint-disable-next-line no-control-regex -- control characters are what is being looked for
const MAY_CHANGE = /["\\\u0000-\u001f\u007f\ud800-\udfff\ufffe\uffff]/;

/** A string literal. A lone surrogate has no UTF-8 form, so it becomes U+FFFD. */
export function stringTerm(text: string): string {
  if (!MAY_CHANGE.test(text)) return `"${text}"`;
  const escaped = text.toWellFormed().replace(
    // eslint-disable-next-line no-control-regex -- control characters are what is being escaped
    /["\\\u0000-\u001f\u007f\ufffe\uffff]/g,
    (char) => ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`,
  );
  return `"${escaped}"`;
}

/** The text between the quotes of a `stringTerm`, whose escapes are all JSON's too. */
export const unescapeString = (escaped: string): string =>
  escaped.includes("\\") ? (JSON.parse(`"${escaped}"`) as string) : escaped;

export const integerTerm = (value: number): string => `"${value}"^^<${xsd("integer")}>`;

export function dateTimeTerm(epochMs: number): string {
  const lexical = new Date(epochMs).toISOString().replace(/\.?0*Z$/, "Z");
  return `"${lexical}"^^<${xsd("dateTime")}>`;
}
