// Evaluates one rule or query. Neither Oxigraph nor the SHACL validator can be interrupted, so they run in this thread.
import { parentPort } from "node:worker_threads";
import { codeOf, PermanentError, QuadmillError } from "../errors.js";
import type { Reads } from "../ledger/tables/readings.js";
import { connect } from "../rpc.js";
import { Mirror } from "../store/embedded/mirror.js";
import { prepareQuery, rejectedQuery } from "../store/query-text.js";
import { EMBEDDED_LIMIT } from "../store/size-limit.js";
import { type Derived, type Solution, type Task, tooManyTriples, type WorkerCalls } from "./task.js";

const BATCH_LINES = 5000;
const quads: string[] = [];

// Oxigraph prints a stack trace before it crashes. The caller gets an error instead.
console.error = () => undefined;

connect(parentPort!, {
  add: (lines) => lines.forEach((line) => quads.push(line)),
  derive: (task, loaded, maxTriples) => explaining(() => derive(task, loaded, maxTriples)),
  select: (sparql) => explaining(() => select(sparql)),
} satisfies WorkerCalls);

/** Sorted, because SAMPLE, GROUP_CONCAT and LIMIT follow the order of loading, and the ledger's order has a history. */
function sortedBatches(): string[][] {
  quads.sort();
  return Array.from({ length: Math.ceil(quads.length / BATCH_LINES) }, (_, index) =>
    quads.slice(index * BATCH_LINES, (index + 1) * BATCH_LINES),
  );
}

async function derive(task: Task, loaded: Reads, maxTriples: number): Promise<Derived> {
  let derived: Derived;
  if (task.kind === "infer")
    derived = (await import("./infer.js")).infer(sortedBatches(), task.level, loaded, maxTriples);
  else if (task.kind === "shacl")
    derived = await (await import("./shacl-report.js")).shaclReport(quads.sort(), task, loaded);
  else {
    const { constructed } = await import("./constructed.js");
    derived = { triples: constructed(answer(task.sparql), task.base, maxTriples) };
  }
  if (derived.triples.length > maxTriples) throw tooManyTriples(maxTriples);
  return derived;
}

function select(sparql: string): Solution[] {
  return (JSON.parse(answer(sparql)) as { results: { bindings: Solution[] } }).results.bindings;
}

function answer(sparql: string): string {
  const resultsType = "application/sparql-results+json";
  const query = prepareQuery({ sparql, resultsType, graphType: "application/n-triples" });
  const batches = sortedBatches();
  const mirror = new Mirror(
    {
      ledgerId: "",
      head: () => ({ seq: 0, token: "" }),
      graphs: () => ({ sources: [], named: [], provenance: [] }),
      quads: () => batches,
    },
    EMBEDDED_LIMIT,
  );
  try {
    return mirror.query(query);
  } catch (error) {
    // Oxigraph reports a bad query as a plain Error.
    const isComplaint = error instanceof Error && error.name === "Error" && codeOf(error) === undefined;
    throw isComplaint ? rejectedQuery(error.message, query) : error;
  }
}

async function explaining<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof QuadmillError || !(error instanceof Error)) throw error;
    if (!/^(RuntimeError|RangeError)$/.test(error.name) && codeOf(error) !== "ERR_STRING_TOO_LONG")
      throw error;
    throw new PermanentError(
      "rule_too_large",
      "it needs too much memory, or is nested too deeply. Simplify it.",
    );
  }
}
