// SPARQL JSON results, for people and for spreadsheets.
import { PREFIXES, xsd } from "../rdf/vocabulary.js";

type Term =
  | { type: "uri" | "bnode"; value: string }
  | { type: "literal" | "typed-literal"; value: string; datatype?: string; "xml:lang"?: string }
  | { type: "triple"; value: { subject: Term; predicate: Term; object: Term } };

export interface Results {
  head: { vars?: string[] };
  results?: { bindings: Record<string, Term | undefined>[] };
  boolean?: boolean;
}

function prefixed(iri: string): string {
  for (const [prefix, base] of Object.entries(PREFIXES)) {
    const name = iri.startsWith(base) ? iri.slice(base.length) : "";
    if (/^[\w-]+$/.test(name)) return `${prefix}:${name}`;
  }
  return `<${iri}>`;
}

/** A term as it is read most easily: known namespaces as prefixes, and literals bare. */
export function readable(term: Term): string {
  switch (term.type) {
    case "uri":
      return prefixed(term.value);
    case "bnode":
      return `_:${term.value}`;
    case "triple":
      return `<<( ${[term.value.subject, term.value.predicate, term.value.object].map(readable).join(" ")} )>>`;
    default:
      if (term["xml:lang"]) return `"${term.value}"@${term["xml:lang"]}`;
      if (!term.datatype || term.datatype.startsWith(xsd(""))) return term.value;
      return `"${term.value}"^^${prefixed(term.datatype)}`;
  }
}

/** The columns of `SELECT *` come sorted by name. People expect the order in which they wrote them. */
export function inWrittenOrder(results: Results, sparql: string): Results {
  const select = /\bselect\s*(?:distinct|reduced)?\s*(\S)/i.exec(sparql.replace(/<\S*>|#.*/g, ""));
  if (select?.[1] !== "*") return results;
  const written = Array.from(select.input.matchAll(/[?$]([\p{L}\p{N}_]+)/gu), ([, name]) => name);
  const vars = results.head.vars?.toSorted((a, b) => written.indexOf(a) - written.indexOf(b));
  return { ...results, head: { vars } };
}

export function rowsOf({ head, results }: Results, text: (term: Term) => string): string[][] {
  return (results?.bindings ?? []).map((binding) =>
    (head.vars ?? []).map((name) => {
      const term = Object.hasOwn(binding, name) ? binding[name] : undefined;
      return term ? text(term) : "";
    }),
  );
}

const NUMBER = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** A spreadsheet runs a cell that starts like a formula, so such text gets a leading apostrophe. */
function csvCell(term: Term): string {
  const text = term.type === "triple" || term.type === "bnode" ? readable(term) : term.value;
  const safe = /^\s*[=+\-@]/.test(text) && !NUMBER.test(text) ? `'${text}` : text;
  return /[",;\t\r\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

const csvLines = (rows: string[][]) => rows.map((row) => `${row.join(",")}\r\n`).join("");

export const csvRows = (results: Results): string => csvLines(rowsOf(results, csvCell));

export function csv(results: Results): string {
  return csvLines([results.head.vars ?? []]) + csvRows(results);
}
