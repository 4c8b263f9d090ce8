// A list of things to sort, filter and page.
import { bytes, number } from "../format.js";
import { loadMembers, type Measure, type Member, MOST_SORTED } from "../graph/members.js";
import { Card, Loaded } from "../parts/frame.js";
import { Pager, TextFilter } from "../parts/list.js";
import { IfWhole, useGraph } from "../parts/live-graph.js";
import { type Column, Table } from "../parts/table.js";
import { ThingLink } from "../parts/thing.js";
import { param } from "../route.js";
import { FileBadge } from "./file-state.js";
import { extentOf, startOfPage } from "./paging.js";

const PAGE_ROWS = 50;

const NAME: Column<Member> = {
  title: "Name",
  sort: "name",
  cell: ({ thing }) => (
    <>
      <ThingLink thing={thing} /> {thing.look === "file" && <FileBadge iri={thing.iri} />}
    </>
  ),
};

const MEASURES: Record<Measure, Column<Member>> = {
  passages: {
    title: "Passages",
    look: "numeric",
    sort: "-passages",
    cell: ({ passages = 0 }) => number(passages),
  },
  files: { title: "Files", look: "numeric", sort: "-files", cell: ({ files = 0 }) => number(files) },
  size: {
    title: "Size",
    look: "numeric",
    sort: "-size",
    cell: ({ size }) => size !== undefined && bytes(size),
  },
};

/** `pattern` binds ?thing. */
export function Members({
  title,
  pattern,
  measures,
}: {
  title: string;
  pattern: string;
  measures: Measure[];
}) {
  const [contains, sort = "name", start] = [param("filter"), param("sort"), startOfPage()];
  const load = useGraph(
    (signal) => loadMembers({ pattern, measures, contains, sort, start, limit: PAGE_ROWS }, signal),
    [contains, sort, start],
  );
  const { total = 0, members = [] } = load.data ?? {};
  const hasNext = members.length === PAGE_ROWS && start + PAGE_ROWS < Math.min(total, MOST_SORTED);
  const aside = [
    total > 0 && extentOf(start, members.length, total),
    <TextFilter name="filter" label="Filter by name" />,
  ];
  return (
    <Card title={title} aside={aside}>
      <Loaded load={load}>
        {() =>
          total === 0 ? (
            <IfWhole>
              <p class="muted">{contains ? "None has such a name." : "There are none."}</p>
            </IfWhole>
          ) : (
            <div class="members">
              <Table
                label={title}
                columns={[NAME, ...measures.map((measure) => MEASURES[measure])]}
                rows={members}
                keyOf={({ thing }) => thing.iri}
                sorted={sort}
              />
            </div>
          )
        }
      </Loaded>
      {total > MOST_SORTED && (
        <p class="muted">Only {number(MOST_SORTED)} are listed. Use the filter to find any of the others.</p>
      )}
      <Pager next={hasNext ? String(start + PAGE_ROWS) : undefined} />
    </Card>
  );
}
