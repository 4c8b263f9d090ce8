import { api, type Attempt, type RunSummary } from "../api.js";
import { capitalised, duration, number } from "../format.js";
import { Empty, Heading, Loaded, Time } from "../parts/frame.js";
import { Choice, type ListProps, Pager, SourceFilter, useList } from "../parts/list.js";
import { type Column, Table } from "../parts/table.js";
import { href, param } from "../route.js";
import { NotStarted, outcome, RunStatus } from "../runs/run-status.js";

type Row = RunSummary | Attempt;

const isRun = (row: Row) => "run_id" in row;
const timeOf = (row: Row) => (isRun(row) ? row.started_at : row.at);

function outcomeOf(row: Row): string {
  if (!isRun(row)) return capitalised(row.message) + (row.times > 1 ? ` (${number(row.times)} times)` : "");
  return row.status === "failed" && row.error ? capitalised(row.error.message) : outcome(row);
}

const COLUMNS: Column<Row>[] = [
  {
    title: "Started",
    sort: "-started",
    cell: (row) => (
      <>
        {isRun(row) ? (
          <a href={href("run", { id: row.run_id })}>
            <Time iso={row.started_at} />
          </a>
        ) : (
          <Time iso={row.at} />
        )}
        <p class="if-narrow">{row.source}</p>
      </>
    ),
  },
  { title: "Source", look: "name optional", cell: (row) => <bdi>{row.source}</bdi> },
  {
    title: "Status",
    cell: (row) => (
      <>
        {isRun(row) ? <RunStatus {...row} /> : <NotStarted />}
        <p class="if-narrow muted">{outcomeOf(row)}</p>
      </>
    ),
  },
  { title: "Outcome", look: "optional", cell: outcomeOf },
  {
    title: "Quads",
    look: "numeric optional",
    sort: "-quads",
    cell: (row) => isRun(row) && `+${number(row.counts.quads_added)} −${number(row.counts.quads_removed)}`,
  },
  { title: "Took", look: "numeric optional", sort: "-ms", cell: (row) => isRun(row) && duration(row.ms) },
];

const STATUSES = [
  ["", "Any status"],
  ["succeeded", "Succeeded"],
  ["partial", "Partly done"],
  ["failed", "Failed"],
  ["running", "Running"],
] as const;

export function RunsPage({ status }: ListProps) {
  const sorted = param("sort") ?? "-started";
  const query = { source: param("source"), status: param("status"), order: sorted, after: param("after") };
  const load = useList(api.runs, query, status);
  const byTime = (a: Row, b: Row) => (sorted === "started" ? 1 : -1) * timeOf(a).localeCompare(timeOf(b));
  return (
    <>
      <Heading title="Runs" below="Each pass over a source, and each attempt that could not start">
        <Choice name="status" label="Status" options={STATUSES} />
        <SourceFilter status={status} />
      </Heading>
      <Loaded load={load}>
        {({ runs, attempts }) => {
          const rows = attempts ? [...runs, ...attempts].sort(byTime) : runs;
          return rows.length === 0 ? (
            <Empty icon="runs" title={query.status ? "No run has that status" : "No runs yet"}>
              Start one from <a href={href("sources")}>the sources</a>.
            </Empty>
          ) : (
            <div class="card flush">
              <Table
                label="Runs"
                columns={COLUMNS}
                rows={rows}
                keyOf={(row) => row.source + timeOf(row)}
                sorted={sorted}
              />
            </div>
          );
        }}
      </Loaded>
      <Pager next={load.data?.next} />
    </>
  );
}
