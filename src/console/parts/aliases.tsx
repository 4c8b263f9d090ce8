// What `resolve` merged into a resource, and why.
import { properties, ref, select } from "../graph/sparql.js";
import { useLoad } from "../use-load.js";
import { Card, Problem } from "./frame.js";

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
  return others.map((other) => ({
    iri: other,
    spelling: of(other, "qm:spelling")[0] ?? other,
    reasons: of(other, "qm:mergeReason").map((reason) => REASONS.get(reason) ?? reason),
    partner: of(other, "qm:mergedWith")[0],
  }));
}

export function Aliases({ iri }: { iri: string }) {
  const { data = [], error } = useLoad((signal) => loadAliases(iri, signal));
  if (data.length === 0 && !error) return null;
  return (
    <Card title="Also known as" aside={data.length === MOST && `The first ${MOST}`}>
      {error && <Problem error={error} />}
      <ul class="rows">
        {data.map(({ iri: other, spelling, reasons, partner }) => (
          <li key={other} title={other}>
            <div>
              {spelling}{" "}
              <span class="muted">
                ({reasons.join(", ")}
                {partner && partner !== spelling && `; joined to ${partner}`})
              </span>
            </div>
          </li>
        ))}
      </ul>
    </Card>
  );
}
