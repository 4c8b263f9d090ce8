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

/** The values of a property, given by its prefixed name, for a resource. */
export type Properties = (iri: string, property: string) => string[];

/** Some properties of many resources, in one query. */
export async function properties(iris: string[], wanted: string[], signal: AbortSignal): Promise<Properties> {
  const subjects = [...new Set(iris)].filter(isIri).map(ref);
  const query = `SELECT DISTINCT ?s ?p ?o { VALUES ?s { ${subjects.join(" ")} } ?s ?p ?o FILTER (?p IN (${wanted.join(", ")})) }`;
  const rows = subjects.length > 0 ? await select<"s" | "p" | "o">(query, signal) : [];
  const found = Map.groupBy(rows, ({ s, p }) => `${s.value} ${compact(p.value)}`);
  return (iri, property) => (found.get(`${iri} ${property}`) ?? []).map(({ o }) => o.value).sort();
}
