// The things of a kind, or the files in a container: filtered, sorted and paged by the store.
import { languageRankOf } from "./language.js";
import { isIri, ref, select } from "./sparql.js";
import { allWordsOf, spellingsOf, wordPattern } from "./spelling.js";
import { loadThings, MAY_NAME, NAMING, type Thing } from "./things.js";

/** Each is a pattern that binds ?v, and what is made of its values. */
const MEASURES = {
  passages: ["?v schema:mentions ?thing", "COUNT(DISTINCT ?v)"],
  files: ["?chunk schema:mentions ?thing ; doc:isChunkOf ?v", "COUNT(DISTINCT ?v)"],
  size: ["?thing doc:file_size_bytes ?v", "MAX(?v)"],
};

export type Measure = keyof typeof MEASURES;
export type Member = { thing: Thing } & Partial<Record<Measure, number>>;

export interface Listing {
  /** Binds ?thing, and ends in a dot. */
  pattern: string;
  measures: Measure[];
  contains?: string;
  /** A measure, or else by name. It starts with "-" for the reverse. */
  sort: string;
  start: number;
  limit: number;
}

/** Sorting millions would outlast `query.timeout`, so only this many are sorted, with all that have the measure. */
export const MOST_SORTED = 20_000;

function narrowed(pattern: string, contains = ""): string {
  const tests = allWordsOf(contains)
    .slice(0, 12)
    .map((word) => `REGEX(?text, "${wordPattern(word, "start")}")`);
  if (tests.length === 0) return `${pattern} FILTER isIRI(?thing)`;
  return `{ SELECT DISTINCT ?thing { ${pattern} ?thing ?p ?o
    BIND (IF(isLiteral(?o) && ${MAY_NAME}, STR(?o), REPLACE(STR(?thing), "^urn:(sha256|quadmill:genid):.*|^.*[/#:]", "")) AS ?text)
    FILTER (isIRI(?thing) && ${tests.join(" && ")}) } }`;
}

const measured = (members: string, measure: Measure) =>
  `SELECT ?thing ("${measure}" AS ?measure) (${MEASURES[measure][1]} AS ?n) { ${members} ${MEASURES[measure][0]} } GROUP BY ?thing`;

/** Binds ?key to the name that `loadThings` would choose, without its accents. Unnamed things go by their IRIs. */
function withName(members: string): string {
  const byProperty = NAMING.reduceRight(
    (rest, property, rank) => `IF(?p = ${property}, "${rank}", ${rest})`,
    '"9"',
  );
  const ranked = `CONCAT(IF(?p = doc:name, "0", ${languageRankOf("?o")}), ${byProperty}, LCASE(STR(?o)))`;
  const plain = [..."acdegilnorstuyz"].reduce(
    (text, letter) => `REPLACE(${text}, "[${spellingsOf(letter).replace(/[A-Za-z]/g, "")}]", "${letter}")`,
    "SUBSTR(?best, 3)",
  );
  return `{ SELECT ?thing (MIN(COALESCE(${ranked}, CONCAT("99", STR(?thing)))) AS ?best) {
      ${members} OPTIONAL { ?thing ?p ?o FILTER (isLiteral(?o) && ${MAY_NAME}) } } GROUP BY ?thing }
    BIND (IF(REGEX(?best, "[^ -~]"), ${plain}, SUBSTR(?best, 3)) AS ?key)`;
}

export async function loadMembers(
  { pattern, measures, contains, sort, start, limit }: Listing,
  signal: AbortSignal,
): Promise<{ total: number; members: Member[] }> {
  const all = narrowed(pattern, contains);
  const some = `{ SELECT DISTINCT ?thing { ${all} } LIMIT ${MOST_SORTED} }`;
  const by = measures.find((measure) => measure === sort.replace(/^-/, ""));
  const keyed = by
    ? `SELECT ?thing (MAX(?n) AS ?key) { { ${measured(all, by)} } UNION { ${some} BIND (0 AS ?n) } } GROUP BY ?thing`
    : withName(some);
  const order = `${sort.startsWith("-") ? "DESC" : "ASC"}(?key) ?thing`;
  const [[count], rows] = await Promise.all([
    select<"total">(`SELECT (COUNT(DISTINCT ?thing) AS ?total) { ${all} }`, signal),
    select<"thing">(
      `SELECT ?thing { { ${keyed} } } ORDER BY ${order} OFFSET ${start} LIMIT ${limit}`,
      signal,
    ),
  ]);

  const iris = rows.map(({ thing }) => thing.value);
  const page = `VALUES ?thing { ${iris.filter(isIri).map(ref).join(" ")} }`;
  const branches = measures.map((measure) => `{ ${measured(page, measure)} }`);
  const [things, figures] = await Promise.all([
    loadThings(iris, signal),
    iris.length > 0
      ? select<"thing" | "measure" | "n">(`SELECT * { ${branches.join(" UNION ")} }`, signal)
      : [],
  ]);
  const figuresOf = (iri: string) =>
    // Some servers answer a group of nothing with a row that has no ?thing.
    figures.flatMap(({ thing, measure, n }) =>
      thing?.value === iri ? [[measure.value, Number(n.value)] as const] : [],
    );
  return {
    total: Number(count?.total.value ?? 0),
    members: iris.map((iri) => ({ thing: things(iri), ...Object.fromEntries(figuresOf(iri)) })),
  };
}
