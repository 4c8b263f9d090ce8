// Brings the entities of every graph up to date, in short commits. Any of them may be the last: the rest stays queued.
import { setImmediate } from "node:timers/promises";
import type { Commit } from "../ledger/graph/commit.js";
import type { Ledger } from "../ledger/ledger.js";
import { dropLinks, updateLinks } from "./link.js";
import { Resolver } from "./resolver.js";

const BATCH_MS = 100;

/** Makes one commit. */
export type Committing = (edit: (commit: Commit) => void) => void;

export async function resolveGraphs(
  ledger: Ledger,
  committing: Committing,
  signal: AbortSignal,
  { forgetting = false } = {},
): Promise<void> {
  const { resolution } = ledger;
  const failures: unknown[] = [];
  for (const graph of resolution.graphs()) {
    // If the query fails, the rest is still resolved. Its last answer stands, unless a forgotten file may be in it.
    await updateLinks(ledger, graph, signal).catch((error: unknown) => {
      failures.push(error);
      if (forgetting) dropLinks(ledger, graph);
    });
    while (resolution.hasQueued(graph.id)) {
      signal.throwIfAborted();
      committing((commit) => {
        const resolver = new Resolver(ledger, commit, graph);
        const until = performance.now() + BATCH_MS;
        while (resolver.next() && performance.now() < until);
      });
      await setImmediate();
    }
  }
  if (failures.length > 0) throw failures[0];
}
