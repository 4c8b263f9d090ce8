// The triples that count as facts, read a bounded number at a time.
import { compare, iriTerm, isNode, type Select, selectEach, type Term, values } from "./select.js";
import { NAMING } from "./things.js";

/** A fact as seen from one of its ends. */
export interface Link {
  near: string;
  far: Term;
  property: string;
  /** Whether `near` is the object. */
  incoming: boolean;
  statements: number;
  ended: boolean;
}

/** Which facts to read. */
export interface Reach {
  near: string[];
  incoming: boolean;
  includeEnded: boolean;
  property?: string;
  /** A further condition on ?p and ?far. */
  filter?: string;
}

/** Names and classes, and what ties a node to passages, statements, merges and validation reports. */
const NOT_FACTS = [
  ...NAMING.map(iriTerm),
  ..."rdf:type rdf:subject rdf:predicate rdf:object qm:entity qm:chunk qm:mergeReason qm:mergedWith".split(
    " ",
  ),
  ..."sh:focusNode sh:value sh:resultPath sh:sourceShape".split(" "),
].join(", ");

/** A fact has ended if a statement says so, unless another starts it later. "~" sorts after every date. */
const ENDED = `(MAX(IF(BOUND(?ending), COALESCE(STR(?end), "~"), "")) > MAX(COALESCE(STR(?start), "")))`;

/**
 * One row for each fact, with ?near, ?p, ?far, ?statements and ?ended. An ended fact may have no plain triple, and
 * one from a table has no statement, so both are read. The parts are grouped and not joined: Oxigraph would read all
 * of a hub's statements again for each one that ends.
 */
function linkQuery({ near, incoming, includeEnded, property, filter = "true" }: Reach, tag = ""): string {
  const [subject, object] = incoming ? ["?far", "?near"] : ["?near", "?far"];
  const [toNear, toFar] = incoming ? ["rdf:object", "rdf:subject"] : ["rdf:subject", "rdf:object"];
  const p = property ? iriTerm(property) : "?p";
  const start = values("?near", near);
  const parts = `${toNear} ?near ; rdf:predicate ${p} ; ${toFar} ?far`;
  // Mentions may outnumber facts by far, so they are the first to be dropped.
  const isFact = `IF(sameTerm(?p, schema:mentions) && STRSTARTS(STR(${subject}), "urn:sha256:"), false,
    ?p NOT IN (${NOT_FACTS}) && !isBlank(?far) && ${filter})`;
  return `SELECT ${tag} ?near ?p ?far (COUNT(DISTINCT ?statement) AS ?statements) (${ENDED} AS ?ended) {
    { ${start} ${subject} ${p} ${object} }
    UNION { ${start} ?statement ${parts} ; qm:chunk ?chunk }
    UNION { ${start} ?ending ${parts} ; qm:ended true OPTIONAL { ?ending schema:endDate ?end } }
    UNION { ${start} ?begun ${parts} ; schema:startDate ?start FILTER NOT EXISTS { ?begun qm:ended true } }
    ${property ? `BIND (${p} AS ?p)` : ""}
    FILTER (${isFact})
  } GROUP BY ?near ?p ?far ${includeEnded ? "" : `HAVING (!${ENDED})`}`;
}

/** How many facts each property has, the commonest first. */
export async function countLinks(
  select: Select,
  reach: Reach,
): Promise<{ property: string; count: number }[]> {
  const rows = await select<"count", "p">(
    `SELECT ?p (COUNT(*) AS ?count) { { ${linkQuery(reach)} } } GROUP BY ?p ORDER BY DESC(?count) ?p LIMIT 5000`,
  );
  return rows.flatMap(({ p, count }) =>
    p && isNode(p) ? { property: p.value, count: Number(count.value) } : [],
  );
}

/** For each reach, its first facts: current ones before ended ones, and those with most statements first. */
export async function loadLinks(select: Select, reaches: Reach[], limit: number): Promise<Link[][]> {
  const found = await selectEach<Reach, "near" | "p" | "statements" | "ended", "far">(
    select,
    reaches,
    (reach, tag) =>
      `${linkQuery(reach, tag)} ORDER BY ?ended DESC(?statements) STR(?far) ?p ?near LIMIT ${limit}`,
  );
  return found.map((rows, index) =>
    rows
      .flatMap(({ near, p, far, statements, ended }): Link[] => {
        if (!far || !isNode(p) || (far.type === "uri" && !isNode(far))) return [];
        const counts = { statements: Number(statements.value), ended: ["true", "1"].includes(ended.value) };
        return [{ near: near.value, far, property: p.value, incoming: reaches[index]!.incoming, ...counts }];
      })
      .sort(bestFirst),
  );
}

/** The same from both ends of a fact. */
export function linkKey({ near, far, property, incoming }: Link): string {
  const ends = incoming ? [far.value, near] : [near, far.value];
  return JSON.stringify([...ends, property, far.type, far["xml:lang"], far.datatype]);
}

export const bestFirst = (a: Link, b: Link): number =>
  Number(a.ended) - Number(b.ended) || b.statements - a.statements || compare(linkKey(a), linkKey(b));
