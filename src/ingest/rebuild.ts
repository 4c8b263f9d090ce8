// After a data folder is lost: what the archive knows goes back into the ledger, and an ordinary run does the rest.
import type { Origin } from "../ledger/archives.js";
import { pathOfPlace } from "./content.js";
import { digitsInCopyName } from "./copy-names.js";
import { isRecordOf, readOrigins, writeOrigins } from "./origins.js";
import type { Pass } from "./pass.js";
import { UNASKED } from "./run-steps.js";

/** Stands for the pipeline of a restored object until its steps have run. It makes the object stale. */
const RESTORED = "restored";

export async function restoreFromArchive(pass: Pass): Promise<void> {
  const { ledger, archiver, source, archiveAt, signal } = pass;
  if (!archiver) return;
  const archive = archiver.storage.root;
  // A ledger from a backup knows best up to here, and the archive of what came after.
  const knownUntilMs = ledger.archives.lastRecordMs(source.id);
  await writeOrigins(ledger, source, archiveAt, signal);

  for await (const page of archiver.storage.list(
    { recursive: true, hidden: true, include: [], exclude: [], without: [] },
    signal,
  )) {
    for (const { key } of page) {
      const digits = digitsInCopyName(key);
      if (digits) archiver.found.set(digits, [...(archiver.found.get(digits) ?? []), key]);
    }
  }

  if (archiver.found.size === 0) {
    const message = `The archive ${pathOfPlace({ storage: archiver.storage, key: "" })} holds no copies. If it should, check output_path and that its disk is mounted, and rebuild again.`;
    pass.report.warn({ key: null, step: null, code: "empty_archive", message });
  }

  const profileId = ledger.sources.ensureProfile({ ...pass.profile, pipelineId: RESTORED }).id;
  for await (const { header, origins, writtenMs } of readOrigins(archive, archiveAt, signal)) {
    if (!isRecordOf(source, header)) continue;
    pass.committer.add((commit) => {
      for (const origin of origins) {
        const { iri, key, sha256, size, version, metadata } = origin;
        const known = ledger.objects.byIri({ sourceId: source.id, sha256, iri });
        if (known && known.profileId !== profileId && writtenMs <= knownUntilMs) continue;
        const state = restoredState(origin);
        if (!state) {
          if (known) commit.drop(known);
          continue;
        }
        ledger.archives.addCopy(archive, sha256, origin.copy);
        if (known && ledger.archives.copyKey(archive, sha256) !== origin.copy)
          commit.replaceCopy(archive, sha256, origin.copy);
        commit.put({
          sourceId: source.id,
          profileId,
          iri,
          key,
          sha256,
          size,
          version,
          metadata,
          state,
          archive,
          mediaType: origin.media_type,
          modifiedMs: origin.modified_ms,
          deleting: false,
          consumedBefore: false,
          linkedTo: null,
          dueMs: UNASKED,
        });
      }
      // The archive has all of this already, and what we tell it from now on must sort after it.
      ledger.archives.originsWritten(source.id, archive, Number.MAX_SAFE_INTEGER);
      ledger.archives.nextRecordMs(source.id, writtenMs);
    });
    pass.committer.flush();
  }
}

/** Whether another ledger has left records of a source that is new to this one. Only worth a warning, so it never fails. */
export async function wasArchivedBefore({
  stored,
  archiver,
  source,
  archiveAt,
  signal,
}: Pass): Promise<boolean> {
  if (stored || !archiver) return false;
  try {
    for await (const { header } of readOrigins(archiver.storage.root, archiveAt, signal))
      if (isRecordOf(source, header)) return true;
  } catch {
    signal.throwIfAborted();
  }
  return false;
}

/** An object that was being deleted and is still in its source will be listed, and so be present again. */
function restoredState({ state }: Origin): "consumed" | "gone" | undefined {
  if (state === "deleting" || state === "consumed") return "consumed";
  return state === "gone" ? "gone" : undefined;
}

export function reportUnclaimedCopies({ archiver, ledger, report }: Pass): void {
  if (!archiver) return;
  const unclaimed = [...archiver.found].filter(
    ([digits]) => ledger.objects.hashesStarting(digits).length === 0,
  );
  const example = unclaimed[0]?.[1][0];
  if (example === undefined) return;
  const message =
    `${unclaimed.length} of the archive's copies belong to no object, such as ${pathOfPlace({ storage: archiver.storage, key: example })}. ` +
    "They were retracted or forgotten, left the source after the last run, or are another source's. Put one back in the source to ingest it.";
  report.warn({ key: null, step: null, code: "unclaimed_copies", message });
}
