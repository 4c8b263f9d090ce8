// The calls between the pool and a child process. A child serves one call at a time.
import type { PackedParts } from "../../rdf/parts.js";
import type { Statement } from "../../rdf/statement.js";
import type { Module } from "../compile/compiled.js";
import type { Description, Role } from "../define/describe.js";
import type { Params } from "../define/params.js";
import type { StepFailure } from "../results.js";
import type { Host, Invocation, Performed } from "./perform.js";

export interface DescribeRequest {
  type: string;
  role: Role;
  params: Params;
  baseDir: string;
}

/** Undefined if there is no such plug-in. */
export type Described = { module: Module; version: string; description: Description } | undefined;

export interface PerformRequest {
  invocation: Invocation;
  uuid: string;
  module: Module;
  params: Params;
  baseDir: string;
  maxMemoryBytes: number;
}

export interface BatchedRequest extends PerformRequest {
  /** Only for a step that has none before it. */
  content?: Awaited<ReturnType<Host["content"]>>;
  /** Whether its output is to be packed against its first input. */
  hasBase: boolean;
}

/** "unserved": the step asked for something that was not sent with it, and was left. */
export type BatchReply =
  | (Omit<Performed, "statements"> & { statements?: Statement[]; packed?: PackedParts; ms: number })
  | "unserved";

/** A `failure` here is the child's own, so it must not be used again. A step's failure is a `result`. */
export type Reply<Result> = { result: Result; rssBytes: number } | { failure: StepFailure };

export interface ChildFunctions {
  describe(request: DescribeRequest): Promise<Reply<Described>>;
  /** Loads a step's code ahead of its first file. */
  load(module: Module): Promise<Reply<void>>;
  perform(request: PerformRequest): Promise<Reply<Performed>>;
  /** Performs them in turn, and calls nothing of the parent. If they prove slow, it replies for the first few only. */
  performBatch(requests: BatchedRequest[]): Promise<Reply<BatchReply[]>>;
}

export interface ParentFunctions extends Host {
  /** The step's code is loaded, and about to run. */
  started(): void;
  /** The child had an uncaught exception. */
  broken(failure: StepFailure): void;
}

/** The watchdog writes a byte here before it kills its process for using too much memory. */
export const OVER_MEMORY_FD = 4;
