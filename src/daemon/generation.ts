// All that one configuration opens. A reload makes a new generation, and the old one ends with its last work.
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import type { Quadmill } from "../ingest/api.js";
import { open } from "../ingest/open.js";
import { Ingester } from "./ingester.js";
import { Reader } from "./reader.js";

export interface Generation {
  config: Config;
  ingester: Ingester;
  /** Searches have their own, so that a slow one does not hold up progress and metrics. */
  readers: Record<"reports" | "search", Reader>;
  /** For queries and downloads. */
  quadmill: Quadmill;
  /** Keeps the generation open until the work settles. */
  during<T>(work: () => T | Promise<T>): Promise<T>;
  close(): Promise<void>;
}

export async function openGeneration(config: Config, log: Logger): Promise<Generation> {
  const ingester = new Ingester(config, log);
  let quadmill: Quadmill;
  try {
    await ingester.start();
    quadmill = await open(config, { warn: (message) => log.warn(message) });
  } catch (error) {
    await ingester.close();
    throw error;
  }

  const readers = { reports: new Reader(config, log), search: new Reader(config, log) };
  const pending = new Set<Promise<unknown>>();
  return {
    config,
    ingester,
    readers,
    quadmill,
    async during(work) {
      const promise = Promise.resolve(work());
      pending.add(promise);
      return promise.finally(() => pending.delete(promise));
    },
    async close() {
      await Promise.allSettled(pending);
      await Promise.all([
        ingester.close(),
        quadmill.close(),
        readers.reports.close(),
        readers.search.close(),
      ]);
    },
  };
}
