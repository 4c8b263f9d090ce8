import { request, RequestError } from "../http.js";
import { pointShown } from "../route.js";
import { compact } from "./vocabulary.js";

/** As SPARQL 1.1 Query Results JSON Format spells it. */
export interface Term {
  type: "uri" | "literal" | "bnode";
  value: string;
  datatype?: string;
  "xml:lang"?: string;
}

export type Row = Partial<Record<string, Term>>;

export interface Results {
  head: { vars?: string[] };
  results?: { bindings: Row[] };
  boolean?: boolean;
}

export const RESULTS_JSON = "application/sparql-results+json";

/** Whether it can be written between < and > in a query without ending the IRI early. */
export const isIri = (text: string) => /^[a-z][a-z\d+.-]*:[^ <>"{}|^`\\\p{Cc}]*$/iu.test(text);

/** The only way for an IRI to enter a query. */
export function ref(iri: string): string {
  if (!isIri(iri)) throw new RequestError("invalid_iri", `"${iri}" is not an IRI.`);
  return `<${iri}>`;
}

/** It sees the graph at the time that the page shows. */
export function ask(query: string, accept: string, signal?: AbortSignal): Promise<Response> {
  const at = pointShown();
  return request(at ? `sparql?${new URLSearchParams({ at })}` : "sparql", {
    method: "POST",
    headers: { "content-type": "application/sparql-query", accept },
    body: query,
    signal,
  });
}

/** For queries in which each of `Name` is always bound. */
export async function select<Name extends string>(query: string, signal?: AbortSignal) {
  const { results } = (await (await ask(query, RESULTS_JSON, signal)).json()) as Results;
  return (results?.bindings ?? []) as Record<Name, Term>[];
}

/** A value that a resource has. Its property is spelled as in a query: by a prefix, or else in brackets. */
export interface Said {
  property: string;
  value: string;
  language?: string;
}

export const hasProperty = (wanted: string[]) => `?p IN (${wanted.join(", ")})`;

/** For many resources in one query: the values ?o of their properties ?p that pass a filter, in a stable order. */
export async function saidOf(
  iris: string[],
  filter: string,
  signal: AbortSignal,
): Promise<(iri: string) => Said[]> {
  const subjects = [...new Set(iris)].filter(isIri).map(ref);
  const query = `SELECT DISTINCT ?s ?p ?o { VALUES ?s { ${subjects.join(" ")} } ?s ?p ?o FILTER (${filter}) }`;
  const rows = subjects.length > 0 ? await select<"s" | "p" | "o">(query, signal) : [];
  rows.sort((a, b) => (a.o.value < b.o.value ? -1 : 1));
  const found = Map.groupBy(rows, ({ s }) => s.value);
  return (iri) =>
    (found.get(iri) ?? []).map(({ p: { value: property }, o }) => ({
      property: compact(property) === property ? `<${property}>` : compact(property),
      value: o.value,
      language: o["xml:lang"],
    }));
}

export const valuesOf = (said: Said[], property: string) =>
  said.filter((one) => one.property === property).map(({ value }) => value);

/** Some properties of many resources, by their prefixed names. */
export async function properties(iris: string[], wanted: string[], signal: AbortSignal) {
  const said = await saidOf(iris, hasProperty(wanted), signal);
  return (iri: string, property: string) => valuesOf(said(iri), property);
}
