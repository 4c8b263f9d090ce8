// After a data folder is lost: which of the archive's sources is this one, and which copies are there already.
import { codeOf, Refusal } from "../../errors.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { StoredSource } from "../../ledger/tables/sources.js";
import { pathOfPlace } from "../../workspace/content.js";
import { digitsInCopyName } from "../../archive/copy-names.js";
import type { Pass } from "../pass.js";
import {
  isExactly,
  listOf,
  type RecordedSource,
  recordedSources,
  resembles,
  sourcesToRestore,
  unclaimed,
} from "../../archive/recorded-sources.js";
import { type Description, describeSource, type Records } from "../../archive/records.js";

/** Throws a Refusal if it cannot tell. A source that the archive knows takes no other merely for a likeness. */
export function chooseToRestore(
  ledger: Ledger,
  recorded: RecordedSource[],
  wanted: Description,
  { stored, id }: { stored?: StoredSource; id?: string },
): RecordedSource[] {
  const ownIds = stored ? [stored.uid, ...stored.continues] : [];
  const known =
    recorded.some((source) => ownIds.includes(source.id)) ||
    (stored !== undefined &&
      ledger.origins.positionsInUse(stored.id).some(({ format1Ms }) => format1Ms !== null));
  const named = id !== undefined && ownIds.includes(id) ? undefined : id;
  return sourcesToRestore(wanted, unclaimed(ledger, recorded), { id: named, loosely: !known });
}

/**
 * On a rebuild, or a source's first visit to an archive: takes over the id of the recorded source that it is,
 * and gives the other recorded sources whose objects it is to take in.
 */
export async function findRecorded(pass: Pass, records: Records): Promise<RecordedSource[]> {
  const { ledger, source, report } = pass;
  const { compared, format1Ms } = ledger.origins.position(source.id, records.archive);
  if (!source.rebuilding && (compared || format1Ms !== null)) return [];
  const wanted = describeSource(source);
  const recorded = await recordedSources(records).catch((error: unknown) => {
    // Another source's damaged record is no reason to stop an ordinary run.
    if (source.rebuilding || codeOf(error) !== "bad_record") throw error;
    return [];
  });
  const others = unclaimed(ledger, recorded);
  const id = source.rebuildFrom ?? undefined;
  // An ordinary run takes only what this very ledger wrote, before it was restored to a time without the source.
  const taken = source.rebuilding
    ? chooseToRestore(ledger, recorded, wanted, { stored: source, id })
    : others.filter(({ ledgerId, description }) => ledgerId === ledger.id && isExactly(wanted, description));

  const alike = others.filter(
    ({ description }) => resembles(wanted, description) || description.root === wanted.root,
  );
  // Format 1 had no ids, so a source that moved looks like two.
  const leftOut = alike.filter(
    (other) => taken.length === 0 || (!taken.includes(other) && mayHaveMoved(other, taken)),
  );
  if (!source.rebuilding && taken.length === 0 && !pass.stored)
    pass.archivedByAnother = others.some(({ description }) => resembles(wanted, description));
  if (source.rebuilding && leftOut.length > 0) {
    const message = `The archive has sources that resemble this one, and were not taken. If one is this source as it was, rebuild with its --source-id: ${listOf(leftOut)}.`;
    report.warn({ key: null, step: null, code: "other_sources", message });
  }

  // With the id come the records, and a ledger that is restored later sees them go on.
  const same = taken.find(({ ledgerId, description }) => ledgerId && isExactly(wanted, description));
  if (!same || ledger.origins.isRecorded(source.id)) return taken;
  ledger.sources.setUid(source.id, (source.uid = same.id));
  return taken.filter((other) => other !== same);
}

const mayHaveMoved = ({ ledgerId }: RecordedSource, taken: RecordedSource[]) =>
  ledgerId === undefined && taken.every((source) => source.ledgerId === undefined);

/** A run that cannot tell which source it is must not begin. Any other trouble is the run's to report. */
export function rethrowRefusal(error: unknown): void {
  if (error instanceof Refusal) throw error;
}

/** Notes the copies that the lost ledger had made, so that they are used again. */
export async function findCopies({ archiver, report, signal }: Pass): Promise<void> {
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
  report.warn({ key: null, step: null, code: "empty_archive", message });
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
    "They were retracted or forgotten, left the source after the last run, or are another source's. To ingest one, put it back in the source under its original name.";
  report.warn({ key: null, step: null, code: "unclaimed_copies", message });
}
