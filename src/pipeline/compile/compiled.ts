import type { Pipeline, PipelineFile, PipelineStep } from "../contract.js";
import type { Definition } from "../define/guard.js";
import type { Policy } from "./policy.js";

/** A definition that a child process can load. */
export interface Module {
  /** A built-in step's URL, or a plug-in's absolute path. */
  location: string;
  /** Only for a plug-in: the hash of each of its files when it was compiled, by path. */
  sources?: Record<string, string>;
}

export type Keyed = Pick<PipelineFile, "key" | "member">;

export interface CompiledStep extends PipelineStep {
  /** A module runs in a child process. A definition runs in the caller's process. */
  code: { module: Module } | { definition: Definition };
  /** As configured. The process that runs the step parses them, since parsed params need not be JSON. */
  params: Record<string, unknown>;
  baseDir: string;
  /** The hash of each file or folder that its params name, by path. */
  namedFiles: Record<string, string>;
  /** For each of `after`, its name in the step's `inputs`. They differ inside a nested pipeline. */
  inputNames: readonly string[];
  accepts?: readonly string[];
  reads: readonly ("name" | "metadata")[];
  filters: readonly KeyFilter[];
  /** Whether the file passes its filters. */
  covers: (file: Keyed) => boolean;
  /** Whether it also accepts the file's media type. */
  applies: (file: Keyed & { mediaType: string }) => boolean;
  /** It has an `include` of its own, and not only that of a pipeline around it. */
  hasInclude: boolean;
  /** Only for a text step: whether it may leave the attachments that it does not read to an unpack step. */
  leavesAttachments?: CompiledStep["applies"];
  /** It is a step with `sensitive_inputs`. */
  deidentifies: boolean;
  /** Whether it gets the quads of the steps in `after`, as a guard does. */
  takesQuads: boolean;
  network: boolean;
  storeValue: boolean;
  /**
   * Its blocking guards that have `sensitive_inputs`. None of its output is stored until they have approved
   * it.
   */
  screens: readonly Pick<CompiledStep, "id" | "uuid" | "limits">[];
  ttlMs?: number;
  policy: Policy;
  /**
   * A hash of the limits that can cause a permanent failure. When it changes, remembered failures are
   * retried.
   */
  limits: string;
  onViolation?: "block" | "warn";
  /** The steps that must end before this one starts: those in `after`, and the guards that can block them. */
  waitsFor: readonly string[];
}

export interface KeyFilter {
  include: readonly string[];
  exclude: readonly string[];
}

export interface CompiledPipeline extends Pipeline {
  nodes: readonly CompiledStep[];
  parallelism: number;
  /** The RFC 8785 text that `id` is the hash of. */
  graph: string;
  /** Hides the values of its steps' secret params. */
  mask(message: string): string;
}
