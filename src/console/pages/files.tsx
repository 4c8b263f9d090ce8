import { api, type ApiFile } from "../api.js";
import { bytes } from "../format.js";
import { Empty, Heading, Loaded, Time } from "../parts/frame.js";
import { type ListProps, Pager, revision, SourceFilter, TextFilter } from "../parts/list.js";
import { type Column, Table } from "../parts/table.js";
import { ThingLink } from "../parts/thing.js";
import { href } from "../route.js";
import { useLoad } from "../use-load.js";

const Name = ({ iri, name, objects }: ApiFile) => (
  <>
    <ThingLink thing={{ iri, name, look: "file" }} />{" "}
    {objects.some(({ failed }) => failed) && <span class="badge bad">Failed</span>}
  </>
);

const Places = ({ objects }: ApiFile) => (
  <>
    {objects.slice(0, 3).map(({ source, key, state, path }) => (
      <div title={path}>
        <span class="muted">{source}: </span>
        <bdi>{key}</bdi> {state !== "present" && <span class="tag">{state}</span>}
      </div>
    ))}
    {objects.length > 3 && <span class="muted">and more</span>}
  </>
);

const COLUMNS: Column<ApiFile>[] = [
  { title: "Name", cell: Name },
  { title: "Found at", look: "optional", cell: Places },
  { title: "Size", look: "numeric", cell: ({ size }) => bytes(size) },
  {
    title: "Last written",
    look: "numeric optional",
    cell: ({ objects: [first] }) => first && <Time iso={first.modified_at} />,
  },
];

export function FilesPage({ status, source, after, contains }: ListProps & { contains?: string }) {
  const params = { source, key: contains };
  const load = useLoad(
    (signal) => api.files({ ...params, order: "path", after }, signal),
    [source, contains, after, revision(status)],
  );

  return (
    <>
      <Heading title="Files" below="Each content once, however many names it has">
        <TextFilter name="key" label="Filter by path" />
        <SourceFilter status={status} />
      </Heading>
      <Loaded load={load}>
        {({ files }) =>
          files.length === 0 ? (
            <Empty icon="file" title={contains ? "No file has that in its path" : "No files yet"}>
              Files appear here when <a href={href("sources")}>a source</a> has run.
            </Empty>
          ) : (
            <div class="card flush">
              <Table label="Files" columns={COLUMNS} rows={files} keyOf={(file) => file.sha256} />
            </div>
          )
        }
      </Loaded>
      <Pager next={load.data?.next} />
    </>
  );
}
