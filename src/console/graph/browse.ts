// Ways into the graph for someone who knows none of its terms.
import { isIri, ref, select } from "./sparql.js";
import { loadThings, NAMING, type Thing } from "./things.js";

export async function kinds(signal: AbortSignal): Promise<{ iri: string; count: number }[]> {
  const query = `SELECT ?kind (COUNT(DISTINCT ?thing) AS ?count) { ?thing a ?kind FILTER isIRI(?kind) }
    GROUP BY ?kind ORDER BY DESC(?count) ?kind LIMIT 60`;
  const rows = await select<"kind" | "count">(query, signal);
  return rows.map(({ kind, count }) => ({ iri: kind.value, count: Number(count.value) }));
}

/** The values of ?thing, named. */
async function thingsOf(query: string, signal: AbortSignal): Promise<Thing[]> {
  const iris = (await select<"thing">(query, signal)).map(({ thing }) => thing.value);
  return iris.map(await loadThings(iris, signal));
}

export const mostMentioned = (signal: AbortSignal) =>
  thingsOf(
    `SELECT ?thing { ?chunk schema:mentions ?thing } GROUP BY ?thing ORDER BY DESC(COUNT(*)) ?thing LIMIT 30`,
    signal,
  );

export const ofKind = (kind: string, limit: number, signal: AbortSignal) =>
  thingsOf(
    `SELECT DISTINCT ?thing { ?thing a ${ref(kind)} FILTER isIRI(?thing) } ORDER BY ?thing LIMIT ${limit}`,
    signal,
  );

/** Only letters and digits, so a word needs no escaping in a query or in a pattern. */
export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];

/** Things with all the words in one of their names, the shortest names first; or the one whose IRI this is. */
export async function named(text: string, signal: AbortSignal): Promise<Thing[]> {
  if (isIri(text)) {
    const found = await thingsOf(`SELECT (${ref(text)} AS ?thing) { ${ref(text)} ?p ?o } LIMIT 1`, signal);
    if (found.length > 0) return found;
  }
  const tests = wordsOf(text)
    .slice(0, 12)
    .map((word) => `CONTAINS(LCASE(STR(?name)), "${word}")`);
  if (tests.length === 0) return [];
  const patterns = [...NAMING, "skos:altLabel"].map((property) => `{ ?thing ${property} ?name }`);
  const query = `SELECT ?thing { ${patterns.join(" UNION ")} FILTER (isIRI(?thing) && ${tests.join(" && ")}) }
    GROUP BY ?thing ORDER BY MIN(STRLEN(STR(?name))) ?thing LIMIT 24`;
  return thingsOf(query, signal);
}

export async function termsInUse(role: "property" | "class"): Promise<string[]> {
  const pattern = role === "class" ? "?s a ?term" : "?s ?term ?o";
  const rows = await select<"term">(`SELECT DISTINCT ?term { ${pattern} } LIMIT 2000`);
  return rows.map(({ term }) => term.value).sort();
}
