// What a rebuild does beyond catching up: it uses the lost ledger's copies again, and takes its place in the store.
import { digitsInCopyName } from "../../archive/copy-names.js";
import { pathOfPlace } from "../../workspace/content.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { RunContext } from "../context.js";

export async function findCopies({ archiver, summary, signal }: RunContext): Promise<void> {
  if (!archiver) return;
  const scope = { recursive: true, hidden: true, include: [], exclude: [], without: [] };
  for await (const page of archiver.storage.list(scope, signal)) {
    for (const { key } of page) {
      const digits = digitsInCopyName(key);
      if (digits) archiver.found.set(digits, [...(archiver.found.get(digits) ?? []), key]);
    }
  }
  if (archiver.found.size > 0) return;
  const message = `The archive ${pathOfPlace({ storage: archiver.storage, key: "" })} holds no copies. If it should, check output_path and that its disk is mounted, and rebuild again.`;
  summary.warnOfRun("empty_archive", message);
}

/** Brings a remote store up to date, and gives the ids of the other ledgers that wrote this source there. */
export async function otherLedgersInStore(
  { remoteStore }: Workspace,
  { source, publisher, profile, signal }: RunContext,
): Promise<string[]> {
  if (!remoteStore) return [];
  try {
    await publisher.publish();
    return await remoteStore.otherLedgers({ root: source.input.root, graph: profile.graph }, signal);
  } catch {
    // The run goes on without the store, and reports it if it is still down at the end.
    signal.throwIfAborted();
    return [];
  }
}

export function warnOfOtherLedger({ summary }: RunContext, where: "store" | "archive"): void {
  const message = `The ${where} holds this source as another ledger wrote it. If that data folder was lost, run "quadmill rebuild" to bring back what it consumed.`;
  summary.warnOfRun("other_ledger", message);
}

export async function finishRebuild(
  { remoteStore }: Workspace,
  run: RunContext,
  lostLedgers: string[],
): Promise<void> {
  warnOfUnclaimedCopies(run);
  for (const id of lostLedgers) await remoteStore?.dropMarker(id, run.signal);
  run.ledger.sources.setRebuilding(run.profile.sourceId, false);
}

function warnOfUnclaimedCopies({ archiver, ledger, summary }: RunContext): void {
  if (!archiver) return;
  const unclaimed = [...archiver.found].filter(
    ([digits]) => ledger.objects.hashesStarting(digits).length === 0,
  );
  const example = unclaimed[0]?.[1][0];
  if (example === undefined) return;
  const message =
    `${unclaimed.length} of the archive's copies belong to no object, such as ${pathOfPlace({ storage: archiver.storage, key: example })}. ` +
    "They were retracted or forgotten, left the source after the last run, or are another source's. To ingest one, put it back in the source under its original name.";
  summary.warnOfRun("unclaimed_copies", message);
}
