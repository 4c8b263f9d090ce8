import type { PackedParts } from "../rdf/parts.js";
import type { Statement } from "../rdf/statement.js";
import type { Unread } from "./define/unread.js";

export type ErrorClass = "validation" | "processing" | "timeout" | "connection";

export interface StepFailure {
  code: string;
  class: ErrorClass;
  message: string;
  permanent: boolean;
  /** It is no fault of this file: the step is stopped for the rest of the run. Never with `permanent`. */
  halts?: true;
}

export interface NewResult {
  /** The step's identity (a UUID). The field is named after the ledger's column. */
  node: string;
  /** Left out if the step gave no value. */
  valueHash?: string;
  /** JSON. Left out if there is none, or it must not be stored. */
  value?: string;
  /** In batches of bounded size. */
  statements?: Iterable<Statement[]> | AsyncIterable<Statement[]>;
  /** The ids of the answers that it refers to. */
  answers?: number[];
  expiresAtMs?: number;
  /** What the step left out of the file. */
  unread?: Unread[];
  /** A permanent failure, to be remembered. */
  failure?: StepFailure;
  /** A stored result that has no base itself, and whose value this one may repeat. */
  base?: { id: number; value: string };
  /** The value and the statements once more, packed against `base`. */
  packed?: PackedParts;
}

/** Never changes once stored. */
export interface Result extends Omit<NewResult, "value" | "statements" | "answers" | "base" | "packed"> {
  id: number;
  createdAtMs: number;
  statementCount: number;
}

/**
 * Where steps' results are kept. A result that `get` or `put` returned stays until a run of its source
 * completes, and after that for as long as a committed object refers to it. Storing a result does not put it
 * in any graph.
 */
export interface ResultStore {
  /** The newest result under the key, expired or not. */
  get(key: string): Result | undefined;
  /** The keys that are `word`, or begin with it and a space. A store has it if that is quicker than many `get`s. */
  keysWith?(word: string): string[];
  /** Stores all of it or, if `statements` throws, none. */
  put(key: string, sha256: string, result: NewResult): Promise<Result>;
  value(result: Result): string | undefined;
  statements(result: Result): Iterable<Statement[]>;
}

/**
 * Where steps keep their answers, by the hash of a text. An answer that was recalled or kept stays until a
 * run of its source completes, and after that for as long as a result refers to it. `step` is the step's
 * identity.
 */
export interface AnswerStore {
  /** For each hash, its answer if that was kept at `sinceMs` or later. */
  recall(
    step: string,
    topic: string,
    hashes: string[],
    sinceMs: number,
  ): ({ id: number; data: Buffer } | undefined)[];
  /** Replaces earlier answers, and gives the ids. */
  keep(step: string, topic: string, answers: { hash: string; data: Buffer }[]): number[];
}
