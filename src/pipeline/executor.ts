// The seam between deciding what to run and running it.
import type { PackedParts } from "../rdf/parts.js";
import type { Statement } from "../rdf/statement.js";
import type { CompiledStep } from "./compile/compiled.js";
import type { PipelineFile } from "./contract.js";
import type { Ask } from "./define/questions.js";
import type { NewResult, StepFailure } from "./results.js";
import type { Unread } from "./define/unread.js";
import type { StepFile } from "./define/step.js";

/** One step on one file, as plain data. */
export interface Work {
  file: Omit<StepFile, "iri" | "bytes" | "stream" | "content">;
  /** Each input's value as JSON, under the name that the step knows it by. */
  inputs: [name: string, json: string][];
  /** A hash of everything that the output depends on. It also keeps different steps' blank nodes apart. */
  scope: string;
  reservedGraphs: readonly string[];
}

export interface Task extends Work {
  step: CompiledStep;
  content: PipelineFile["content"];
  /** None for a member, whose bytes only `content` can give. */
  places?: PipelineFile["places"];
  /** If set, it is the first of `inputs`. */
  base?: NewResult["base"];
  /** For a guard, the output that it checks. For a step that takes "quads", those of the steps before it. */
  guarded(): Iterable<Statement[]> | AsyncIterable<Statement[]>;
  /** Takes the step's questions to the run. An executor relays each question and its reply unchanged. */
  ask: Ask;
  /**
   * Frees the step's call tickets. An executor calls it when it has lost the step's process and will start it
   * again.
   */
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
  /** The time spent in the step, not counting waits for a process, a download or a reply. */
  ms: number;
  failure?: StepFailure;
  /** JSON. A guard's is its list of violations. */
  value?: string;
  unread?: Unread[];
  statements?: Iterable<Statement[]> | AsyncIterable<Statement[]>;
  /** The value and the statements once more, packed against the task's base. An executor may leave that to the store. */
  packed?: PackedParts;
  /** Frees what `statements` reads from. */
  dispose?(): Promise<void>;
}

export interface Executor {
  /**
   * Makes one attempt, within the step's limits. If the step fails in any way, even by crashing, this
   * resolves with a `failure`. It rejects when aborted, and with any error from `task.content()`,
   * `task.guarded()` or `task.ask()`.
   */
  execute(task: Task, signal: AbortSignal): Promise<Attempt>;
}
