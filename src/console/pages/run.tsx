import { api, type Run } from "../api.js";
import { bytes, duration, fullTime, number } from "../format.js";
import { Cause } from "../parts/cause.js";
import { Card, Figure, Heading, Loaded } from "../parts/frame.js";
import { Pipeline } from "../parts/pipeline.js";
import { Progress, RunStatus } from "../parts/run-status.js";
import { href } from "../route.js";
import { useLoad } from "../use-load.js";

/** Those after the first five show only when they are not 0. */
const COUNTS: [keyof Run["counts"], string][] = [
  ["listed", "Listed"],
  ["ingested", "Ingested"],
  ["unchanged", "Unchanged"],
  ["failed", "Failed"],
  ["quads_added", "Quads added"],
  ["quads_removed", "Quads removed"],
  ["duplicates", "Already known"],
  ["updated", "Updated"],
  ["unread", "Not wholly read"],
  ["skipped", "Skipped"],
  ["retracted", "Retracted"],
  ["gone", "Gone"],
  ["deleted", "Deleted"],
];

export function RunPage({ id }: { id: string }) {
  const load = useLoad(
    (signal) => api.run(id, signal),
    [],
    (run) => (run?.status === "running" ? 1000 : undefined),
  );
  return (
    <Loaded load={load}>
      {(run) => (
        <>
          <Heading
            above={<a href={href("runs", { source: run.source })}>Runs</a>}
            title={`Run of ${run.source}`}
            below={
              <>
                <RunStatus status={run.status} /> {fullTime(run.started_at)} · {duration(run.ms)} ·{" "}
                <code>{run.run_id}</code>
              </>
            }
          />
          <Card title="Counts">
            {run.status === "running" && <Progress {...run} />}
            <dl class="figures">
              {COUNTS.filter(([name], index) => index < 5 || run.counts[name]).map(([name, label]) => (
                <Figure key={name} label={label}>
                  {number(run.counts[name] ?? 0)}
                </Figure>
              ))}
              <Figure label="Read">{bytes(run.counts.bytes_read)}</Figure>
            </dl>
          </Card>
          <Card title="Pipeline" aside={run.pipeline}>
            <Pipeline run={run} />
          </Card>
          {run.errors.length > 0 && (
            <Card
              title="Errors"
              aside={<a href={href("failures", { source: run.source })}>What is still failing</a>}
            >
              <Problems problems={run.errors} />
            </Card>
          )}
          {run.warnings.length > 0 && (
            <Card title="Warnings">
              <Problems problems={run.warnings} />
            </Card>
          )}
        </>
      )}
    </Loaded>
  );
}

const Problems = ({ problems }: { problems: Run["errors"] }) => (
  <ul class="rows">
    {problems.map((problem, index) => (
      <Cause key={index} problem={problem} />
    ))}
  </ul>
);
