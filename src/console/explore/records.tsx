// What a data file describes, such as a table's rows: one row for each resource, and a column for each property.
import { useLayoutEffect, useRef } from "preact/hooks";
import { api, type ResourcePage } from "../api.js";
import { capitalised, number } from "../format.js";
import { loadThings, type Things } from "../graph/things.js";
import { compact } from "../graph/vocabulary.js";
import { Card, Loaded } from "../parts/frame.js";
import { Choice, Pager, TextFilter } from "../parts/list.js";
import { useGraph } from "../parts/live-graph.js";
import { type Column, Table } from "../parts/table.js";
import { KindLink, ThingLink, Value } from "../parts/thing.js";
import { hasReturned } from "../place.js";
import { param } from "../route.js";
import { extentOf } from "./paging.js";

type Row = ResourcePage["resources"][number];

async function loadRecords(sha256: string, query: Record<string, string | undefined>, signal: AbortSignal) {
  const page = await api.resources(sha256, query, signal);
  const values = page.resources.flatMap(({ cells }) => cells.flatMap((cell) => cell.values));
  const iris = [
    ...page.properties,
    ...[...page.kinds, ...page.resources].map(({ iri }) => iri),
    ...values.flatMap(({ type, value }) => (type === "uri" ? value : [])),
  ];
  return { ...page, things: await loadThings(iris, signal) };
}

/** The column that has the rows' names comes first, and links to their pages. `chosen` is marked. */
function columnsOf({ properties, resources }: ResourcePage, things: Things, chosen?: string): Column<Row>[] {
  const columns = properties.map((property, index): Column<Row> => ({
    title: capitalised(things(property).words),
    sort: property,
    cell: ({ cells }) => {
      const { values, count } = cells[index]!;
      return [
        values.map((term) => (
          <div>
            {compact(property) === "rdf:type" ? (
              <KindLink kind={things(term.value)} />
            ) : (
              <Value term={term} things={things} />
            )}
          </div>
        )),
        count > values.length && <span class="muted">and {number(count - values.length)} more</span>,
      ];
    },
  }));
  const naming = properties.findIndex((_, index) =>
    resources.some(({ iri, cells }) => cells[index]!.values.some(({ value }) => value === things(iri).name)),
  );
  const cell = ({ iri }: Row) => (
    <span aria-current={iri === chosen ? "location" : undefined}>
      <ThingLink thing={things(iri)} />
    </span>
  );
  return [{ title: "Resource", ...columns[naming], cell }, ...columns.filter((_, index) => index !== naming)];
}

export function Records({ sha256 }: { sha256: string }) {
  const [kind, contains, sort, after, row] = ["kind", "value", "sort", "after", "row"].map(param);
  const query = {
    ...{ kind, contains, after, resource: row },
    sort: sort?.replace(/^-/, ""),
    descending: String(sort?.startsWith("-") ?? false),
  };
  const load = useGraph((signal) => loadRecords(sha256, query, signal), [JSON.stringify(query)]);
  const frame = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!hasReturned()) frame.current?.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
  }, [load.data === undefined]);

  const { data } = load;
  if (!load.error && !data?.total && !kind && !contains) return null;
  const kinds = data?.kinds.map(
    ({ iri, count }) => [iri, `${capitalised(data.things(iri).words)} (${number(count)})`] as const,
  );
  const aside = [
    data && data.total > 0 && extentOf(data.start, data.resources.length, data.total),
    kinds && kinds.length > 1 && <Choice name="kind" label="Kind" options={[["", "All kinds"], ...kinds]} />,
    <TextFilter name="value" label="Filter by value" />,
  ];
  return (
    <Card title="Resources" aside={aside}>
      <Loaded load={load}>
        {(page) =>
          page.total === 0 ? (
            <p class="muted">None has such a value.</p>
          ) : (
            <div class="records" ref={frame}>
              <Table
                label="Resources"
                columns={columnsOf(page, page.things, row)}
                rows={page.resources}
                keyOf={({ iri }) => iri}
                sorted={sort}
              />
            </div>
          )
        }
      </Loaded>
      {data?.truncated && (
        <p class="muted">Only the start of this large file is listed. A query reaches all of it.</p>
      )}
      <Pager next={data?.next} />
    </Card>
  );
}
