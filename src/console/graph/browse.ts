// Ways into the graph for someone who knows none of its terms.
import { wordPattern, wordsOf } from "./spelling.js";
import { isIri, ref, select } from "./sparql.js";
import { loadThings, NAMING, type Thing } from "./things.js";
import { compact } from "./vocabulary.js";

export interface Counted {
  thing: Thing;
  count: number;
}

/** The values of ?thing, named, each with its ?count if the query has one. */
async function counted(query: string, signal: AbortSignal): Promise<Counted[]> {
  const rows = await select<"thing" | "count">(query, signal);
  const things = await loadThings(
    rows.map(({ thing }) => thing.value),
    signal,
  );
  return rows.map(({ thing, count }) => ({ thing: things(thing.value), count: Number(count?.value) }));
}

/** Bookkeeping classes. They say where things came from, and nobody searches for them. */
const MACHINERY = new Set(["qm:Object", "qm:Mention", "doc:Chunk", "rdf:Statement"]);
const MAX_KINDS = 2000;

/** The largest first. */
export async function kinds(signal: AbortSignal): Promise<{ found: Counted[]; more: boolean }> {
  const all = await counted(
    `SELECT ?thing (COUNT(DISTINCT ?member) AS ?count) { ?member a ?thing FILTER isIRI(?thing) }
    GROUP BY ?thing ORDER BY DESC(?count) ?thing LIMIT ${MAX_KINDS}`,
    signal,
  );
  return {
    found: all.filter(({ thing }) => !MACHINERY.has(compact(thing.iri))),
    more: all.length === MAX_KINDS,
  };
}

/** On disk, to compare two IRIs is to look both up. So only the best rows have their ties broken by IRI. */
const best = (query: string, order: string, limit: number) =>
  `SELECT * { { ${query} ORDER BY ${order} LIMIT ${limit} } } ORDER BY ${order} ?thing`;

export const mostMentioned = (signal: AbortSignal) =>
  counted(
    best(
      "SELECT ?thing (COUNT(DISTINCT ?chunk) AS ?count) { ?chunk schema:mentions ?thing } GROUP BY ?thing",
      "DESC(?count)",
      300,
    ),
    signal,
  );

const NAMES = [...NAMING, "skos:altLabel"];
/** For each property. Reading several millions would outlast `query.timeout`. */
const MOST_NAMES = 500_000;

/** Whether `named` leaves some names unread. */
export async function hasTooManyNames(signal: AbortSignal): Promise<boolean> {
  const beyond = NAMES.map(
    (property) => `{ SELECT ?thing { ?thing ${property} ?name } OFFSET ${MOST_NAMES} LIMIT 1 }`,
  );
  return (await select(`SELECT ?thing { ${beyond.join(" UNION ")} } LIMIT 1`, signal)).length > 0;
}

/**
 * The thing with this IRI, or else things with these words in a name. Names that match most come first, then
 * shorter ones. Only if no name has a whole word does the start of one count.
 */
export async function named(text: string, limit: number, signal: AbortSignal): Promise<Thing[]> {
  const queries = [
    isIri(text) &&
      `SELECT (${ref(text)} AS ?thing) { { ${ref(text)} ?p ?o } UNION { ?s ?p ${ref(text)} } } LIMIT 1`,
    nameQuery(text, "whole", limit),
    nameQuery(text, "start", limit),
  ];
  for (const query of queries) {
    const found = query ? await counted(query, signal) : [];
    if (found.length > 0) return found.map(({ thing }) => thing);
  }
  return [];
}

function nameQuery(text: string, extent: "whole" | "start", limit: number): string | undefined {
  const points = wordsOf(text).map(
    (word) => `IF(REGEX(STR(?name), "${wordPattern(word, extent)}"), ${word.length}, 0)`,
  );
  if (points.length === 0) return undefined;
  const patterns = NAMES.map(
    (property) => `{ SELECT ?thing ?name { ?thing ${property} ?name } LIMIT ${MOST_NAMES} }`,
  );
  // An index finds the name as it was typed, however many there are. These characters could be read as syntax.
  if (!/["\\{\p{C}]/u.test(text))
    patterns.push(...NAMES.map((property) => `{ ?thing ${property} "${text}" BIND ("${text}" AS ?name) }`));
  const query = `SELECT ?thing (MAX(?points) AS ?most) (MIN(STRLEN(STR(?name))) AS ?length) {
      ${patterns.join(" UNION ")}
      BIND (${points.join(" + ")} AS ?points)
      FILTER (?points > 0 && isIRI(?thing))
    } GROUP BY ?thing`;
  return best(query, "DESC(?most) ?length", limit);
}
