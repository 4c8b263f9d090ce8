// What ingestion asks of a pipeline.
import type { Result, StepFailure } from "./run/results.js";

export interface PipelineNode {
  id: string;
  role: "step" | "guard";
  type: string;
  version: string;
  /** A UUIDv5 of its role, type, version, effective params and ports. */
  uuid: string;
  after: readonly string[];
}

export interface Pipeline {
  name: string;
  /** "plid-" and the SHA-256 of the canonical graph. Changes whenever any object's output may. */
  id: string;
  /** Covers the operational settings and limits, which `id` leaves out. */
  configId: string;
  /** In dependency order. */
  nodes: readonly PipelineNode[];
  readsMetadata: boolean;
}

/** One object's file, as the pipeline sees it. */
export interface Subject {
  sha256: string;
  size: number;
  mediaType: string;
  key: string;
  metadata: Record<string, string>;
  /** The bytes, or a file that holds them until the run of this subject ends. May download: ask only on need. */
  content(): Promise<Buffer | { path: string }>;
  /** A step's timeout is not yet taken for permanent: the machine may only have been busy. */
  forgiveTimeout?: boolean;
  /** Objects that should hold the bytes, for an executor whose steps fetch them for themselves. */
  places?: readonly { storage: { root: string }; key: string }[];
}

/** What became of one node for one subject. */
export interface Outcome {
  node: PipelineNode;
  /** "skipped": it does not apply to this file, or something before it failed or was blocked. */
  status: "executed" | "cached" | "skipped" | "failed";
  ms: number;
  /** Every stored result that this outcome rests on, remembered failures and guards' verdicts too. */
  results: Result[];
  /** The result whose quads belong in the graph. None if the node failed, was skipped or is blocked. */
  published?: Result;
  /** Set when it failed. A guard that blocks fails permanently, with the code "blocked". */
  failure?: StepFailure;
  /** The failure is a permanent one that was stored before this runner was made. */
  remembered?: boolean;
  /** Skipped only because something before it failed in a way that may pass. */
  waiting?: boolean;
  /** A guard's findings under `on_violation: warn`. */
  warnings?: string[];
}

/** Lives for one run. Subjects run at the same time; two that need the same result compute it once. */
export interface Runner {
  /**
   * An outcome for every node, in the pipeline's order. A failing step never makes it throw. It throws when
   * aborted, and passes on at once what the result store or `subject.content()` throws.
   */
  run(subject: Subject, signal: AbortSignal): Promise<Outcome[]>;

  /** Without running or storing anything: the ids of nodes that would run, and of those that may in turn. */
  predict(subject: Omit<Subject, "content">): { run: string[]; maybe: string[] };
}
