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

/** On disk, to compare two IRIs is to look both up. So only the best rows have their ties broken by IRI. */
const best = (query: string, order: string, limit: number) =>
  `SELECT ?thing { { ${query} ORDER BY ${order} LIMIT ${limit} } } ORDER BY ${order} ?thing`;

export const mostMentioned = (signal: AbortSignal) =>
  thingsOf(
    best("SELECT ?thing (COUNT(*) AS ?n) { ?chunk schema:mentions ?thing } GROUP BY ?thing", "DESC(?n)", 30),
    signal,
  );

/** Sorting millions would outlast `query.timeout`, so a larger class shows the first that the store finds. */
const MOST_SORTED = 20_000;

export const ofKind = (kind: string, limit: number, signal: AbortSignal) =>
  thingsOf(
    `SELECT ?thing {
      { SELECT DISTINCT ?thing { ?thing a ${ref(kind)} FILTER isIRI(?thing) } LIMIT ${MOST_SORTED} }
    } ORDER BY ?thing LIMIT ${limit}`,
    signal,
  );

/** Nearly every text has these. */
const COMMON =
  /^([a-z]|an|and|are|as|at|by|did|do|does|for|how|in|is|it|of|on|or|the|to|was|what|when|where|which|who)$/;

/** The words that matter. They contain only letters and digits, so they need no escaping in a query. */
export function wordsOf(text: string): string[] {
  const words = [...new Set(text.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu))];
  const rare = words.filter((word) => !COMMON.test(word));
  return (rare.length > 0 ? rare : words).slice(0, 12);
}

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
 * shorter ones.
 */
export async function named(text: string, signal: AbortSignal): Promise<Thing[]> {
  if (isIri(text)) {
    const found = await thingsOf(`SELECT (${ref(text)} AS ?thing) { ${ref(text)} ?p ?o } LIMIT 1`, signal);
    if (found.length > 0) return found;
  }
  const points = wordsOf(text).map((word) => `IF(CONTAINS(?lower, "${word}"), ${word.length}, 0)`);
  if (points.length === 0) return [];
  const patterns = NAMES.map(
    (property) => `{ SELECT ?thing ?name { ?thing ${property} ?name } LIMIT ${MOST_NAMES} }`,
  );
  // An index finds the name as it was typed, however many there are. These characters could be read as syntax.
  if (!/["\\{\p{C}]/u.test(text))
    patterns.push(...NAMES.map((property) => `{ ?thing ${property} "${text}" BIND ("${text}" AS ?name) }`));
  const query = `SELECT ?thing (MAX(?points) AS ?most) (MIN(STRLEN(?lower)) AS ?length) {
      ${patterns.join(" UNION ")}
      BIND (LCASE(STR(?name)) AS ?lower)
      BIND (${points.join(" + ")} AS ?points)
      FILTER (?points > 0 && isIRI(?thing))
    } GROUP BY ?thing`;
  return thingsOf(best(query, "DESC(?most) ?length", 16), signal);
}
