// The facts that a run added and removed. They come from the history, and their names from today's graph.
import { api, type FactChange, type Run } from "../api.js";
import { shortened } from "../format.js";
import { isIri, type Term } from "../graph/sparql.js";
import { loadThings, type Things } from "../graph/things.js";
import { RequestError } from "../http.js";
import { Card, Loaded } from "../parts/frame.js";
import { Choice, Pager, TextFilter } from "../parts/list.js";
import { type Column, Table } from "../parts/table.js";
import { ThingLink, Value } from "../parts/thing.js";
import { href, param } from "../route.js";
import { useLoad } from "../use-load.js";
import { Change } from "./changed-files.js";

const WHY_NONE: Partial<Record<string, string>> = {
  no_history: 'Set "history" in the configuration to see the facts that later runs change.',
  before_history: "The history does not reach back to this run.",
};

/** An IRI, or a literal as in N-Triples, whose escapes are all JSON's too. */
function termOf(object: string): Term {
  const [, text, language] = /^(".*")(?:@(.+)|\^\^<.*>)?$/s.exec(object) ?? [];
  if (text === undefined) return { type: "uri", value: object };
  const value = JSON.parse(text.replace(/\p{Cc}/gu, " ")) as string;
  return { type: "literal", value: shortened(value, 300), "xml:lang": language };
}

const columnsOf = (things: Things): Column<FactChange>[] => [
  { title: "Change", look: "narrow", cell: Change },
  {
    title: "Fact",
    cell: ({ subject, predicate, object }) => (
      <div class="beside">
        <ThingLink thing={things(subject)} />
        <span class="muted" title={predicate}>
          {things(predicate).words}
        </span>
        <Value term={termOf(object)} things={things} />
      </div>
    ),
  },
];

async function loadFacts(runId: string, query: Record<string, string | undefined>, signal: AbortSignal) {
  const page = await api.runFacts(runId, { ...query, limit: "25" }, signal);
  const iris = page.facts
    .flatMap(({ subject, predicate, object }) => [subject, predicate, object])
    .filter(isIri);
  // A store that is down leaves things unnamed, and hides no fact.
  const things = await loadThings(iris, signal).catch(() => loadThings([], signal));
  return { ...page, things };
}

export function ChangedFacts({ run: { run_id } }: { run: Run }) {
  const query = { change: param("fact"), contains: param("contains"), after: param("facts_after") };
  const load = useLoad((signal) => loadFacts(run_id, query, signal), Object.values(query));
  const whyNone = load.error instanceof RequestError && WHY_NONE[load.error.code];
  if (whyNone) return <p class="muted">{whyNone}</p>;
  const isFiltered = Boolean(query.change ?? query.contains);
  const filters = (isFiltered || Boolean(load.data?.facts.length)) && (
    <>
      <TextFilter name="contains" label="Filter facts" pager="facts_after" />
      <Choice
        name="fact"
        label="Change of fact"
        pager="facts_after"
        options={[
          ["", "All"],
          ["added", "Added"],
          ["removed", "Removed"],
        ]}
      />
    </>
  );
  const none = isFiltered
    ? "No fact passes these filters."
    : "This run changed no facts, only files and their text.";
  return (
    <Card title="Facts changed" aside={filters}>
      <Loaded load={load}>
        {({ facts, things, next }) =>
          facts.length === 0 ? (
            <p class="muted">{(next ?? query.after) ? "None in this part of the run." : none}</p>
          ) : (
            <Table label="Changed facts" columns={columnsOf(things)} rows={facts} />
          )
        }
      </Loaded>
      <Pager name="facts_after" next={load.data?.next} />
      {load.data && (
        <footer>
          <a href={href("search", { at: run_id })}>Explore the graph as this run left it</a>
        </footer>
      )}
    </Card>
  );
}
