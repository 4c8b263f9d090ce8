import type { Usage } from "../pipeline/define/questions.js";

export interface Counts {
  listed: number;
  unchanged: number;
  /** Objects whose file was new to the graph. */
  ingested: number;
  /** Objects whose file was already in the graph. */
  duplicates: number;
  /** Objects that were not read again, but whose steps or settings had changed. */
  updated: number;
  /** Objects with a failure, remembered ones included. */
  failed: number;
  /** Files that were not read, or not all of them, those of earlier runs included. Left out if there are none. */
  unread?: number;
  /** Objects that vanished after the listing, were still being written, or are `cold`. */
  skipped: number;
  /** Objects that wait for bytes in cold storage. Left out if there are none. */
  cold?: number;
  /** Objects that left the graph. */
  retracted: number;
  /** Objects that left the source, and stay in the graph as qm:Gone. */
  gone: number;
  deleted: number;
  bytes_read: number;
  /** These two leave out the provenance graph. */
  quads_added: number;
  quads_removed: number;
}

export interface StepCounts {
  /** The step's identity. */
  node: string;
  role: "step" | "guard";
  type: string;
  /** The ids of the steps that it follows, so that a manifest can be drawn after its pipeline has changed. */
  after: string[];
  executed: number;
  cached: number;
  skipped: number;
  failed: number;
  ms: number;
  /** Only for a step that embedded, or asked a language model, in this run. */
  usage?: Usage;
}

export interface RuleCounts {
  /** "unchanged": nothing that it reads had changed. "removed": it is no longer configured. */
  status: "executed" | "unchanged" | "failed" | "removed";
  /** In its graph after this run. */
  triples: number;
  added: number;
  removed: number;
  /** Only for a SHACL report: its results of severity sh:Violation. */
  violations?: number;
  ms: number;
}

export interface Problem {
  /** Null for a problem of the run as a whole. */
  key: string | null;
  step: string | null;
  code: string;
  message: string;
  /** The step's identity. */
  node?: string;
  class?: string;
  permanent?: boolean;
}

/** The record of one run. It contains no document text and no secret. */
export interface Manifest {
  run_id: string;
  source: string;
  input_path: string;
  graph_name: string;
  /** "partial": it ran to the end, but something in it failed. "failed": it was cut short. */
  status: "running" | "succeeded" | "partial" | "failed";
  pipeline: string;
  pipeline_id: string;
  pipeline_config_id: string;
  started_at: string;
  ms: number;
  /** Only in a run that made no listing: how many keys it looked up. Its counts are of those keys. */
  hinted_keys?: number;
  counts: Counts;
  steps: Record<string, StepCounts>;
  /** By name. Only if the run came to any rule. */
  rules?: Record<string, RuleCounts>;
  /** The first 1,000 of each; `status` lists every failed file. */
  errors: Problem[];
  warnings: Problem[];
  /** Only in the progress of a run that lacks a worker or its queue. It is never stored. */
  waiting_for?: string;
  /** Only in the progress of a run, once it is known: how many objects it will list. It is never stored. */
  total?: number;
  /** Only in a dry run, whose counts say what would happen. */
  dry_run?: true;
}

/** The error of an attempt that left no manifest is out of date once a later run has started, in any process. */
export const currentError = <Noted extends { at: string }>(
  error: Noted | undefined,
  lastRun?: Pick<Manifest, "started_at">,
): Noted | undefined => (error && error.at >= (lastRun?.started_at ?? "") ? error : undefined);
