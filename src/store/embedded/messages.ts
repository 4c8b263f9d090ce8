// Between the embedded store and its worker, which is given one query at a time.
import type { QueryLimits } from "../query-limits.js";
import type { GraphSize } from "../size-limit.js";

export interface WorkerSetup {
  dataDir: string;
  limits: QueryLimits;
  sizeLimit: GraphSize;
}

export type Reply =
  /** The worker has caught up with the ledger, and the query's time starts. */
  | { kind: "started"; warning?: string }
  | { kind: "answered"; body: string }
  /** `spent` says that the worker must be replaced. */
  | { kind: "failed"; code: string; message: string; refusal: boolean; permanent: boolean; spent: boolean }
  /** It cannot catch up, or holds too much that was deleted: a new worker is to take the query. */
  | { kind: "stale" };
