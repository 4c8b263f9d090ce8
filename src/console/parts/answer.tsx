// The answer to a query that the user wrote.
import { useState } from "preact/hooks";
import { counted, duration, number, shortened } from "../format.js";
import { ask, type Results, RESULTS_JSON, type Row, type Term } from "../graph/sparql.js";
import { loadThings, type Things } from "../graph/things.js";
import { compact } from "../graph/vocabulary.js";
import { save } from "../http.js";
import { resourceHref } from "../route.js";
import { useLoad } from "../use-load.js";
import { Action } from "./action.js";
import { Card, Wide } from "./frame.js";
import { Table } from "./table.js";
import { Literal, ThingLink } from "./thing.js";

const PAGE_ROWS = 100;
const MAX_TURTLE_CHARS = 200_000;

type Answer = { ms: number } & ({ turtle: string } | Results);

export async function loadAnswer(query: string, signal: AbortSignal): Promise<Answer> {
  const started = performance.now();
  const response = await ask(query, `${RESULTS_JSON}, text/turtle`, signal);
  const tabular = response.headers.get("content-type")?.startsWith(RESULTS_JSON);
  const body = tabular ? ((await response.json()) as Results) : { turtle: await response.text() };
  return { ...body, ms: performance.now() - started };
}

/** The endpoint's CSV follows the standard exactly, so a spreadsheet would run a document's text in it as a formula. */
async function asCsv(names: string[], rows: Row[]): Promise<string> {
  const { default: Papa } = await import("papaparse");
  const data = rows.map((row) => names.map((name) => row[name]?.value ?? ""));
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

export function AnswerCard({ answer: { ms, ...answer } }: { answer: Answer }) {
  const took = duration(ms);
  if ("turtle" in answer) {
    return (
      <Card title="Answer" aside={[took, download("Turtle", "ttl", () => answer.turtle)]}>
        <Wide label="Triples">
          <pre>{shortened(answer.turtle, MAX_TURTLE_CHARS).trim() || "No triples."}</pre>
        </Wide>
      </Card>
    );
  }
  if (!answer.results) {
    return (
      <Card title="Answer" aside={took}>
        <strong>{answer.boolean ? "Yes" : "No"}</strong>
      </Card>
    );
  }
  const [names, rows] = [answer.head.vars ?? [], answer.results.bindings];
  const aside = [
    `${counted(rows.length, "row")} in ${took}`,
    download("CSV", "csv", () => asCsv(names, rows)),
    download("JSON", "json", () => JSON.stringify(answer)),
  ];
  return (
    <Card title="Answer" aside={aside}>
      {rows.length > 0 ? (
        <Rows names={names} rows={rows} />
      ) : (
        <p class="muted">Nothing in the graph matches.</p>
      )}
    </Card>
  );
}

function Rows({ names, rows }: { names: string[]; rows: Row[] }) {
  const [start, setStart] = useState(0);
  const [raw, setRaw] = useState(false);
  const shown = rows.slice(start, start + PAGE_ROWS);
  const { data: things } = useLoad(
    (signal) => {
      const terms = shown.flatMap((row) => Object.values(row));
      return loadThings(
        terms.flatMap((term) => (term?.type === "uri" ? term.value : [])),
        signal,
      );
    },
    [start],
  );
  const columns = names.map((name) => ({
    title: name,
    cell: (row: Row) =>
      Object.hasOwn(row, name) && <Cell term={row[name]!} things={raw ? undefined : things} />,
  }));
  const turn = (by: number) => setStart(start + by >= 0 && start + by < rows.length ? start + by : start);
  return (
    <>
      <div class="answer">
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
  // A term of the vocabulary shows as a query would spell it.
  if (things && compact(term.value) === term.value) return <ThingLink thing={things(term.value)} />;
  return (
    <a href={resourceHref(term.value)}>
      <code>{compact(term.value)}</code>
    </a>
  );
}
