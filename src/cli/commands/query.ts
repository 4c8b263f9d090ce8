import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Config } from "../../config/schema.js";
import { queryDaemon, streamDaemon } from "../../daemon/client.js";
import { codeOf, messageOf, Refusal } from "../../errors.js";
import type { StoreOptions } from "../../store/open.js";
import type { AnswerStream, QueryAnswer, Store } from "../../store/store.js";
import { piecesOf, streamAnswer } from "../../store/stream-answer.js";
import { configOf, expectData, type GlobalFlags } from "../context.js";
import { harmlessLines } from "../harmless.js";
import { print, showProgress, warn, write, writeAll } from "../output.js";
import { csv, inWrittenOrder, readable, rowsOf, type Results } from "../results.js";

interface Flags extends GlobalFlags {
  file?: string;
  format: "table" | "json" | "csv" | "tsv" | "turtle";
  graph?: string[];
  at?: string;
}

type Answer = Omit<AnswerStream, "form">;

const JSON_RESULTS = "application/sparql-results+json";
const TSV = "text/tab-separated-values";
const TURTLE = "text/turtle";
const LONG_LOAD_SECONDS = 1.5;

export async function run(flags: Flags, typed?: string): Promise<number> {
  const sparql = await queryText(flags, typed);
  await ask(flags, sparql).catch(async (error: unknown) => {
    if (codeOf(error) !== "invalid_query") throw error;
    const { withExcerpt } = await import("../query-excerpt.js");
    throw withExcerpt(error as Error, sparql);
  });
  return 0;
}

async function ask(flags: Flags, sparql: string): Promise<void> {
  const { format, graph, at } = flags;
  const config = expectData(configOf(flags));
  const request = {
    sparql,
    resultsType: format === "tsv" ? TSV : JSON_RESULTS,
    graphType: TURTLE,
    at,
    ...(graph && { defaultGraphs: graph, namedGraphs: graph }),
  };
  const show = (answer: Answer) => showAnswer(answer, format, sparql);
  // A table needs all its rows to know its widths, so it is not streamed.
  const whole = format === "table";
  const answer = whole ? inOnePiece(await queryDaemon(config, request)) : await streamDaemon(config, request);
  if (answer) await show(answer);
  else {
    const store = await openOnce(config, at);
    try {
      await show(whole ? inOnePiece(await store.query(request))! : await streamAnswer(store, request));
    } finally {
      await store.close();
    }
  }
}

const inOnePiece = (answer?: Omit<QueryAnswer, "form">): Answer | undefined =>
  answer && { mediaType: answer.mediaType, first: answer.body };

async function showAnswer(answer: Answer, format: Flags["format"], sparql: string): Promise<void> {
  const triples = answer.mediaType.startsWith(TURTLE);
  if (format !== "table" && triples !== (format === "turtle")) {
    await answer.rest?.return(undefined);
    throw new Refusal(
      "usage",
      triples
        ? `CONSTRUCT and DESCRIBE give triples: use --format turtle, not ${format}`
        : "SELECT and ASK give no triples: use --format table, json, csv or tsv",
    );
  }
  if (triples || format === "json" || format === "tsv") {
    let last = "";
    for await (const piece of piecesOf(answer)) {
      last = piece || last;
      if (!(await write(format === "table" ? harmlessLines(piece) : piece))) return;
    }
    if (last !== "" && !last.endsWith("\n")) await write("\n");
  } else if (answer.rest) {
    const { csvStream } = await import("../csv-stream.js");
    await writeAll(csvStream(piecesOf(answer), sparql));
  } else {
    const results = inWrittenOrder(JSON.parse(answer.first) as Results, sparql);
    if (results.boolean !== undefined) await print(String(results.boolean));
    else if (format === "csv") await write(csv(results));
    else {
      const { table } = await import("../table.js");
      await writeAll(table(results.head.vars ?? [], rowsOf(results, readable)));
    }
  }
}

async function openOnce(config: Config, at?: string): Promise<Store> {
  const { openStore } = await import("../../store/open.js");
  const { withHistory } = await import("../../store/with-history.js");
  const options: StoreOptions = {
    dataDir: config.data_dir,
    config,
    warn,
    oneShot: {
      onLoading({ stage, quads, seconds }) {
        if (seconds < LONG_LOAD_SECONDS) return;
        const done = quads > 0 ? `${quads.toLocaleString("en")} quads ${stage}` : "Reading the ledger";
        const advice = at === undefined ? ' A daemon, or "store: { on_disk: true }", avoids this wait.' : "";
        showProgress(`${done}, ${Math.round(seconds)} s.${advice}`);
      },
    },
  };
  return withHistory(openStore(options).store, options);
}

async function queryText({ file }: Flags, typed?: string): Promise<string> {
  if (file === undefined && typed !== undefined) return typed;
  if (file === undefined || typed !== undefined) throw new Refusal("usage", "give either a query or --file");
  try {
    const bytes = await (file === "-" ? buffer(process.stdin) : readFile(file));
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new Refusal("usage", `${file}: cannot read the query: ${messageOf(cause)}`, { cause });
  }
}
