import type { Config } from "../config/schema.js";
import { EmbeddedStore } from "./embedded/embedded-store.js";
import { queryLimits } from "./query-limits.js";
import { RemoteStore } from "./remote/remote-store.js";
import type { Store } from "./store.js";

export interface StoreOptions {
  dataDir: string;
  config: Config;
  /** Hears that the embedded store is nearing its limit. */
  warn?: (message: string) => void;
}

/** Loads no engine and opens no connection: the first call that needs one does. */
export function openStore({ dataDir, config, warn }: StoreOptions): Store {
  const limits = queryLimits(config.query);
  if (!config.store) return new EmbeddedStore({ dataDir, limits, warn });
  const configuredGraphs = config.sources.map((source) => source.graph_name);
  return new RemoteStore({ dataDir, limits, config: config.store, configuredGraphs });
}
