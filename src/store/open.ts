import { graphOfRule } from "../config/rule-schema.js";
import type { Config } from "../config/schema.js";
import { EmbeddedStore } from "./embedded/embedded-store.js";
import type { OneShot } from "./embedded/query-runner.js";
import { queryLimits } from "./query-limits.js";
import { RemoteStore } from "./remote/remote-store.js";
import type { Store } from "./store.js";

export interface StoreOptions {
  dataDir: string;
  config: Config;
  /** Called when the embedded store nears its limit. */
  warn?: (message: string) => void;
  oneShot?: OneShot;
}

/**
 * `remote` is the same store, and is set only if it is a server. Nothing is loaded and no connection is opened
 * until a call needs it.
 */
export function openStore({ dataDir, config, warn, oneShot }: StoreOptions): {
  store: Store;
  remote?: RemoteStore;
} {
  const limits = queryLimits(config.query);
  if (!config.store) return { store: new EmbeddedStore({ dataDir, limits, warn, oneShot }) };
  const configuredGraphs = config.sources.map((source) => source.graph_name);
  const ruleGraphs = config.rules?.map(graphOfRule);
  const remote = new RemoteStore({ dataDir, limits, config: config.store, configuredGraphs, ruleGraphs });
  return { store: remote, remote };
}
