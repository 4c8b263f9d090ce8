// What the routes know of the daemon that serves them.
import type { Config } from "../config/schema.js";
import type { Quadmill } from "../ingest/api.js";
import type { Manifest } from "../ingest/manifest.js";

export interface Activity {
  running: boolean;
  /** Another run will follow as soon as it can. */
  queued: boolean;
  nextRunAt?: Date;
  /** The manifest so far, without its errors and warnings. */
  progress?: Manifest;
}

export interface Service {
  /** Random for each start, so that a client can tell this daemon from another on the same port. */
  readonly instance: string;

  /** The configuration in force. A reload replaces it, so ask for it on each request. */
  config(): Config;

  /** Why the daemon should get no traffic now, if it should not. */
  unready(): string | undefined;

  /** Lends the handle, which stays open until `work` settles. It is on the HTTP thread: never ingest with it. */
  use<T>(work: (quadmill: Quadmill) => T | Promise<T>): Promise<T>;

  /**
   * Makes sure that a run of a configured source starts after this call. All the calls that come during
   * one run share the next. Throws a Refusal: "unknown_source" or "stopping".
   */
  runNow(source: string): "started" | "queued";

  activity(source: string): Activity;
}
