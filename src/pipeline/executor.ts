// The seam between deciding what to run and running it.
import type { Statement } from "../rdf/statement.js";
import type { CompiledNode } from "./compile/compiled.js";
import type { Subject } from "./contract.js";
import type { Ask } from "./define/questions.js";
import type { StepFailure } from "./run/results.js";
import type { StepFile } from "./define/step.js";

/** One node on one file, as plain data. */
export interface Work {
  file: Omit<StepFile, "iri" | "bytes" | "stream">;
  /** Each value as JSON, by the name that the step knows it by. */
  inputs: [name: string, json: string][];
  /** A hash of all that the output depends on. It keeps this step's blank nodes apart from others'. */
  scope: string;
  reservedGraphs: readonly string[];
}

export interface Task extends Work {
  node: CompiledNode;
  content: Subject["content"];
  places?: Subject["places"];
  /** For a guard: the output that it checks. */
  guarded(): Iterable<Statement[]> | AsyncIterable<Statement[]>;
  /** The step's questions to the run. An executor passes each on as it is, and the reply back. */
  ask: Ask;
  /** For an executor that has lost the step's process, and will start it again: frees the turns that it held. */
  abandon?(): void;
}

/** What the output turned out to depend on, beyond its `scope`. */
export interface Used {
  id: boolean;
  inputNames: boolean;
  reservedGraphs: boolean;
}

export interface Attempt {
  used: Used;
  /** The time spent in the step, without waiting. */
  ms: number;
  failure?: StepFailure;
  /** JSON. A guard's is its list of violations. */
  value?: string;
  statements?: Iterable<Statement[]> | AsyncIterable<Statement[]>;
  /** Frees what `statements` reads from. */
  dispose?(): Promise<void>;
}

export interface Executor {
  /**
   * One attempt, within the node's limits. Whatever the step does, even crash, resolves with a `failure`.
   * Rejects when aborted, and with what `task.content()`, `task.guarded()` or `task.ask()` throws.
   */
  execute(task: Task, signal: AbortSignal): Promise<Attempt>;
}
