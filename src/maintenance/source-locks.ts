import { Refusal } from "../errors.js";
import { sourceLock, waitForLock } from "../ledger/lock.js";
import type { StoredSource } from "../ledger/tables/sources.js";
import type { Workspace } from "../workspace/workspace.js";

const PATIENCE_MS = 30_000;

/** Keeps runs of these sources out until the returned function is called. A short run is waited for. */
export async function lockSources(
  { dataDir }: Workspace,
  sources: StoredSource[],
  signal: AbortSignal,
): Promise<() => void> {
  const unlocks: (() => void)[] = [];
  const release = () => unlocks.splice(0).forEach((unlock) => unlock());
  const patience = AbortSignal.timeout(PATIENCE_MS);
  // In one order, so that two callers cannot each wait for the other.
  for (const { id, name } of sources.toSorted((a, b) => a.id - b.id)) {
    try {
      unlocks.push(await waitForLock(dataDir, sourceLock(id), AbortSignal.any([signal, patience])));
    } catch (error) {
      release();
      throw patience.aborted
        ? new Refusal("source_busy", `The source "${name}" is being run. Try again when that has ended.`)
        : error;
    }
  }
  return release;
}
