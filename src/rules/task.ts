// What passes between the main thread and the worker that evaluates a rule.
import { PermanentError } from "../errors.js";
import type { Reads } from "../ledger/tables/readings.js";
import type { Triple } from "../rdf/statement.js";

/** `base` starts the IRIs that stand for blank nodes. `shapes` is N-Triples. */
export type Task =
  | { kind: "construct"; sparql: string; base: string }
  | { kind: "infer"; level: "rdfs" | "owl" }
  | { kind: "shacl"; shapes: string; base: string };

export interface Derived {
  /** Canonical, and each once. */
  triples: Triple[];
  violations?: number;
  /** What it reads besides, as only the data could tell. Unless all this was loaded, the result is not to be used. */
  alsoReads?: string[];
}

/** By variable, as in SPARQL's JSON results. */
export type Solution = Partial<Record<string, { type: string; value: string }>>;

/** Call `add` for each batch of N-Quads lines, then one of the others, once. */
export interface WorkerCalls {
  add(nquads: string[]): void;
  derive(task: Task, loaded: Reads, maxTriples: number): Promise<Derived>;
  select(sparql: string): Promise<Solution[]>;
}

export const tooManyTriples = (maxTriples: number): PermanentError =>
  new PermanentError(
    "rule_too_large",
    `it gives more than ${maxTriples.toLocaleString("en")} triples. Narrow it, or raise its max_triples.`,
  );
