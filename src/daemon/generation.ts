// All that one configuration opens. A reload makes a new generation, and the old one ends with its last work.
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import type { Quadmill } from "../ingest/api.js";
import { open } from "../ingest/open.js";
import { Ingester } from "./ingester.js";

export interface Generation {
  config: Config;
  ingester: Ingester;
  /** For queries and reports. */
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

  const pending = new Set<Promise<unknown>>();
  return {
    config,
    ingester,
    quadmill,
    async during(work) {
      const promise = Promise.resolve(work());
      pending.add(promise);
      return promise.finally(() => pending.delete(promise));
    },
    async close() {
      await Promise.allSettled(pending);
      await Promise.all([ingester.close(), quadmill.close()]);
    },
  };
}
