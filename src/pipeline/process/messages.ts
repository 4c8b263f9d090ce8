// What a child process and its parent say to each other. A child has one request at a time.
import type { Module } from "../compile/compiled.js";
import type { Description, Role } from "../define/describe.js";
import type { Params } from "../define/params.js";
import type { Host, Job } from "./perform.js";
import type { Question } from "../define/questions.js";
import type { StepFailure } from "../run/results.js";

export interface DescribeRequest {
  kind: "describe";
  type: string;
  role: Role;
  params: Params;
  baseDir: string;
}

/** Undefined if there is no such plug-in. */
export type Described = { module: Module; version: string; description: Description } | undefined;

/** Loads what a step will need, ahead of its first file. */
export interface LoadRequest {
  kind: "load";
  module: Module;
}

export interface PerformRequest {
  kind: "perform";
  job: Job;
  uuid: string;
  module: Module;
  params: Params;
  baseDir: string;
  maxMemoryBytes: number;
}

export type Request = DescribeRequest | LoadRequest | PerformRequest;

export type ToChild = Request | { kind: "answer"; ask: number; answer: unknown };

export type ToParent =
  | { kind: "started" }
  | { kind: "ask"; ask: number; what: keyof Host; question?: Question }
  | { kind: "done"; result: unknown; rssBytes: number }
  /** The child can do no more. */
  | { kind: "broken"; failure: StepFailure };

/** The watchdog writes a byte here before it kills its process for using too much memory. */
export const OVER_MEMORY_FD = 4;
