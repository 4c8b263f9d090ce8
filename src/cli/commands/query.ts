import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Config } from "../../config/schema.js";
import { queryDaemon } from "../../daemon/client.js";
import { messageOf, Refusal } from "../../errors.js";
import type { QueryAnswer, QueryRequest } from "../../store/store.js";
import { configOf, expectData, type GlobalFlags } from "../context.js";
import { harmlessLines } from "../harmless.js";
import { print, showProgress, warn, write, writeAll } from "../output.js";
import { csv, inWrittenOrder, readable, rowsOf, type Results } from "../results.js";

interface Flags extends GlobalFlags {
  file?: string;
  format: "table" | "json" | "csv" | "tsv" | "turtle";
  graph?: string[];
}

const JSON_RESULTS = "application/sparql-results+json";
const TSV = "text/tab-separated-values";
const TURTLE = "text/turtle";
const LONG_LOAD_SECONDS = 1.5;

export async function run(flags: Flags, typed?: string): Promise<number> {
  const { format, graph } = flags;
  const sparql = await queryText(flags, typed);
  const config = expectData(configOf(flags));
  const request = {
    sparql,
    resultsType: format === "tsv" ? TSV : JSON_RESULTS,
    graphType: TURTLE,
    ...(graph && { defaultGraphs: graph, namedGraphs: graph }),
  };
  const { mediaType, body } = (await queryDaemon(config, request)) ?? (await queryOnce(config, request));
  const text = body === "" || body.endsWith("\n") ? body : `${body}\n`;

  if (mediaType.startsWith(TURTLE)) {
    if (format !== "table" && format !== "turtle") {
      throw new Refusal("usage", `CONSTRUCT and DESCRIBE give triples: use --format turtle, not ${format}`);
    }
    await write(format === "table" ? harmlessLines(text) : text);
  } else if (format === "turtle") {
    throw new Refusal("usage", "SELECT and ASK give no triples: use --format table, json, csv or tsv");
  } else if (format === "json" || format === "tsv") {
    await write(text);
  } else {
    const results = inWrittenOrder(JSON.parse(body) as Results, sparql);
    if (results.boolean !== undefined) await print(String(results.boolean));
    else if (format === "csv") await write(csv(results));
    else {
      const { table } = await import("../table.js");
      await writeAll(table(results.head.vars ?? [], rowsOf(results, readable)));
    }
  }
  return 0;
}

async function queryOnce(config: Config, request: QueryRequest): Promise<QueryAnswer> {
  const { openStore } = await import("../../store/open.js");
  const { store } = openStore({
    dataDir: config.data_dir,
    config,
    warn,
    oneShot: {
      onLoading({ stage, quads, seconds }) {
        if (seconds < LONG_LOAD_SECONDS) return;
        const done = quads > 0 ? `${quads.toLocaleString("en")} quads ${stage}` : "Reading the ledger";
        showProgress(`${done}, ${Math.round(seconds)} s. A daemon or a SPARQL server avoids this wait.`);
      },
    },
  });
  try {
    return await store.query(request);
  } finally {
    await store.close();
  }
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
