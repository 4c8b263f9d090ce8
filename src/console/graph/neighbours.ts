import { groupAt, type Resource } from "./resource.js";
import { ref, select } from "./sparql.js";
import { loadThings, type Thing } from "./things.js";

export interface Neighbour {
  thing: Thing;
  /** How it is linked, in words. */
  links: string[];
  incoming: boolean;
}

const MOST = 14;
const DULL = new Set([
  "rdf:type",
  "rdf:predicate",
  "doc:processedBy",
  "qm:state",
  "qm:location",
  "^qm:content",
]);

/** A file and what it mentions are two steps apart, by way of a passage. The picture joins them directly. */
async function throughPassages(iri: string, resource: Resource, signal: AbortSignal): Promise<Neighbour[]> {
  const incoming = groupAt(resource, "~schema:mentions") !== undefined;
  if (!incoming && !groupAt(resource, "~doc:isChunkOf")) return [];
  const [near, far] = incoming ? ["schema:mentions", "doc:isChunkOf"] : ["doc:isChunkOf", "schema:mentions"];
  const rows = await select<"other">(
    `SELECT ?other { ?chunk ${near} ${ref(iri)} ; ${far} ?other } GROUP BY ?other ORDER BY DESC(COUNT(*)) ?other LIMIT ${MOST}`,
    signal,
  );
  const others = rows.map(({ other }) => other.value);
  const things = await loadThings(others, signal);
  return others.map((other) => ({ thing: things(other), links: ["mentions"], incoming }));
}

/** As many neighbours as fit in a picture, taken in turn from each kind of link. */
export async function loadNeighbours(
  iri: string,
  resource: Resource,
  signal: AbortSignal,
): Promise<{ shown: Neighbour[]; more: boolean }> {
  const direct = resource.groups
    .filter(({ path }) => !DULL.has(path))
    .map(({ property, incoming, values }) =>
      values
        .flatMap((term) => resource.things(term.value).list?.items ?? term)
        .filter(({ type, value }) => type === "uri" && value !== iri)
        .map(({ value }): Neighbour => ({
          thing: resource.things(value),
          links: [resource.things(property).words],
          incoming,
        })),
    );
  const ranked = [...direct, await throughPassages(iri, resource, signal)]
    .flatMap((group) => group.map((neighbour, rank) => ({ neighbour, rank })))
    .sort((a, b) => a.rank - b.rank)
    .map(({ neighbour }) => neighbour);
  const merged = [...Map.groupBy(ranked, ({ thing, incoming }) => `${incoming} ${thing.iri}`).values()].map(
    (same) => ({
      ...same[0]!,
      links: same.flatMap(({ links }) => links),
    }),
  );
  const order = ({ incoming, thing, links }: Neighbour) =>
    `${incoming ? 0 : 1} ${thing.look === "file" ? 0 : 1} ${thing.look} ${links.join()}`;
  return {
    shown: merged.slice(0, MOST).sort((a, b) => order(a).localeCompare(order(b))),
    more: merged.length >= MOST,
  };
}
