// The interface between ingestion and a pipeline.
import type { Unread } from "./define/unread.js";
import type { Result, StepFailure } from "./results.js";

/** A step or a guard. The engine treats a guard as a step with another `role`. */
export interface PipelineStep {
  id: string;
  role: "step" | "guard";
  type: string;
  version: string;
  /** A UUIDv5 of its role, type, version, effective params and ports. */
  uuid: string;
  after: readonly string[];
  /** It is the built-in step that lists a container's members. */
  unpacks?: boolean;
}

export interface Pipeline {
  name: string;
  /** "plid-" and the SHA-256 of the canonical graph. Changes whenever any object's output may. */
  id: string;
  /** Also covers the settings and limits that `id` leaves out. */
  configId: string;
  /** Its steps and guards, in dependency order. The field's name is public, through `validate()`. */
  nodes: readonly PipelineStep[];
  readsMetadata: boolean;
}

/** One object's file, or a member of that, as the pipeline sees it. */
export interface PipelineFile {
  sha256: string;
  size: number;
  mediaType: string;
  key: string;
  metadata: Record<string, string>;
  /**
   * The bytes, or a path that has them until this file's steps have ended. It may download, so call it only
   * if needed.
   */
  content(): Promise<Buffer | { path: string }>;
  member?: {
    /** The keys of the containers that it is in, outermost first. */
    containers: readonly string[];
    /** Its key for steps and for the graph. Only globs see `key`, which may have names that must not be shown. */
    shownKey: string;
    /** The text step has read it as part of its container. */
    withoutText?: boolean;
  };
  /** Why it is not to be unpacked. */
  sealed?: Unread;
  /** If true, a step's timeout counts as transient, because the machine may only have been busy. */
  forgiveTimeout?: boolean;
  /** Objects that should have the bytes, for an executor whose steps download them for themselves. */
  places?: readonly { storage: { root: string }; key: string }[];
}

/** What became of one step for one file. */
export interface Outcome {
  node: PipelineStep;
  /** "skipped": it does not apply to this file, or something before it failed or was blocked. */
  status: "executed" | "cached" | "skipped" | "failed";
  ms: number;
  /** Every stored result that this outcome depends on, including remembered failures and guards' verdicts. */
  results: Result[];
  /** The result whose quads belong in the graph. None if the step failed or is blocked. A skipped step has one only to say why. */
  published?: Result;
  /** Set when it failed. A guard that blocks fails permanently, with the code "blocked". */
  failure?: StepFailure;
  /** The failure fails no run. `published` says instead that the file was not read. */
  tolerated?: boolean;
  /** The JSON value of an unpack step. */
  members?: string;
  /** The failure is a permanent one that was stored before this runner was made. */
  remembered?: boolean;
  /** It was skipped only because an earlier step had a transient failure. */
  waiting?: boolean;
  /** A guard's findings under `on_violation: warn`. */
  warnings?: string[];
}

/** Lives for one run. Files are processed at the same time; two that need the same result compute it once. */
export interface Runner {
  /**
   * Gives an outcome for every step, in the pipeline's order. A failing step never makes it throw. It throws
   * when aborted, and rethrows at once any error from the result store or from `file.content()`.
   */
  run(file: PipelineFile, signal: AbortSignal): Promise<Outcome[]>;

  /**
   * The ids of the steps that would run, and of those that may run depending on their values. Runs and stores
   * nothing.
   */
  predict(file: Omit<PipelineFile, "content">): { run: string[]; maybe: string[] };
}
