// The way back from a triple that quotes no passage: to the data file or the rule that gave it.
import { api, type Assertion } from "../api.js";
import type { Fact } from "../graph/evidence.js";
import { Card, Loaded, Problem } from "../parts/frame.js";
import { Icon } from "../parts/icon.js";
import { useGraph } from "../parts/live-graph.js";
import { useKept } from "../place.js";
import { href } from "../route.js";
import { FileBadge } from "./file-state.js";

const STEP = 20;
const MAX_FILES = 1000;

/** A file opens at the row of `subject`. */
function Origin({ assertion: { by, file, name, rule }, subject }: { assertion: Assertion; subject: string }) {
  if (!file)
    return <span>{by === "rule" ? `Concluded by the rule ${rule}` : "Given by the merging of names"}</span>;
  return (
    <>
      <a class="named" data-look="file" href={href("resource", { iri: file, row: subject })}>
        <Icon name="file" />
        <bdi>{name}</bdi>
      </a>{" "}
      <FileBadge iri={file} />
    </>
  );
}

/** A file may say the same through several steps, and in several graphs. */
const distinct = (assertions: Assertion[]) => [
  ...new Map(assertions.map((one) => [one.file ?? `${one.by} ${one.rule}`, one])).values(),
];

export function DescribedIn({ iri }: { iri: string }) {
  const [limit, setLimit] = useKept("origins", STEP);
  const load = useGraph(
    (signal) => api.assertions({ subject: `<${iri}>`, limit: String(limit) }, signal),
    [limit],
  );
  const origins = distinct(load.data?.assertions ?? []).filter(({ by }) => by === "file" || by === "rule");
  if (origins.length === 0 && !load.error) return null;
  return (
    <Card title="Described in">
      {load.error && <Problem error={load.error} />}
      <ul class="rows">
        {origins.map((assertion) => (
          <li>
            <Origin assertion={assertion} subject={iri} />
          </li>
        ))}
      </ul>
      {load.data?.next && limit < MAX_FILES && (
        <button class="more" onClick={() => setLimit(Math.min(limit * 3, MAX_FILES))}>
          Show more files
        </button>
      )}
    </Card>
  );
}

/** Both ends of the fact are IRIs. */
export function OriginsOf({ fact: { subject, property, object } }: { fact: Fact }) {
  const triple = { subject: `<${subject.value}>`, predicate: `<${property}>`, object: `<${object.value}>` };
  const load = useGraph((signal) => api.assertions({ ...triple, limit: String(STEP) }, signal));
  return (
    <Loaded load={load}>
      {({ assertions, next }) => (
        <blockquote>
          {distinct(assertions).map((assertion) => (
            <div>
              <Origin assertion={assertion} subject={subject.value} />
            </div>
          ))}
          {next && "and more files"}
          {assertions.length === 0 && "No file or rule says this now."}
        </blockquote>
      )}
    </Loaded>
  );
}
