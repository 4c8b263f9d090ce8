import { api, type ListedFile } from "../api.js";
import { bytes, number } from "../format.js";
import { Empty, Heading, Loaded, Time } from "../parts/frame.js";
import { Choice, type ListProps, Pager, SourceFilter, TextFilter, useList } from "../parts/list.js";
import { type Column, Table } from "../parts/table.js";
import { ThingLink } from "../parts/thing.js";
import { href, param } from "../route.js";
import { Badge } from "../runs/run-status.js";

const STATES = {
  failed: ["Failed", "bad"],
  unread: ["Not wholly read", "warn"],
  replaced: ["Replaced", ""],
  gone: ["Removed", ""],
} as const;
const CHOICES = Object.entries(STATES).map(([state, [text]]) => [state, text] as const);

const PLACES_SHOWN = 3;
/** The API gives no more of a file's objects. */
const MOST_OBJECTS = 100;

/** Of its names, the one that the filters chose. */
const Name = ({ iri, name, listed }: ListedFile) => (
  <div class="beside">
    <ThingLink thing={{ iri, name: listed?.key.split("/").findLast(Boolean) ?? name, look: "file" }} />
    {listed?.states.map((state) => (
      <Badge key={state} look={STATES[state][1]}>
        {STATES[state][0]}
      </Badge>
    ))}
  </div>
);

function Places({ objects, listed }: ListedFile) {
  const isListed = ({ source, key }: { source: string; key: string }) =>
    source === listed?.source && key === listed.key;
  const first = objects.find(isListed) ?? (listed && { ...listed, path: undefined, state: "present" });
  const places = [first ?? [], objects.filter((each) => each !== first)].flat();
  const more = places.length - PLACES_SHOWN;
  return (
    <>
      {places.slice(0, PLACES_SHOWN).map(({ source, key, state, path }) => (
        <div title={path}>
          <span class="muted">{source}: </span>
          <bdi>{key}</bdi> {state !== "present" && <span class="tag">{state}</span>}
        </div>
      ))}
      {more > 0 && (
        <span class="muted">and {objects.length < MOST_OBJECTS ? number(more) : "many"} more</span>
      )}
    </>
  );
}

const COLUMNS: Column<ListedFile>[] = [
  { title: "Name", sort: "path", cell: Name },
  { title: "Found at", look: "optional", cell: Places },
  { title: "Size", look: "numeric", sort: "-size", cell: ({ size }) => bytes(size) },
  {
    title: "Last written",
    look: "numeric optional",
    sort: "-modified",
    cell: ({ listed }) => listed && <Time iso={listed.modified_at} />,
  },
];

export function FilesPage({ status }: ListProps) {
  const filters = { source: param("source"), key: param("key"), state: param("state") };
  const sorted = param("sort") ?? "path";
  const load = useList(api.files, { ...filters, order: sorted, after: param("after") }, status);
  return (
    <>
      <Heading title="Files" below="Each content once, however many names it has">
        <TextFilter name="key" label="Filter by path" />
        <Choice name="state" label="State" options={[["", "Any state"], ...CHOICES]} />
        <SourceFilter status={status} />
      </Heading>
      <Loaded load={load}>
        {({ files }) =>
          files.length > 0 ? (
            <div class="card flush">
              <Table
                label="Files"
                columns={COLUMNS}
                rows={files}
                keyOf={(file) => file.sha256}
                sorted={sorted}
              />
            </div>
          ) : (filters.key ?? filters.state) ? (
            <Empty
              icon="file"
              title={filters.state ? "No file passes these filters" : "No file has that in its path"}
            >
              A file that could not be read at all is under{" "}
              <a href={href("failures", { source: filters.source, key: filters.key })}>Failures</a>.
            </Empty>
          ) : (
            <Empty icon="file" title="No files yet">
              Files appear here when <a href={href("sources")}>a source</a> has run.
            </Empty>
          )
        }
      </Loaded>
      <Pager next={load.data?.next} />
    </>
  );
}
