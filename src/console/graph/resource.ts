// What the graph says of one resource. However many triples it has, the page gets only the first few of each property.
import { OWN_RELATIONS } from "../../own-relations.js";
import { endedFacts } from "./ended.js";
import { languageRank, languageRankOf } from "./language.js";
import { ref, select, type Term } from "./sparql.js";
import { loadThings, type Things } from "./things.js";
import { compact } from "./vocabulary.js";

/** The triples of one property, in one direction. */
export interface Group {
  /** Such as "schema:worksFor". It starts with ^ where the resource is the object, and with ~ for a tie. */
  path: string;
  property: string;
  incoming: boolean;
  count: number;
  /** The first few. */
  values: Term[];
}

export interface Resource {
  groups: Group[];
  things: Things;
}

const FIRST_VALUES = 12;
export const MAX_GROUPS = 100;

/**
 * These link our own passages, statements and merged IRIs to the resource, and are shown as such. When anything
 * else uses these properties, they are shown as facts.
 */
const TIES = [
  "schema:mentions",
  "doc:isChunkOf",
  "rdf:subject",
  "rdf:object",
  "qm:entity",
  "qm:chunk",
  "owl:sameAs",
];
const OURS = "{ ?v doc:isChunkOf ?ours } UNION { ?v qm:chunk ?ours } UNION { ?v qm:mergeReason ?ours }";

export const isTie = ({ path }: Group) => path.startsWith("~");

/** `limits` asks for more values of some groups, by path. */
export async function loadResource(
  iri: string,
  limits: Map<string, number>,
  signal: AbortSignal,
): Promise<Resource> {
  const it = ref(iri);
  // Facts that have ended are left out by MINUS, so that they are looked up once and not for each value.
  const current = (triple: [string, string, string]) =>
    `${triple.join(" ")} MINUS { ${endedFacts(...triple)} }`;
  const counts = await select<"p" | "way" | "count">(
    `SELECT ?p ?way (COUNT(DISTINCT ?v) AS ?count) {
      { ${current([it, "?p", "?v"])} BIND ("" AS ?way) }
      UNION { ${current(["?v", "?p", it])} OPTIONAL { ${OURS} }
        BIND (IF(?p IN (${TIES.join()}) && BOUND(?ours), "~", "^") AS ?way) }
    } GROUP BY ?p ?way ORDER BY ?way ?p LIMIT ${MAX_GROUPS}`,
    signal,
  );
  // A container's members, and the lists that have the resource, get cards of their own too.
  const isHeld = (property: string) =>
    property === "rdf:first" || (property === "dcterms:isPartOf" && /^urn:sha256:\w+$/.test(iri));
  const groups = counts.map(({ p, way, count }): Group => ({
    path: (way.value && isHeld(compact(p.value)) ? "~" : way.value) + compact(p.value),
    property: p.value,
    incoming: way.value !== "",
    count: Number(count.value),
    values: [],
  }));

  const parts = groups.flatMap((group, index) => {
    if (isTie(group)) return [];
    const property = ref(group.property);
    const pattern = current(group.incoming ? ["?v", property, it] : [it, property, "?v"]);
    const untied =
      group.incoming && TIES.includes(compact(group.property)) ? `FILTER NOT EXISTS { ${OURS} }` : "";
    const limit = limits.get(group.path) ?? FIRST_VALUES;
    // The reader's language must be among the first few.
    const order =
      !group.incoming && group.count > limit ? `IF(isLiteral(?v), ${languageRankOf("?v")}, "") ?v` : "?v";
    return `{ SELECT DISTINCT (${index} AS ?group) ?v { ${pattern} ${untied} } ORDER BY ${order} LIMIT ${limit} }`;
  });
  const rows =
    parts.length > 0 ? await select<"group" | "v">(`SELECT * { ${parts.join(" UNION ")} }`, signal) : [];
  for (const { group, v } of rows) groups[Number(group.value)]?.values.push(v);
  for (const { values } of groups)
    values.sort((a, b) => languageRank(a["xml:lang"]) - languageRank(b["xml:lang"]));

  const linked = rows.filter(({ v }) => v.type === "uri").map(({ v }) => v.value);
  return {
    groups,
    things: await loadThings([iri, ...linked, ...groups.map(({ property }) => property)], signal),
  };
}

export const groupAt = ({ groups }: Resource, path: string) => groups.find((group) => group.path === path);

/** For an IRI of which nothing is said but that it was merged: the node that stands for it. */
export function mergedInto(resource: Resource): string | undefined {
  const [node, another] = groupAt(resource, "owl:sameAs")?.values ?? [];
  // Another graph may use the IRI as it is, or have merged it into another node.
  const isOld = groupAt(resource, "qm:mergeReason") && !groupAt(resource, "rdfs:label") && !another;
  return isOld ? node?.value : undefined;
}

/** Quadmill's own bookkeeping, and plain values, are details. What links two things is a fact. */
export const isDetail = ({ path, property, values }: Group) =>
  (/^\^?(doc|qm|rdf|prov):|^schema:mentions$/.test(path) &&
    !OWN_RELATIONS.some((name) => compact(property) === `qm:${name}`)) ||
  values.every(({ type }) => type === "literal");
