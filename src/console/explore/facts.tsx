// The cards of facts on a resource's page.
import { number } from "../format.js";
import { backedFacts, type Fact, factKey } from "../graph/evidence.js";
import { listsWith } from "../graph/lists.js";
import { type Group, groupAt, isDetail, isTie, type Resource } from "../graph/resource.js";
import { isIri, ref, type Term } from "../graph/sparql.js";
import { loadThings } from "../graph/things.js";
import { Card, Loaded, Problem } from "../parts/frame.js";
import { useGraph } from "../parts/live-graph.js";
import { useKept } from "../place.js";
import { useLoad } from "../use-load.js";
import { FactItem } from "./fact.js";

const STEP = 25;

export interface ResourceProps {
  iri: string;
  resource: Resource;
  onMore: (group: Group) => void;
}

export const More = ({ group, onMore }: { group: Group; onMore: (group: Group) => void }) =>
  group.values.length < group.count ? (
    <button class="link" onClick={() => onMore(group)}>
      Show more of the {number(group.count)}
    </button>
  ) : null;

const hasStatements = (resource: Resource) =>
  Boolean(groupAt(resource, "~rdf:subject") ?? groupAt(resource, "~rdf:object"));

/** Those that the resource is a part of. */
export function OwnFacts({ iri, resource, onMore }: ResourceProps) {
  const self: Term = { type: "uri", value: iri };
  const load = useLoad(
    async (signal) => {
      if (!hasStatements(resource)) return [];
      const values = resource.groups.flatMap((group) => group.values);
      const shown = values
        .filter(({ type, value }) => type === "uri" && isIri(value))
        .map(({ value }) => ref(value));
      const patterns = [
        `?statement rdf:subject ${ref(iri)} FILTER (isLiteral(?o) || ?o IN (${shown.join()}))`,
        `?statement rdf:object ${ref(iri)} FILTER (?s IN (${shown.join()}))`,
      ];
      return (await backedFacts({ patterns, which: "current", limit: values.length + 200 }, signal)).facts;
    },
    [resource],
  );
  const backing = new Map(load.data?.map((fact) => [factKey(fact), fact.backing]));
  const factsOf = ({ values, property, incoming }: Group) =>
    values
      .map((value): Fact =>
        incoming ? { subject: value, property, object: self } : { subject: self, property, object: value },
      )
      .map((fact) => ({ ...fact, backing: backing.get(factKey(fact)) }));
  const groups = resource.groups
    .filter((group) => !isTie(group))
    .map((group) => ({ group, facts: factsOf(group) }))
    .filter(({ group, facts }) => !isDetail(group) || facts.some((fact) => fact.backing));
  if (groups.length === 0) return null;

  return (
    <Card title="Facts">
      {load.error && <Problem error={load.error} />}
      <ul class="rows">
        {groups.flatMap(({ group, facts }) => [
          ...facts.map((fact) => (
            <FactItem
              key={group.path + factKey(fact)}
              fact={fact}
              self={iri}
              things={resource.things}
              pending={load.busy}
            />
          )),
          facts.length < group.count && (
            <li key={group.path}>
              <span class="muted">{resource.things(group.property).words}: </span>
              <More group={group} onMore={onMore} />
            </li>
          ),
        ])}
      </ul>
    </Card>
  );
}

/** The cards of facts that are no plain triples of the resource. Each shows only if it has any. */
export function OtherFacts({ iri, resource, passage = "" }: ResourceProps & { passage?: string }) {
  const [it, { look }] = [ref(iri), resource.things(iri)];
  const found = look === "file" ? `?chunk doc:isChunkOf ${it}` : `?statement qm:chunk ${it}`;
  const own = [`?statement rdf:subject ${it}`, `?statement rdf:object ${it}`];
  async function inLists(_: number, signal: AbortSignal) {
    const facts = await listsWith(iri, signal);
    const named = facts.flatMap(({ subject, property, object }) => [subject.value, property, object.value]);
    return { facts, things: await loadThings([iri, ...named], signal) };
  }
  return (
    <>
      {isIri(passage) && (groupAt(resource, "~doc:isChunkOf")?.count ?? 0) > 1 && (
        <FactsCard
          key={passage}
          title="Facts in this passage"
          self={iri}
          find={(limit, signal) =>
            backedFacts({ patterns: [`?statement qm:chunk ${ref(passage)}`], which: "all", limit }, signal)
          }
        />
      )}
      {(look === "file" || look === "passage") && (
        <FactsCard
          title="Facts found in it"
          self={iri}
          find={(limit, signal) => backedFacts({ patterns: [found], which: "all", limit }, signal)}
        />
      )}
      {hasStatements(resource) && (
        <FactsCard
          title="Facts that have ended"
          self={iri}
          find={(limit, signal) => backedFacts({ patterns: own, which: "ended", limit }, signal)}
        />
      )}
      {groupAt(resource, "~rdf:first") && <FactsCard title="Lists that have it" self={iri} find={inLists} />}
    </>
  );
}

interface CardProps {
  title: string;
  self: string;
  find: (limit: number, signal: AbortSignal) => ReturnType<typeof backedFacts>;
}

function FactsCard({ title, self, find }: CardProps) {
  const [limit, setLimit] = useKept(title, STEP);
  const load = useGraph((signal) => find(limit + 1, signal), [limit]);
  if (!load.error && !load.data?.facts.length) return null;
  return (
    <Card title={title}>
      <Loaded load={load}>
        {({ facts, things }) => (
          <>
            <ul class="rows">
              {facts.slice(0, limit).map((fact) => (
                <FactItem key={factKey(fact)} fact={fact} self={self} things={things} />
              ))}
            </ul>
            {facts.length > limit && (
              <button class="more" onClick={() => setLimit(limit + STEP)}>
                Show more facts
              </button>
            )}
          </>
        )}
      </Loaded>
    </Card>
  );
}
