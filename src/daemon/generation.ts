// A generation is the processes and the library handle of one configuration. A reload opens a new generation.
// Each part of the old one closes when its last run or request has ended.
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import { QuadmillError } from "../errors.js";
import type { Quadmill } from "../workspace/api.js";
import { open } from "../library/open.js";
import { Ingester } from "./ingester.js";
import { type DaemonCalls, Reader } from "./reader.js";

export interface Generation {
  config: Config;
  ingester: Ingester;
  /** Searches, and scans of files' quads, have readers of their own, so that they do not delay progress and metrics. */
  readers: Record<"reports" | "search" | "scans", Reader>;
  /** For queries and downloads. */
  quadmill: Quadmill;
  /** Keeps the ingester open until the run settles. */
  duringRun<T>(work: () => Promise<T>): Promise<T>;
  /** Keeps the readers and the handle open until the work settles, or the grace period of `close` is over. */
  duringRequest<T>(work: () => T | Promise<T>): Promise<T>;
  close(requestGraceMs: number): Promise<void>;
}

export async function openGeneration(config: Config, log: Logger, idleMs: number): Promise<Generation> {
  const ingester = new Ingester(config, log, idleMs);
  let quadmill: Quadmill;
  try {
    await ingester.start();
    quadmill = await open(config, { warn: (message) => log.warn(message) });
  } catch (error) {
    await ingester.close();
    throw error;
  }

  const calls: DaemonCalls = { query: ({ sparql, ...options }) => quadmill.query(sparql, options) };
  const reader = () => new Reader(config, log, calls, idleMs);
  const readers = { reports: reader(), search: reader(), scans: reader() };
  const [runs, requests] = [new Set<Promise<unknown>>(), new Set<Promise<unknown>>()];
  let cutOff = false;
  const endRequests = async (graceMs: number) => {
    let timer: NodeJS.Timeout | undefined;
    await Promise.race([
      Promise.allSettled(requests),
      new Promise((resolve) => (timer = setTimeout(resolve, graceMs))),
    ]);
    clearTimeout(timer);
    cutOff = true;
    await Promise.all([quadmill.close(), ...Object.values(readers).map((each) => each.close())]);
  };
  return {
    config,
    ingester,
    readers,
    quadmill,
    duringRun: (work) => track(runs, work),
    duringRequest: (work) =>
      track(requests, work).catch((cause: unknown) => {
        if (!cutOff) throw cause;
        throw new QuadmillError("busy", "The request was cut off by a reload or a stop. Try again.", {
          cause,
        });
      }),
    async close(requestGraceMs) {
      await Promise.all([Promise.allSettled(runs).then(() => ingester.close()), endRequests(requestGraceMs)]);
    },
  };
}

async function track<T>(pending: Set<Promise<unknown>>, work: () => T | Promise<T>): Promise<T> {
  const promise = Promise.resolve(work());
  pending.add(promise);
  return promise.finally(() => pending.delete(promise));
}
