// One rule, and what its SHACL report says.
import type { SourceList } from "../api.js";
import { counted, number } from "../format.js";
import { ref, type Row, select } from "../graph/sparql.js";
import { loadThings, type Things } from "../graph/things.js";
import { inWords, tail } from "../graph/vocabulary.js";
import { Card, Empty, Heading, Loaded, Problem } from "../parts/frame.js";
import { Pager, TextFilter } from "../parts/list.js";
import { IfWhole, useGraph } from "../parts/live-graph.js";
import { type Column, Table } from "../parts/table.js";
import { Value } from "../parts/thing.js";
import { href, param } from "../route.js";
import { type Rule, RuleState } from "../runs/rules.js";
import { Badge } from "../runs/run-status.js";
import { type Load, useLoad } from "../use-load.js";

const MOST = 10_000;
const PAGE = 50;

export const RulePage = ({ name, status }: { name: string; status: Load<SourceList> }) => (
  <Loaded load={status}>
    {({ rules }) => {
      const rule = rules?.find((each) => each.name === name);
      const above = <a href={href("sources")}>Rules</a>;
      if (!rule) return <Heading above={above} title={name} below="There is no such rule now." />;
      const query = `SELECT * { GRAPH ${ref(rule.graph_name)} { ?subject ?property ?value } } LIMIT 1000`;
      return (
        <>
          <Heading
            above={above}
            title={name}
            below={
              <>
                <RuleState {...rule} /> {counted(rule.triples, "triple")} in <code>{rule.graph_name}</code>
              </>
            }
          >
            <a class="button" href={href("sparql", { query })}>
              Query its triples
            </a>
          </Heading>
          {rule.error && <Problem error={new Error(rule.error.message)} />}
          {rule.violations !== undefined && <Report rule={rule} />}
        </>
      );
    }}
  </Loaded>
);

/** A result with messages in several languages has a row for each. */
async function loadResults(graph: string, signal: AbortSignal): Promise<Row[]> {
  const rows = await select<"result">(
    `SELECT * { GRAPH ${ref(graph)} {
       ?report sh:result ?result . ?result sh:focusNode ?focus ; sh:resultSeverity ?severity ; sh:sourceConstraintComponent ?check
       OPTIONAL { ?result sh:resultPath ?path } OPTIONAL { ?result sh:value ?value } OPTIONAL { ?result sh:resultMessage ?message }
     } } LIMIT ${MOST}`,
    signal,
  );
  return [...new Map(rows.map((row) => [row.result.value, row])).values()];
}

const problemOf = ({ message, check }: Row) =>
  message?.value ?? `Fails ${inWords(check!.value).replace(/ constraint component$/, "")}`;

const columnsOf = (things: Things): Column<Row>[] => [
  { title: "Resource", sort: "focus", cell: ({ focus }) => <Value term={focus!} things={things} /> },
  {
    title: "Problem",
    sort: "message",
    cell: (row) => (
      <>
        {!row.severity!.value.endsWith("#Violation") && (
          <Badge look="warn">{inWords(row.severity!.value)}</Badge>
        )}{" "}
        {problemOf(row)}
      </>
    ),
  },
  {
    title: "Property",
    sort: "path",
    cell: ({ path }) => path && (path.value.includes("#shape/") ? "a path" : inWords(path.value)),
  },
  {
    title: "Value",
    sort: "value",
    look: "optional",
    cell: ({ value }) => value && <Value term={value} things={things} />,
  },
];

/** What a column is filtered and sorted by. The end of an IRI stands for a name, since only one page's are loaded. */
function textOf(row: Row, name: string): string {
  const term = row[name];
  if (name === "message") return problemOf(row);
  if (term?.type !== "uri") return term?.value ?? "";
  return name === "path" ? inWords(term.value) : `${tail(term.value)} ${term.value}`;
}

function chosen(results: Row[], contains: string, sorted: string): Row[] {
  const [by, sign] = sorted.startsWith("-") ? [sorted.slice(1), -1] : [sorted, 1];
  const collator = new Intl.Collator("en", { numeric: true });
  return results
    .filter((row) =>
      ["focus", "message", "path", "value"].some((name) =>
        textOf(row, name).toLowerCase().includes(contains),
      ),
    )
    .sort((a, b) => sign * collator.compare(textOf(a, by), textOf(b, by)));
}

function Report({ rule: { graph_name, state, violations = 0 } }: { rule: Rule }) {
  const load = useGraph((signal) => loadResults(graph_name, signal), [violations]);
  const [contains = "", sorted = "focus", start] = [
    param("contains"),
    param("sort"),
    Number(param("after")) || 0,
  ];
  const results = chosen(load.data ?? [], contains.toLowerCase(), sorted);
  const rows = results.slice(start, start + PAGE);
  const iris = rows.flatMap(({ focus, value }) =>
    [focus, value].flatMap((term) => (term?.type === "uri" ? term.value : [])),
  );
  const names = useLoad((signal) => loadThings(iris, signal), [iris.join(" ")]);
  if (violations === 0 && state !== "current")
    return (
      <Empty icon="failures" title="The graph has not been checked as it is now">
        Its next run that succeeds will say whether it conforms.
      </Empty>
    );
  if (load.data?.length === 0 && violations === 0)
    return (
      <IfWhole>
        <Empty icon="check" title="The graph conforms to its shapes" />
      </IfWhole>
    );
  return (
    <Card
      title={counted(violations, "violation")}
      aside={<TextFilter name="contains" label="Filter results" />}
    >
      {load.data && load.data.length < violations && (
        <p class="muted">
          Only {number(load.data.length)} of them are listed here. A query reaches them all.
        </p>
      )}
      <Loaded load={load.data ? names : { ...load, data: undefined }}>
        {(things) => <Table label="Results" columns={columnsOf(things)} rows={rows} sorted={sorted} />}
      </Loaded>
      <Pager next={start + PAGE < results.length ? String(start + PAGE) : undefined} />
    </Card>
  );
}
