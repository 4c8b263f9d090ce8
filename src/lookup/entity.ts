// All that the graph says of one entity, up to a limit.
import { qm, rdf } from "../rdf/vocabulary.js";
import { localName } from "../steps/entities/entity.js";
import type { Entity, EntityOptions, Fact, Neighbour } from "../workspace/lookup-api.js";
import { loadFacts, withoutGaps } from "./facts.js";
import { findEntity } from "./find.js";
import { countLinks, type Link, linkKey, loadLinks, type Reach } from "./links.js";
import { checkRange, compare, distinct, groupBy, inTurn, type Select, values } from "./select.js";
import { compact, loadProperties, NAMING, namesOf } from "./things.js";

const MAX_FACTS = 500;
const MAX_NAMES = 200;

export async function lookUpEntity(
  select: Select,
  name: string,
  { limit = 50, property, include_ended = false }: EntityOptions,
): Promise<Entity> {
  checkRange("The limit of facts", limit, MAX_FACTS);
  const { iri, iris } = await findEntity(select, name);
  const of = await loadProperties(select, iris, [
    ...NAMING,
    rdf("type"),
    qm("mergeReason"),
    qm("mergedWith"),
  ]);
  const names = distinct(iris.flatMap((one) => namesOf(of, one)));
  const [mentions] = await select<"count">(
    `SELECT (COUNT(DISTINCT ?chunk) AS ?count) { ${values("?it", iris)} ?chunk schema:mentions ?it
      FILTER STRSTARTS(STR(?chunk), "urn:sha256:") }`,
  );
  const { links, total } = await firstLinks(select, iris, { limit, property, include_ended });
  const facts = await loadFacts(select, links);
  return {
    iri,
    name: names[0] ?? iri,
    types: distinct(iris.flatMap((one) => of(one, rdf("type")))).slice(0, MAX_NAMES),
    names: names.slice(0, MAX_NAMES),
    merges: iris.slice(1).map((other) =>
      withoutGaps({
        iri: other,
        spelling: of(other, qm("spelling"))[0],
        reason: of(other, qm("mergeReason"))[0],
        merged_with: of(other, qm("mergedWith"))[0],
      }),
    ),
    mentions: Number(mentions?.count.value ?? 0),
    facts,
    total_facts: total,
    neighbours: neighboursOf(facts, iris),
  };
}

/** Taken in turn from each property and direction, so that a company's thousand staff do not hide its owner. */
async function firstLinks(
  select: Select,
  near: string[],
  { limit, property, include_ended }: { limit: number; property?: string; include_ended: boolean },
): Promise<{ links: Link[]; total: number }> {
  const groups: (Reach & { property: string; count: number })[] = [];
  for (const incoming of [false, true]) {
    const reach = { near, incoming, includeEnded: include_ended };
    const counts = await countLinks(select, { ...reach, filter: "?p != owl:sameAs" });
    const wanted = counts.filter(
      (one) => !property || [one.property, compact(one.property), localName(one.property)].includes(property),
    );
    groups.push(...wanted.map((one) => ({ ...reach, ...one })));
  }
  groups.sort((a, b) => compare(a.property, b.property));
  const read = groups.slice(0, limit);
  // The fewest from each group that fill the limit.
  let each = 1;
  while (each < limit && read.reduce((sum, { count }) => sum + Math.min(count, each), 0) < limit) each++;

  const taken = inTurn(await loadLinks(select, read, each)).slice(0, limit);
  // A fact that links the entity to itself is found from both ends.
  const links = [...groupBy(taken, linkKey).values()].map(([link]) => link!);
  const total = groups.reduce((sum, { count }) => sum + count, 0) - (taken.length - links.length);
  return {
    links: links.sort((a, b) => Number(a.ended) - Number(b.ended) || compare(a.property, b.property)),
    total,
  };
}

function neighboursOf(facts: Fact[], own: string[]): Neighbour[] {
  const ends = facts.flatMap(({ subject, property, object }) =>
    [subject, object].flatMap((end) => ("iri" in end && !own.includes(end.iri) ? { end, property } : [])),
  );
  return Array.from(groupBy(ends, ({ end }) => end.iri).values(), (same) => ({
    ...same[0]!.end,
    properties: distinct(same.map(({ property }) => property)),
  }));
}
