import type { Config } from "../config/schema.js";
import { toBytes, toMs } from "../config/units.js";
import { QuadmillError } from "../errors.js";

export interface QueryLimits {
  timeoutMs: number;
  maxResultBytes: number;
  maxQueue: number;
  maxWaitMs: number;
  /** Unset: answers are built whole. */
  maxStreamBytes?: number;
}

/** A longer delay overflows Node's timers, which then fire at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
/** An answer is one string, and V8's longest string has just over this many characters. */
const MAX_STRING = 500e6;

export const queryLimits = (query: Config["query"]): QueryLimits => ({
  timeoutMs: Math.min(toMs(query.timeout), MAX_TIMER_MS),
  maxResultBytes: Math.min(toBytes(query.max_result_size), MAX_STRING),
  maxQueue: query.max_queue,
  maxWaitMs: Math.min(toMs(query.max_wait), MAX_TIMER_MS),
  maxStreamBytes: query.max_stream_size === undefined ? undefined : toBytes(query.max_stream_size),
});

export const timedOut = ({ timeoutMs }: QueryLimits): QuadmillError =>
  new QuadmillError(
    "query_timeout",
    `The query was stopped after ${timeoutMs / 1000} s. Narrow it, or raise query.timeout.`,
  );

export const gaveUpWaiting = ({ timeoutMs }: QueryLimits): QuadmillError =>
  new QuadmillError(
    "query_timeout",
    `The store had not answered after ${timeoutMs / 1000} s, and may still be running the query. Narrow it, or raise query.timeout.`,
  );

const overLimit = (bytes: number, key: string) =>
  new QuadmillError(
    "result_too_large",
    `The result is over ${bytes.toLocaleString("en")} bytes. Add a LIMIT, use \`quadmill export\`, or raise query.${key}.`,
    { permanent: true },
  );

export const resultTooLarge = ({ maxResultBytes }: QueryLimits): QuadmillError =>
  overLimit(maxResultBytes, "max_result_size");

export const streamTooLarge = (maxStreamBytes: number): QuadmillError =>
  overLimit(maxStreamBytes, "max_stream_size");

export const busy = ({ maxQueue }: QueryLimits): QuadmillError =>
  new QuadmillError(
    "store_busy",
    `${maxQueue} queries are already running or waiting. Try again shortly, or raise query.max_queue.`,
  );

export const waitedTooLong = ({ maxWaitMs }: QueryLimits): QuadmillError =>
  new QuadmillError(
    "store_busy",
    `The query waited ${maxWaitMs / 1000} s behind longer ones. Try again shortly, or raise query.max_wait.`,
  );

export const closed = (): QuadmillError =>
  new QuadmillError("store_closed", "The store was closed.", { permanent: true });
