// The names and classes of nodes.
import { doc, PREFIXES, qm, rdf, rdfs, schema, skos } from "../rdf/vocabulary.js";
import type { Thing } from "../workspace/lookup-api.js";
import { compare, distinct, groupBy, iriTerm, type Select, type Term, values } from "./select.js";

/** The properties that a name is looked up in, best first. `link` gives a resource each spelling as an rdfs:label. */
export const NAMING = [
  skos("prefLabel"),
  schema("name"),
  rdfs("label"),
  qm("spelling"),
  skos("altLabel"),
  schema("alternateName"),
];

/** So that one query's answer stays small, whatever the nodes have. */
const MAX_ROWS = 50_000;
const MAX_TYPES = 20;
const MAX_TEXT_CHARS = 2000;

export const clipped = (text: string): string =>
  text.length > MAX_TEXT_CHARS ? `${text.slice(0, MAX_TEXT_CHARS).toWellFormed()}…` : text;

/** Such as schema:worksFor. An IRI of another vocabulary stays whole. */
export function compact(iri: string): string {
  const found = Object.entries(PREFIXES).find(([, base]) => iri.startsWith(base));
  return found ? `${found[0]}:${iri.slice(found[1].length)}` : iri;
}

/** The values of a property for a node, in a stable order that has English and untagged text first. */
export type Properties = (iri: string, property: string) => string[];

export async function loadProperties(select: Select, iris: string[], wanted: string[]): Promise<Properties> {
  if (iris.length === 0) return () => [];
  const rows = await select<"s" | "p" | "o">(
    `SELECT DISTINCT ?s ?p ?o { ${values("?s", distinct(iris))} ?s ?p ?o
      FILTER (?p IN (${wanted.map(iriTerm).join(", ")}) && !isBlank(?o)) } ORDER BY ?s ?p STR(?o) LIMIT ${MAX_ROWS}`,
  );
  const foreign = (term: Term) => Number(!/^en\b/i.test(term["xml:lang"] ?? "en"));
  rows.sort((a, b) => foreign(a.o) - foreign(b.o) || compare(a.o.value, b.o.value));
  const found = groupBy(rows, ({ s, p }) => `${s.value} ${p.value}`);
  return (iri, property) => distinct((found.get(`${iri} ${property}`) ?? []).map(({ o }) => o.value));
}

export const namesOf = (of: Properties, iri: string): string[] =>
  distinct(NAMING.flatMap((property) => of(iri, property)).map(clipped)).filter((name) => name.trim());

export async function loadThings(select: Select, iris: string[]): Promise<(iri: string) => Thing> {
  const of = await loadProperties(select, iris, [...NAMING, doc("name"), rdf("type")]);
  return (iri) => ({
    iri,
    name: namesOf(of, iri)[0] ?? of(iri, doc("name"))[0] ?? iri,
    types: of(iri, rdf("type")).slice(0, MAX_TYPES),
  });
}
