// Facts as sentences, each above the words that back it.
import { useState } from "preact/hooks";
import { counted, number } from "../format.js";
import { backedFacts, type Fact, factKey, otherQuotes, type Quote } from "../graph/evidence.js";
import { type Group, groupAt, isDetail, isTie, type Resource } from "../graph/resource.js";
import { isIri, ref, type Term } from "../graph/sparql.js";
import type { Things } from "../graph/things.js";
import { compact, inWords } from "../graph/vocabulary.js";
import { resourceHref } from "../route.js";
import { useLoad } from "../use-load.js";
import { Card, Loaded, Problem } from "./frame.js";
import { Value } from "./thing.js";

const STEP = 25;

export const More = ({ group, onMore }: { group: Group; onMore: (group: Group) => void }) =>
  group.values.length < group.count ? (
    <button class="link" onClick={() => onMore(group)}>
      Show more of the {number(group.count)}
    </button>
  ) : null;

/** Those that the resource is a part of. */
export function OwnFacts({
  iri,
  resource,
  onMore,
}: {
  iri: string;
  resource: Resource;
  onMore: (group: Group) => void;
}) {
  const self: Term = { type: "uri", value: iri };
  const load = useLoad(
    async (signal) => {
      if (!groupAt(resource, "~rdf:subject") && !groupAt(resource, "~rdf:object")) return [];
      const values = resource.groups.flatMap((group) => group.values);
      const shown = values
        .filter(({ type, value }) => type === "uri" && isIri(value))
        .map(({ value }) => ref(value));
      const patterns = [
        `?statement rdf:subject ${ref(iri)} FILTER (isLiteral(?o) || ?o IN (${shown.join()}))`,
        `?statement rdf:object ${ref(iri)} FILTER (?s IN (${shown.join()}))`,
      ];
      return (await backedFacts(patterns, values.length + 200, signal)).facts;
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
            <FactItem key={group.path + factKey(fact)} fact={fact} self={iri} things={resource.things} />
          )),
          facts.length < group.count && (
            <li key={group.path}>
              <span class="muted">{inWords(group.property)}: </span>
              <More group={group} onMore={onMore} />
            </li>
          ),
        ])}
      </ul>
    </Card>
  );
}

/** Those that were found in a file or in a passage. */
export function StatedFacts({ iri, isFile }: { iri: string; isFile: boolean }) {
  const [limit, setLimit] = useState(STEP);
  const pattern = isFile ? `?chunk doc:isChunkOf ${ref(iri)}` : `?statement qm:chunk ${ref(iri)}`;
  const load = useLoad((signal) => backedFacts([pattern], limit + 1, signal), [limit]);
  if (!load.error && !load.data?.facts.length) return null;
  return (
    <Card title="Facts found in it">
      <Loaded load={load}>
        {({ facts, things }) => (
          <>
            <ul class="rows">
              {facts.slice(0, limit).map((fact) => (
                <FactItem key={factKey(fact)} fact={fact} self={iri} things={things} />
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

function FactItem({
  fact: { subject, property, object, backing },
  self,
  things,
}: {
  fact: Fact;
  self: string;
  things: Things;
}) {
  const [limit, setLimit] = useState(0);
  const others = useLoad(
    async (signal) => (backing && limit > 0 ? otherQuotes(backing.quote.statement, limit, signal) : []),
    [limit],
  );
  const end = (term: Term) =>
    term.type === "uri" && term.value === self ? (
      <bdi class="self">{things(self).name}</bdi>
    ) : (
      <Value term={term} things={things} />
    );
  const hidden = (backing?.count ?? 0) - 1 - limit;
  return (
    <li class="fact">
      <div>
        {end(subject)}{" "}
        <span class="property" title={compact(property)}>
          {inWords(property)}
        </span>{" "}
        {end(object)}
      </div>
      {backing &&
        [backing.quote, ...(others.data ?? [])].map((quote) => (
          <Quotation key={quote.statement} quote={quote} />
        ))}
      {others.error && <Problem error={others.error} />}
      {hidden > 0 && (
        <button class="link" onClick={() => setLimit(limit + STEP)}>
          Also said in {counted(hidden, "other place")}
        </button>
      )}
    </li>
  );
}

const Quotation = ({ quote: { statement, text, file, page } }: { quote: Quote }) => (
  <blockquote>
    <q dir="auto">{text}</q>{" "}
    <a href={resourceHref(statement)} title="Read it in its passage">
      <bdi>{file.name}</bdi>
      {page && `, page ${page}`}
    </a>
  </blockquote>
);
