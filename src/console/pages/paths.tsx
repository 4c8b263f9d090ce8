// How two things are connected.
import { foldText } from "../../fold.js";
import { api } from "../api.js";
import { FactItem } from "../explore/fact.js";
import { counted } from "../format.js";
import { named } from "../graph/browse.js";
import { backedFacts, type Fact, factKey } from "../graph/evidence.js";
import { ref } from "../graph/sparql.js";
import { loadThings, type Thing } from "../graph/things.js";
import { Card, Empty, Heading, Loaded } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { Choice, TextFilter } from "../parts/list.js";
import { IfWhole, useGraph } from "../parts/live-graph.js";
import { kindOf, ThingLink } from "../parts/thing.js";
import { hereWith, param } from "../route.js";
import type { Load } from "../use-load.js";

const MAX_PATHS = 10;

/** `chosen` is set if the text is the IRI of a thing, or the name of only one. */
async function loadEnd(text: string | undefined, signal: AbortSignal) {
  const found = text ? await named(text, 12, signal) : [];
  const exact = found.filter(
    ({ iri, names }) => iri === text || names.map(foldText).includes(foldText(text ?? "")),
  );
  const [chosen, another] = exact.length > 0 ? exact : found;
  return { text, found, chosen: another ? undefined : chosen };
}

type End = Awaited<ReturnType<typeof loadEnd>>;

export function PathsPage() {
  const [fromText, toText, steps = "4", ended] = ["from", "to", "steps", "ended"].map(param);
  const from = useGraph((signal) => loadEnd(fromText, signal), [fromText]);
  const to = useGraph((signal) => loadEnd(toText, signal), [toText]);
  const [start, goal] = [from.data?.chosen, to.data?.chosen];
  const query = { from: start?.iri, to: goal?.iri, max_length: steps, include_ended: ended };
  const lengths = ["2", "3", "4", "5", "6"].map(
    (most) => [most === "4" ? "" : most, `Up to ${most} steps`] as const,
  );
  return (
    <>
      <Heading title="Paths" below="The chains of facts between two things, shortest first">
        <Choice name="steps" label="Length" options={lengths} />
        <Choice
          name="ended"
          label="Facts"
          options={[
            ["", "Current facts"],
            ["true", "Also ended facts"],
          ]}
        />
      </Heading>
      <div class="columns">
        <EndCard name="from" title="From" load={from} />
        <EndCard name="to" title="To" load={to} />
      </div>
      {start && goal && <Found key={JSON.stringify(query)} query={query} />}
    </>
  );
}

function EndCard({ name, title, load }: { name: string; title: string; load: Load<End> }) {
  const { chosen, text } = load.data ?? {};
  // An IRI is no text to edit.
  if (chosen && chosen.iri === text) {
    return (
      <Card title={title} aside={<a href={hereWith({ [name]: undefined })}>Change</a>}>
        <ThingLink thing={chosen} chip />
      </Card>
    );
  }
  const choice = (thing: Thing) => (
    <a class="chip" data-look={thing.look} href={hereWith({ [name]: thing.iri })} title={kindOf(thing)}>
      <Icon name={thing.look} />
      <bdi>{thing.name}</bdi>
    </a>
  );
  return (
    <Card title={title} aside={<TextFilter name={name} label={`${title} which name?`} />}>
      <Loaded load={load}>
        {({ found }) => (
          <div class="chips">
            {chosen ? (
              <ThingLink thing={chosen} chip />
            ) : found.length > 0 ? (
              ["Choose one:", found.map(choice)]
            ) : null}
            {!text && <span class="muted">Type a name, and press Enter.</span>}
            {text && found.length === 0 && <IfWhole>Nothing has such a name.</IfWhole>}
          </div>
        )}
      </Loaded>
    </Card>
  );
}

type Query = Record<string, string | undefined>;

/** The daemon finds the paths. Their names and quotes are loaded as on any other page. */
async function loadPaths(query: Query, signal: AbortSignal) {
  const found = await api.paths({ ...query, limit: String(MAX_PATHS) }, signal);
  const paths = found.paths.map(({ nodes, facts }) => ({
    nodes: nodes.map(({ iri }) => iri),
    facts: facts.map(({ subject, property, object }): Fact => ({
      subject: { type: "uri", value: subject.iri },
      property,
      object: { type: "uri", value: "iri" in object ? object.iri : object.value },
    })),
  }));
  const all = [...new Map(paths.flatMap(({ facts }) => facts).map((fact) => [factKey(fact), fact])).values()];
  const triples = all.map(({ subject, property, object }) => [subject.value, property, object.value]);
  const patterns = [
    `VALUES (?s ?p ?o) { ${triples.map((triple) => `(${triple.map(ref).join(" ")})`).join(" ")} }`,
  ];
  const [things, backed] = await Promise.all([
    loadThings([...triples.flat(), found.from.iri], signal),
    all.length > 0 ? backedFacts({ patterns, which: "all", limit: all.length }, signal) : undefined,
  ]);
  const backing = new Map(backed?.facts.map((fact) => [factKey(fact), fact]));
  return { paths, things, backing, truncated: found.truncated };
}

function Found({ query }: { query: Query }) {
  const load = useGraph((signal) => loadPaths(query, signal));
  return (
    <Loaded load={load}>
      {({ paths, things, backing, truncated }) => (
        <>
          {paths.length === 0 && (
            <IfWhole>
              <Empty icon="paths" title={`No path of up to ${query.max_length} steps`}>
                Only facts make a path. To be named in one passage is not enough.
              </Empty>
            </IfWhole>
          )}
          {paths.map(({ nodes, facts }, index) => (
            <Card title={`Path ${index + 1}`} aside={counted(nodes.length - 1, "step")}>
              <div class="chips chain">
                {nodes.map((iri) => (
                  <span>
                    <ThingLink thing={things(iri)} chip />
                  </span>
                ))}
              </div>
              <ul class="rows">
                {facts.map((fact) => (
                  <FactItem key={factKey(fact)} fact={backing.get(factKey(fact)) ?? fact} things={things} />
                ))}
              </ul>
            </Card>
          ))}
          {paths.length === MAX_PATHS && <p class="muted">These are the {MAX_PATHS} shortest.</p>}
          {truncated && (
            <p class="muted">Some things have too many links to follow, so a path may be missing.</p>
          )}
        </>
      )}
    </Loaded>
  );
}
