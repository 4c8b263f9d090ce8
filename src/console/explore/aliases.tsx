// What `resolve` merged into a resource, why, and how to overrule it.
import { foldName } from "../../fold.js";
import { properties, ref, select } from "../graph/sparql.js";
import type { Thing } from "../graph/things.js";
import { Card, Problem } from "../parts/frame.js";
import { useGraph } from "../parts/live-graph.js";

const MOST = 50;

const REASONS = new Map([
  ["class", "the same name, found with another class"],
  ["decision", "your decision"],
  ["link", "linked by its name"],
]);

async function loadAliases(iri: string, signal: AbortSignal) {
  const rows = await select<"other">(
    `SELECT DISTINCT ?other { ?other owl:sameAs ${ref(iri)} ; qm:mergeReason ?reason } ORDER BY ?other LIMIT ${MOST}`,
    signal,
  );
  const others = rows.map(({ other }) => other.value);
  const of = await properties(others, ["qm:spelling", "qm:mergeReason", "qm:mergedWith"], signal);
  const aliases = others.map((other) => ({
    spelling: of(other, "qm:spelling")[0] ?? other,
    reasons: of(other, "qm:mergeReason"),
    partner: of(other, "qm:mergedWith")[0],
  }));
  // A spelling has an IRI for each class that it was found with.
  return [...new Map(aliases.map((alias) => [JSON.stringify(alias), alias])).values()];
}

/** A row of the table that the param `decisions` names. */
const Decision = ({ cells }: { cells: string[] }) => (
  <code class="decision">
    {cells.map((cell) => (/[",;|\t\n]/.test(cell) ? `"${cell.replaceAll('"', '""')}"` : cell)).join()}
  </code>
);

/** Decisions do not tell these apart, and refuse a row that says that they differ. */
const isOneName = (a: string, b: string) => foldName(a) === foldName(b);

export function Aliases({ thing: { iri, name } }: { thing: Thing }) {
  const { data = [], error } = useGraph((signal) => loadAliases(iri, signal));
  if (data.length === 0 && !error) return null;
  return (
    <Card title="Also known as" aside={data.length === MOST && `The first ${MOST}`}>
      {error && <Problem error={error} />}
      <ul class="rows">
        {data.map(({ spelling, reasons, partner = name }) => (
          <li>
            <div>
              {spelling}{" "}
              <span class="muted">
                ({reasons.map((reason) => REASONS.get(reason) ?? reason).join(", ")}
                {partner !== spelling && `; joined to ${partner}`})
              </span>
            </div>
            {!reasons.includes("decision") && !reasons.includes("class") && !isOneName(spelling, partner) && (
              <small class="muted">
                To split them: <Decision cells={[spelling, partner, "different"]} />
              </small>
            )}
          </li>
        ))}
        <li class="muted">
          <small>
            Add such a line to the file that the param <code>decisions</code> of the step <code>resolve</code>{" "}
            names, and run the source. If that file has another delimiter than the comma, use that one. To
            join another name: <Decision cells={["Other name", name, "same"]} />
          </small>
        </li>
      </ul>
    </Card>
  );
}
