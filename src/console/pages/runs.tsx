import { api, type RunSummary } from "../api.js";
import { duration, number } from "../format.js";
import { Empty, Heading, Loaded, Time } from "../parts/frame.js";
import { type ListProps, Pager, revision, SourceFilter } from "../parts/list.js";
import { outcome, RunStatus } from "../parts/run-status.js";
import { type Column, Table } from "../parts/table.js";
import { href } from "../route.js";
import { useLoad } from "../use-load.js";

const COLUMNS: Column<RunSummary>[] = [
  {
    title: "Started",
    cell: (run) => (
      <a href={href("run", { id: run.run_id })}>
        <Time iso={run.started_at} />
      </a>
    ),
  },
  { title: "Source", cell: (run) => <bdi>{run.source}</bdi> },
  { title: "Status", cell: (run) => <RunStatus status={run.status} /> },
  { title: "Outcome", look: "optional", cell: (run) => run.error?.message ?? outcome(run) },
  {
    title: "Quads",
    look: "numeric optional",
    cell: ({ counts }) => `+${number(counts.quads_added)} −${number(counts.quads_removed)}`,
  },
  { title: "Took", look: "numeric optional", cell: (run) => duration(run.ms) },
];

export function RunsPage({ status, source, after }: ListProps) {
  const load = useLoad(
    (signal) => api.runs({ source, after }, signal),
    [source, after, revision(status)],
    (page) => (page?.runs.some((run) => run.status === "running") ? 1000 : undefined),
  );
  return (
    <>
      <Heading title="Runs" below="Each pass over a source, the newest first">
        <SourceFilter status={status} />
      </Heading>
      <Loaded load={load}>
        {({ runs }) =>
          runs.length === 0 ? (
            <Empty icon="runs" title="No runs yet">
              Start one from <a href={href("sources")}>the sources</a>.
            </Empty>
          ) : (
            <div class="card flush">
              <Table label="Runs" columns={COLUMNS} rows={runs} keyOf={(run) => run.run_id} />
            </div>
          )
        }
      </Loaded>
      <Pager next={load.data?.next} />
    </>
  );
}
