import { api, type FileChange, type Run } from "../api.js";
import { capitalised, number } from "../format.js";
import { Card, Loaded } from "../parts/frame.js";
import { Choice, Pager, TextFilter } from "../parts/list.js";
import { type Column, Table } from "../parts/table.js";
import { ThingLink } from "../parts/thing.js";
import { param } from "../route.js";
import { useLoad } from "../use-load.js";
import { Badge } from "./run-status.js";

const LOOKS = { added: "good", changed: "busy still", removed: "bad" };

export const Change = ({ change }: Pick<FileChange, "change">) => (
  <Badge look={LOOKS[change]}>{capitalised(change)}</Badge>
);

const COLUMNS: Column<FileChange>[] = [
  { title: "Change", look: "narrow", cell: Change },
  {
    title: "File",
    sort: "key",
    cell: ({ key, file, also_at, change }) => (
      <>
        {file ? <ThingLink thing={{ iri: file, name: key, look: "file" }} /> : <bdi>{key}</bdi>}
        {also_at && (
          <span class="muted">
            {" "}
            · {change === "removed" ? "still at" : "the same as"} <bdi>{also_at}</bdi>
          </span>
        )}
      </>
    ),
  },
];

export function ChangedFiles({ run: { run_id, status } }: { run: Run }) {
  const query = { change: param("change"), key: param("key"), order: param("sort"), after: param("after") };
  const load = useLoad(
    (signal) => api.runChanges(run_id, { ...query, limit: "25" }, signal),
    [...Object.values(query), status],
    () => (status === "running" ? 3000 : undefined),
  );
  const counts = Object.entries(load.data?.counts ?? {});
  const all = counts.reduce((sum, [, count]) => sum + count, 0);
  const options = counts.map(([change, count]) => [change, `${number(count)} ${change}`] as const);
  const filters = all > 0 && (
    <>
      <TextFilter name="key" label="Filter by path" />
      <Choice name="change" label="Change of file" options={[["", `All ${number(all)}`], ...options]} />
    </>
  );
  const none = status === "running" ? "None so far." : "This run added, changed and removed no file.";
  return (
    <Card title="Files changed" aside={filters}>
      <Loaded load={load}>
        {({ changes }) =>
          changes.length === 0 ? (
            <p class="muted">{all > 0 ? "No changed file passes these filters." : none}</p>
          ) : (
            <Table
              label="Changed files"
              columns={COLUMNS}
              rows={changes}
              keyOf={({ key }) => key}
              sorted={query.order ?? "key"}
            />
          )
        }
      </Loaded>
      <Pager next={load.data?.next} />
    </Card>
  );
}
