// The library's handle. The commands are thin callers of it.
import type { OutputStatus } from "../outputs/status-api.js";
import type { StoreStatus } from "../store/remote/health.js";
import type { Readable } from "node:stream";
import type { DatasetCore } from "@rdfjs/types";
import type { CompiledPipeline } from "../pipeline/compile/compile.js";
import type { Config, SourceConfig } from "../config/schema.js";
import type { AnswerStream, QueryAnswer, QueryRequest } from "../store/store.js";
import type { AssertionPage, PageOptions, QuadPage, TriplePattern } from "./assertions-api.js";
import type { ChangesOptions, QuadChange } from "./changes-api.js";
import type { Entity, EntityOptions, PathOptions, Paths } from "./lookup-api.js";
import type { Manifest, Problem } from "./manifest.js";

/** A configured source by name, or a location. The other keys override the source's settings. */
export type SourceChoice = { source?: string } & Partial<
  Omit<SourceConfig, "name" | "schedule" | "timezone" | "event_hints" | "secret_location">
>;

/** One thing that a dry run would do. */
export interface Planned {
  action: "read" | "rerun" | "update" | "retract" | "keep" | "delete";
  key: string;
  /** For "rerun": the steps that would run, and those that would if their input then changed. */
  steps?: string[];
  maybe?: string[];
}

export interface TraceLine {
  run_id: string;
  key: string;
  sha256: string;
  step: string;
  node: string;
  status: string;
  ms: number;
  quads: number;
  code?: string;
}

export interface IngestOptions extends SourceChoice {
  dry_run?: boolean;
  retry_failed?: boolean;
  /** Ids of steps to run again although nothing changed. */
  rerun?: string[];
  allow_mass_removal?: boolean;
  /** Keys below a bucket's prefix that may have changed. If it can, the run looks these up in place of a listing. */
  keys?: string[];
  /**
   * For the daemon: allows a mass removal of up to this many objects.
   * @internal
   */
  confirmed_removals?: number;
  /** For `rebuild`: the id of the source in the archive whose objects it takes. */
  source_id?: string;
  /** Commits what is finished, and resolves to a failed manifest. */
  signal?: AbortSignal;
  /** Called often, with the manifest so far. */
  onProgress?: (manifest: Readonly<Manifest>) => void;
  onPlanned?: (planned: Planned) => void;
  onTrace?: (line: TraceLine) => void;
}

/** A manifest. Its methods are not enumerable, so it serialises as one. */
export interface Run extends Manifest {
  /** What the graph now says of the objects that this run committed, and of their files: batches of N-Quads lines. */
  nquads(): Iterable<string[]>;
  dataset(): Promise<DatasetCore>;
}

export interface FailedFile extends Problem {
  key: string;
  source: string;
  attempts: number;
  since: string;
  /** Not set for a permanent failure. */
  retry_at?: string;
  /** Its step was stopped by an error that would hit every file. The next run tries it again. */
  halts?: boolean;
}

/** A file that was not read, or a part of it. */
export interface UnreadFile {
  source: string;
  key: string;
  /** Null if no step reads the file. */
  step: string | null;
  part?: string;
  code: string;
  message: string;
}

/** Objects of which the graph says something that a clean run would not. */
export interface Staleness {
  reason:
    | "failed"
    | "cold"
    | "content_unavailable"
    | "last_good"
    | "held_removal"
    | "outside_filters"
    | "settings_changed"
    | "unresolved";
  objects: number;
  /** The key of one of them, where one is known. */
  key?: string;
  message: string;
}

export interface SourceStatus {
  name: string;
  input_path: string;
  output_path?: string;
  graph_name: string;
  pipeline: string;
  /** False for a source that was only named on a command line. */
  configured: boolean;
  running: boolean;
  objects: { present: number; consumed: number; gone: number };
  files: number;
  failed: number;
  /** Objects that wait for bytes in cold storage. `failures` lists them. Left out if there are none. */
  cold?: number;
  /** Files that were not read, or not all of them. */
  unread: number;
  stale: Staleness[];
  last_run?: Manifest;
  last_success_at?: string;
}

export interface RuleStatus {
  name: string;
  graph_name: string;
  /** False for a rule that the next run will take out. */
  configured: boolean;
  /** "behind": the rule, or something that it reads, has changed since it last ran. */
  state: "current" | "behind" | "failed";
  triples: number;
  /** Only for a SHACL report. */
  violations?: number;
  error?: { code: string; message: string };
}

export interface Status {
  sources: SourceStatus[];
  quads: number;
  /** Entries of the change log that a remote store has yet to receive. */
  backlog: number;
  /** Only if there are any. */
  rules?: RuleStatus[];
  /** Only if there are any. */
  outputs?: OutputStatus[];
}

export interface ObjectDiff {
  change: "added" | "changed" | "removed";
  key: string;
  before?: string;
  after?: string;
}

export interface Finding {
  code: string;
  message: string;
  repaired: boolean;
  /** It is no difference: something is in cold storage, and could not be read. */
  unchecked?: boolean;
}

export interface VerifyOptions {
  source?: string;
  /** Also computes every step again, and compares. */
  deep?: boolean;
  repair?: boolean;
  /** Removes from a remote store the triples in our graphs that no fragment asserts. */
  clear_leftovers?: boolean;
  signal?: AbortSignal;
}

export interface Forgotten {
  objects: number;
  quads_removed: number;
  /** Locations of objects that are still in their source, and that its next run will bring back. At most 1,000. */
  returning: string[];
}

export interface SearchOptions {
  /** From 1 to 1,000; 10 if left out. */
  limit?: number;
  /** Only the chunks in this graph. */
  graph?: string;
  /** Only the chunks about this entity, named as for `entity`. The text may then be empty. */
  entity?: string;
  signal?: AbortSignal;
}

/** A chunk that a search found. */
export interface Hit {
  /** The doc:name of its file. */
  name: string;
  /** The IRIs of its file and of itself. */
  file: string;
  chunk: string;
  /** "replaced": a newer version has taken its file's place. "gone": its file has left its source. */
  state: "current" | "replaced" | "gone";
  /** Above 0 and at most 1. Scores can be compared only within one search. */
  score: number;
  text: string;
  /** The part of `text` that matches best, on one line, with no markup added. */
  snippet: string;
  page?: number;
  section?: string;
}

export interface FileContent {
  name: string;
  size: number;
  mediaType: string;
  /** Fails before its last bytes if they do not have the file's hash. Read it to its end, or destroy it. */
  body: Readable;
}

export interface Quadmill {
  readonly config: Config;
  /** Checks the sources, pipelines and rules, touching no data. */
  validate(): Promise<{ problems: string[]; pipelines: CompiledPipeline[] }>;
  /**
   * One run of one source; with no choice, of the only configured one. Rejects with a Refusal if it cannot
   * start. Once it has started it resolves, even if it fails.
   */
  ingest(options?: IngestOptions): Promise<Run>;
  /** SPARQL JSON results and Turtle, unless other types are asked for. */
  query(sparql: string, options?: Partial<Omit<QueryRequest, "sparql">>): Promise<QueryAnswer>;
  /**
   * Like `query`, but a server's large answer comes in pieces.
   * @internal
   */
  queryStream(request: QueryRequest): Promise<AnswerStream>;
  /** The chunks that match best, current ones first. Any text is a valid search; one with no word in it finds nothing. */
  search(text: string, options?: SearchOptions): Promise<Hit[]>;
  /**
   * An entity by any of its names or IRIs, with its facts, their citations, and its neighbours. Rejects with the
   * EntityRefusal "unknown_entity" or "ambiguous_entity".
   */
  entity(name: string, options?: EntityOptions): Promise<Entity>;
  /** The chains of facts between two entities, named as for `entity`. */
  paths(from: string, to: string, options?: PathOptions): Promise<Paths>;
  /**
   * A file's chunks in order, less their overlap, with a blank line between them; "" if it has none. The file
   * is named as for `forget`. Rejects with the Refusal "unknown_file" or "ambiguous_file".
   */
  text(file: string): Promise<string>;
  /** The files and rules that assert a triple. `limit` counts files, and is 50 if left out. */
  whoAsserts(triple: TriplePattern, options?: PageOptions): Promise<AssertionPage>;
  /** What a file asserts, 1,000 quads at a time unless `limit` is given. The file is named as for `text`. */
  quadsOf(file: string, options?: PageOptions): Promise<QuadPage>;
  /** Batches of N-Quads lines. With `at`, a run's id or a time, of the graph as it was then. */
  export(graph?: string, options?: { at?: string }): AsyncIterable<string[]>;
  /** The quads that came and went between two points of the history, oldest first, in batches. */
  changes(options?: ChangesOptions): AsyncIterable<QuadChange[]>;
  /** A file's bytes, by its hash, from its source or its archive. */
  content(sha256: string, options?: { signal?: AbortSignal }): Promise<FileContent>;
  status(): Status;
  /** Asks a SPARQL server, or the store on disk, how much of the graph it has. Undefined for the embedded store. */
  storeStatus(): Promise<StoreStatus | undefined>;
  failures(source?: string): Iterable<FailedFile>;
  unread(source?: string): Iterable<UnreadFile>;
  /** Newest first. */
  runs(options?: { source?: string; limit?: number }): Manifest[];
  /** By its id, or a unique prefix of that. */
  run(runId: string): Manifest;
  /** What changed after the first run, up to and including the second. By default, what the last run changed. */
  diff(options?: { from?: string; to?: string; source?: string }): Iterable<ObjectDiff>;
  verify(options?: VerifyOptions): AsyncIterable<Finding>;
  /** A file by its hash (or 8 or more of its first digits), IRI or location; or a whole source. It leaves the history too. */
  forget(what: { file: string } | { source: string }): Promise<Forgotten>;
  /** Sends each output what it is behind by, or fills it. No source is read. `status` then shows any that failed. */
  feedOutputs(): Promise<void>;
  /**
   * For the daemon: resolves once a topic has something new, with how far it had been read.
   * @internal
   */
  awaitChanges(source: string): Promise<string | undefined>;
  /** Copies the live ledger, consistently, to a file that must not exist. */
  backup(path: string): Promise<void>;
  /** After the data folder was lost: restores what the source's archive records, then ingests. */
  rebuild(options?: IngestOptions): Promise<Run>;
  close(): Promise<void>;
}
