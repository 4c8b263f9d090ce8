// The answer to a query that the user wrote.
import { useRef } from "preact/hooks";
import { counted, duration, number, shortened } from "../format.js";
import { ask, type Results, RESULTS_JSON, type Row, type Term } from "../graph/sparql.js";
import { loadThings, type Things } from "../graph/things.js";
import { compact } from "../graph/vocabulary.js";
import { RequestError, save } from "../http.js";
import { useKept } from "../place.js";
import { resourceHref } from "../route.js";
import { useLoad } from "../use-load.js";
import { Action } from "./action.js";
import { Card, Wide } from "./frame.js";
import { Table } from "./table.js";
import { Literal, ThingLink } from "./thing.js";

const PAGE_ROWS = 100;
const NAMES_AT_ONCE = 500;
const MAX_TURTLE_CHARS = 200_000;

export type Answer = { ms: number } & ({ turtle: string } | Results);

export async function loadAnswer(query: string, signal: AbortSignal): Promise<Answer> {
  const started = performance.now();
  const response = await ask(query, `${RESULTS_JSON}, text/turtle`, signal);
  const tabular = response.headers.get("content-type")?.startsWith(RESULTS_JSON);
  const body = await (
    tabular ? response.json().then(checked) : response.text().then((turtle) => ({ turtle }))
  ).catch((error: unknown) => {
    if (signal.aborted) throw error;
    throw new RequestError(
      "bad_answer",
      "The answer was cut short, or is not SPARQL results. The daemon's log may say why.",
    );
  });
  return { ...body, ms: performance.now() - started };
}

function checked(results: Results): Results {
  if (typeof results.boolean === "boolean" || (results.head.vars && Array.isArray(results.results?.bindings)))
    return results;
  throw new TypeError("not SPARQL results");
}

const irisIn = (rows: Row[]) =>
  rows.flatMap((row) => Object.values(row)).flatMap((term) => (term?.type === "uri" ? term.value : []));

/** A term of the vocabulary shows as a query would spell it, and not by a name. */
const hasName = (iri: string) => compact(iri) === iri;

/** The name of each IRI, on every page of the answer. */
async function namesIn(rows: Row[]): Promise<Map<string, string>> {
  const iris = [...new Set(irisIn(rows))];
  const names = new Map(iris.map((iri) => [iri, compact(iri)]));
  const named = iris.filter(hasName);
  for (let start = 0; start < named.length; start += NAMES_AT_ONCE) {
    const some = named.slice(start, start + NAMES_AT_ONCE);
    const things = await loadThings(some, new AbortController().signal);
    for (const iri of some) names.set(iri, things(iri).name);
  }
  return names;
}

/** The endpoint's CSV follows the standard exactly, so a spreadsheet would run a document's text in it as a formula. */
async function asCsv(names: string[], rows: Row[], raw: boolean): Promise<string> {
  const [{ default: Papa }, shown] = await Promise.all([
    import("papaparse"),
    raw ? undefined : namesIn(rows),
  ]);
  const textOf = ({ type, value }: Term) => {
    if (typeof value !== "string") return JSON.stringify(value);
    return type === "bnode" ? `_:${value}` : ((type === "uri" ? shown?.get(value) : value) ?? value);
  };
  const data = rows.map((row) => names.map((name) => (Object.hasOwn(row, name) ? textOf(row[name]!) : "")));
  const escapeFormulae = /^(?![+-]?[\d.]+(e[+-]?\d+)?$)\s*[=+\-@]/i;
  // Excel needs the byte order mark to read UTF-8.
  return `\ufeff${Papa.unparse({ fields: names, data }, { escapeFormulae })}`;
}

const download = (title: string, extension: string, text: () => string | Promise<string>) => (
  <Action
    icon="download"
    label={`Download as ${title}`}
    act={async () => save(await text(), `answer.${extension}`)}
  >
    {title}
  </Action>
);

/** `doubt` says why the store cannot be trusted. */
export function AnswerCard({
  id,
  answer: { ms, ...answer },
  doubt,
}: {
  id: number;
  answer: Answer;
  doubt?: string;
}) {
  const [raw, setRaw] = useKept("raw", false);
  const took = duration(ms);
  const warning = doubt && <p class="warn">{doubt}</p>;
  if ("turtle" in answer) {
    return (
      <Card title="Answer" aside={[took, download("Turtle", "ttl", () => answer.turtle)]}>
        {warning}
        <Wide label="Triples">
          <pre>{shortened(answer.turtle, MAX_TURTLE_CHARS).trim() || "No triples."}</pre>
        </Wide>
      </Card>
    );
  }
  if (!answer.results) {
    return (
      <Card title="Answer" aside={took}>
        {warning}
        <strong>{answer.boolean ? "Yes" : "No"}</strong>
      </Card>
    );
  }
  const [names, rows] = [answer.head.vars ?? [], answer.results.bindings];
  const aside = [
    `${counted(rows.length, "row")} in ${took}`,
    download("CSV", "csv", () => asCsv(names, rows, raw)),
    download("JSON", "json", () => JSON.stringify(answer)),
  ];
  return (
    <Card title="Answer" aside={aside}>
      {warning}
      {rows.length > 0 ? (
        <Rows id={id} names={names} rows={rows} raw={raw} setRaw={setRaw} />
      ) : (
        !doubt && <p class="muted">Nothing in the graph matches.</p>
      )}
    </Card>
  );
}

interface RowsProps {
  id: number;
  names: string[];
  rows: Row[];
  raw: boolean;
  setRaw: (raw: boolean) => void;
}

function Rows({ id, names, rows, raw, setRaw }: RowsProps) {
  const [start, setStart] = useKept(`first row of ${id}`, 0);
  const shown = rows.slice(start, start + PAGE_ROWS);
  const { data: things } = useLoad((signal) => loadThings(irisIn(shown), signal), [start]);
  const table = useRef<HTMLDivElement>(null);
  const columns = names.map((name) => ({
    title: name,
    cell: (row: Row) =>
      Object.hasOwn(row, name) && <Cell term={row[name]!} things={raw ? undefined : things} />,
  }));
  const turn = (by: number) => {
    if (start + by < 0 || start + by >= rows.length) return;
    setStart(start + by);
    table.current?.closest("section")?.scrollIntoView({ block: "start" });
  };
  return (
    <>
      <div class="answer" ref={table}>
        <Table label="Rows" columns={columns} rows={shown} />
      </div>
      <footer>
        <label>
          <input type="checkbox" checked={raw} onChange={() => setRaw(!raw)} /> Show IRIs, not names
        </label>
        {rows.length > PAGE_ROWS && (
          <span class="actions">
            Rows {number(start + 1)} to {number(start + shown.length)}
            <button aria-disabled={start === 0} onClick={() => turn(-PAGE_ROWS)}>
              Previous
            </button>
            <button aria-disabled={start + PAGE_ROWS >= rows.length} onClick={() => turn(PAGE_ROWS)}>
              Next
            </button>
          </span>
        )}
      </footer>
    </>
  );
}

function Cell({ term, things }: { term: Term; things?: Things }) {
  if (term.type !== "uri") return <Literal term={term} />;
  if (things && hasName(term.value)) return <ThingLink thing={things(term.value)} />;
  return (
    <a href={resourceHref(term.value)}>
      <code>{compact(term.value)}</code>
    </a>
  );
}
