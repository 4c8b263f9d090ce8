import type { Readable } from "node:stream";
import type { Quad } from "@rdfjs/types";
import type { ZodType } from "zod";
import type { Duration } from "../../config/units.js";
import type { Ask } from "./questions.js";
import type { Unread } from "./unread.js";

export interface StepFile {
  iri: string;
  sha256: string;
  mediaType: string;
  size: number;
  /** The content is fetched only if one of these two is called. */
  bytes(): Promise<Buffer>;
  stream(): Readable;
  /** @internal For built-in steps that seek in a file: the bytes, or a path that has them. */
  content(): Promise<Uint8Array | { path: string }>;
  /** @internal For the text step: this is an e-mail whose attachments an unpack step takes out. */
  isUnpacked?: true;
  /** The object's key and its last segment. Only for a step that `reads` "name". */
  key?: string;
  name?: string;
  /** The object's S3 user metadata. Only for a step that `reads` "metadata". */
  metadata?: Record<string, string>;
}

export interface StepContext<Params = Record<string, unknown>> {
  /** This step's id in its pipeline. */
  id: string;
  file: StepFile;
  /** The values of the steps named in `after`, by id, in that order. A step that gave none is left out. */
  inputs: Record<string, unknown>;
  /** The quads of the steps named in `after`, in batches. Only for a step that `takes` "quads". */
  quads: () => AsyncIterable<Quad[]>;
  params: Params;
  signal: AbortSignal;
  /** Says that the file, or a part of it, was left out, and why. It works until the last quad has been given. */
  unread: (unread: Unread) => void;
  /** Says that a part was read, but perhaps wrongly. It is only a warning of the run. */
  warn: (warning: Unread) => void;
  /** @internal For built-in steps. It may change in any release. */
  ask: Ask;
  /** @internal A path for a new file, which the engine removes. */
  tempPath?: () => Promise<string>;
}

export interface StepOutput<Value = unknown> {
  /** JSON, for later steps. */
  value?: Value;
  /** Those in the default graph go to the source's graph. If the iteration throws, none is kept. */
  quads?: Iterable<Quad> | AsyncIterable<Quad>;
}

export interface StepDefinition<Params = Record<string, unknown>, Value = unknown> {
  type: string;
  /** Change it whenever the output changes. A plug-in that has none is versioned by its source. */
  version?: string;
  /** Media types, such as "application/pdf" or "text/*". All, if left out. */
  accepts?: readonly string[] | ((params: Params) => readonly string[]);
  /** Further media types that it gets if the step has an `include`, which then names the file. */
  accepts_included?: readonly string[];
  params?: ZodType<Params>;
  /** The kind of value that this step gives, and the kinds that it can follow; `validate` compares them. */
  gives?: string;
  takes?: readonly string[] | ((params: Params) => readonly string[]);
  /** What it reads of the object besides its content. The step runs again when these change. */
  reads?: readonly ("name" | "metadata")[];
  /**
   * Params that name files (a path, or a list or map of paths). `run` gets absolute paths, and the files'
   * hashes count towards the step's identity.
   */
  files?: readonly string[] | ((params: Params) => readonly string[]);
  /** Params that are secrets. They are left out of every identity, manifest and message. */
  secrets?: readonly string[];
  /**
   * Params that are limits or tuning. They are left out of its identity, but a change retries remembered
   * failures.
   */
  settings?: readonly string[];
  network?: boolean | ((params: Params) => boolean);
  /** How long a result stays good, for a step that asks the outside world. */
  ttl?: Duration;
  /** False: the value is never stored, and is computed again whenever a later step needs it. */
  store?: boolean;
  /** True: no value of any step before this one is ever stored. */
  sensitive_inputs?: boolean;
  /** False: never runs at the same time as itself or as another step of its file. */
  parallel_safe?: boolean;
  /** Runs once before any file. Throws if something that the step needs is missing, saying how to get it. */
  check?(params: Params): void | Promise<void>;
  /** Throw a PermanentError (or any error with `permanent: true`) for a bad file; all else is retried. */
  run(context: StepContext<Params>): StepOutput<Value> | void | Promise<StepOutput<Value> | void>;
}

/** Infers the type of `params` from its schema. A plain object of the same shape works too. */
export function defineStep<Params = Record<string, unknown>, Value = unknown>(
  definition: StepDefinition<Params, Value>,
): StepDefinition<Params, Value> {
  return definition;
}

/** A step may be just its `run`. */
export type StepFunction = StepDefinition["run"];

/** Built-in types, by name: the URL of a module whose default export is the definition. */
export type Registry = Readonly<Record<string, string>>;
