// What the routes know of the daemon that serves them.
import type { Config } from "../config/schema.js";
import type { Quadmill, Status } from "../workspace/api.js";
import type { AssertionPage, PageOptions, QuadPage, TriplePattern } from "../workspace/assertions-api.js";
import type { ChangePage, ChangesOptions } from "../workspace/changes-api.js";
import type { FileEntry } from "../reports/browse.js";
import type { FailurePaging, UnreadPaging } from "../reports/failure-page.js";
import type { FilePaging } from "../reports/file-page.js";
import type { FileState } from "../reports/file-states.js";
import type { Paging } from "../reports/paging.js";
import type { RunChangePaging, RunFactPaging } from "../reports/run-changes.js";
import type { RunPaging } from "../reports/run-page.js";
import type { ResourcePage, ResourceQuery } from "../reports/resources.js";
import type { Manifest } from "../workspace/manifest.js";
import type {
  FailurePage,
  FilePage,
  HitPage,
  RunChangePage,
  RunFactPage,
  RunPage,
  Source,
  UnreadPage,
} from "./api/types.js";

export interface Activity {
  running: boolean;
  /** Another run will follow as soon as it can. */
  queued: boolean;
  nextRunAt?: Date;
  /** The manifest so far, without its errors and warnings. */
  progress?: Manifest;
  /** Why the last attempt left no manifest. */
  error?: Source["last_error"];
}

/** What the API reports from the ledger. Their cost grows with the ledger, so another process makes them. */
export interface Reports {
  status(nothing?: undefined): Omit<Status, "sources"> & {
    sources: (Status["sources"][number] & { not_runnable?: string })[];
  };
  runs(paging: RunPaging): RunPage;
  runChanges(query: RunChangePaging): RunChangePage;
  runFacts(query: RunFactPaging): RunFactPage;
  run(id: string): Manifest;
  files(paging: FilePaging): FilePage;
  file(sha256: string): FileEntry;
  assertions(query: TriplePattern & PageOptions): AssertionPage;
  quads(query: { sha256: string } & PageOptions): QuadPage;
  resources(query: ResourceQuery): ResourcePage;
  fileStates(hashes: string[]): FileState[];
  changes(query: ChangesOptions & Omit<Paging, "source">): ChangePage;
  history(nothing?: undefined): { begins_at?: string };
  failures(paging: FailurePaging): FailurePage;
  unread(paging: UnreadPaging): UnreadPage;
  search(paging: Omit<Paging, "source"> & { q: string; graph?: string; entity?: string }): Promise<HitPage>;
}

export interface Service {
  /** Random for each start, so that a client can tell this daemon from another on the same port. */
  readonly instance: string;

  /** The configuration in force. A reload replaces it, so ask for it on each request. */
  config(): Config;

  /** Why the daemon should get no traffic now, if it should not. */
  unready(): string | undefined;

  /**
   * Calls `work` with the library handle. The handle stays open until `work` settles, so `work` must not wait for
   * a client, unless it streams from the store. It runs on the HTTP thread, so use it only for queries and downloads.
   */
  use<T>(work: (quadmill: Quadmill) => T | Promise<T>): Promise<T>;

  /** Has another process make a report. */
  read<Name extends keyof Reports>(
    report: Name,
    argument: Parameters<Reports[Name]>[0],
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Reports[Name]>>>;

  /**
   * Makes sure that a run of a configured or adopted source starts after this call. All the calls that come
   * during one run share the next, which looks only at their `keys` if they all have some. Throws a Refusal:
   * "unknown_source" or "stopping".
   */
  runNow(source: string, kind?: "run" | "retry", keys?: string[]): "started" | "queued";

  /** Lets `runNow` take a source that was ingested by its location. */
  adopt(source: string): void;

  /** Lets the source's next listing retract as many missing objects, although that is a mass removal. */
  confirmRemovals(source: string, objects: number): void;

  /** What each configured or adopted source is doing now. */
  activities(): Map<string, Activity>;

  /** Calls `listener` after each of the daemon's runs. A run that was refused, or whose process died, has no manifest. */
  onRunEnded(listener: (source: string, manifest?: Manifest) => void): void;
}
