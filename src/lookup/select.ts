// How this folder asks the store. Only `iriTerm` and `stringTerm` put anything from outside into a query.
import { Refusal } from "../errors.js";
import { iriProblem } from "../rdf/iri-check.js";
import type { QueryRequest } from "../store/store.js";

/** As SPARQL 1.1 Query Results JSON Format spells it. */
export interface Term {
  type: string;
  value: string;
  datatype?: string;
  "xml:lang"?: string;
}

/** Each of `Bound` is bound in every row. */
export type Select = <Bound extends string, Optional extends string = never>(
  sparql: string,
) => Promise<(Record<Bound, Term> & Partial<Record<Optional, Term>>)[]>;

export type Ask = (request: QueryRequest) => Promise<{ body: string }>;

export function selector(ask: Ask, graph: string | undefined, signal: AbortSignal): Select {
  const dataset = graph === undefined ? {} : { defaultGraphs: [graph], namedGraphs: [graph] };
  const types = { resultsType: "application/sparql-results+json", graphType: "text/turtle" };
  return async (sparql) => {
    signal.throwIfAborted();
    // On one line, since the remote store's check for SERVICE reads the "#" of an IRI as the start of a comment.
    const { body } = await ask({ sparql: sparql.replace(/\n\s*/g, " "), ...types, ...dataset, signal });
    return (JSON.parse(body) as { results: { bindings: never[] } }).results.bindings;
  };
}

export const isIri = (text: string): boolean => iriProblem(text) === undefined;

/** Other programs may have put blank nodes and malformed IRIs into a remote store. No query can name those. */
export const isNode = ({ type, value }: Term): boolean => type === "uri" && isIri(value);

export function iriTerm(iri: string): string {
  if (!isIri(iri)) throw new Refusal("usage", `${JSON.stringify(iri)} is not an IRI.`);
  return `<${iri}>`;
}

export const values = (variable: string, iris: Iterable<string>): string =>
  `VALUES ${variable} { ${Array.from(iris, iriTerm).join(" ")} }`;

/** Engines nest the branches of a UNION, and a deep one overflows their stack. */
const MAX_BRANCHES = 40;

/** The rows of each subquery. It is given the projection that tells its rows from the others'. */
export async function selectEach<Item, Bound extends string, Optional extends string = never>(
  select: Select,
  items: readonly Item[],
  subquery: (item: Item, tag: string) => string,
): Promise<(Record<Bound, Term> & Partial<Record<Optional, Term>>)[][]> {
  const found = items.map((): Awaited<ReturnType<typeof select<Bound, Optional>>> => []);
  for (let start = 0; start < items.length; start += MAX_BRANCHES) {
    const branches = items
      .slice(start, start + MAX_BRANCHES)
      .map((item, index) => `{ ${subquery(item, `(${start + index} AS ?branch)`)} }`);
    for (const row of await select<Bound | "branch", Optional>(`SELECT * { ${branches.join(" UNION ")} }`))
      found[Number(row.branch.value)]!.push(row);
  }
  return found;
}

/** By code unit, so that the order is the same on every machine. */
export const compare = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const distinct = <T>(items: Iterable<T>): T[] => [...new Set(items)];

export function groupBy<T>(items: Iterable<T>, keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

/** The first of each list, then the second of each, and so on. */
export const inTurn = <T>(lists: Iterable<T[]>): T[] =>
  [...lists]
    .flatMap((list) => list.map((item, rank) => ({ item, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);

export function checkRange(what: string, value: number, most: number): void {
  if (!Number.isInteger(value) || value < 1 || value > most)
    throw new Refusal("usage", `${what} must be a whole number from 1 to ${most}.`);
}
