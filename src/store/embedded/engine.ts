// The main thread's side of the worker that runs Oxigraph.
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { messageOf, QuadmillError } from "../../errors.js";
import { connect, type Remote } from "../../rpc.js";
import type { QueryLimits } from "../query-limits.js";
import type { PreparedQuery } from "../query-text.js";
import type { GraphSize } from "../size-limit.js";

export interface EngineSetup {
  dataDir: string;
  limits: QueryLimits;
  sizeLimit: GraphSize;
}

/** How far a load has come. The quads are first read from the ledger, and then loaded into Oxigraph. */
export interface LoadProgress {
  stage: "read" | "loaded";
  quads: number;
}

export interface EngineEvents {
  progress(progress: LoadProgress): void;
}

/** What the worker offers. Make one call at a time. */
export interface EngineCalls {
  /**
   * Loads the ledger, or applies what was committed since. With `only`, it loads just what that query can touch, and is
   * stale from then on, except for another small part of the past. If it gives `stale` or fails, replace the worker.
   */
  catchUp(only?: PreparedQuery): Promise<{ stale: boolean; warning?: string }>;
  query(query: PreparedQuery): string;
  /** After a query has failed: whether the worker can take another. */
  isUsable(): boolean;
}

export interface Engine<Calls extends object = EngineCalls> {
  worker: Worker;
  calls: Remote<Calls>;
  /** Ends the worker. A call that is under way rejects with `reason`. */
  stop(reason: Error): Promise<unknown>;
}

export const startEngine = (setup: EngineSetup, events: EngineEvents): Engine =>
  startWorker("#dist/store/embedded/worker.js", setup, storeFailed, events);

/** Starts a module in a thread. If that dies, calls reject with what `workerFailed` makes of the cause. */
export function startWorker<Calls extends object>(
  module: string,
  setup: unknown,
  workerFailed: (cause: unknown) => Error,
  events: object = {},
): Engine<Calls> {
  let worker: Worker;
  try {
    const entry = createRequire(import.meta.url).resolve(module);
    // The worker must not inherit the host program's flags: `--input-type`, for one, would stop it from starting.
    worker = new Worker(entry, { workerData: setup, execArgv: [] });
  } catch (error) {
    throw workerFailed(error);
  }
  let end: (reason: Error) => void;
  const ended = new Promise<Error>((resolve) => (end = resolve));
  worker.on("error", (error) => end(workerFailed(error)));
  worker.on("exit", (code) => end(workerFailed(`it exited with code ${code}`)));
  return {
    worker,
    calls: connect<Calls>(worker, events, ended),
    stop(reason) {
      end(reason);
      return worker.terminate();
    },
  };
}

const storeFailed = (cause: unknown) =>
  new QuadmillError("store_failed", `The embedded store's worker failed: ${messageOf(cause)}`, { cause });
