// Writes the origins that the ledger has queued to a source's archives.
import { codeOf, QuadmillError } from "../errors.js";
import type { Ledger } from "../ledger/ledger.js";
import type { StoredSource } from "../ledger/tables/sources.js";
import { pathOf } from "../rdf/path.js";
import { rootOf } from "../storage/open.js";
import type { ArchiveStorage } from "../storage/storage.js";
import { claimArchive } from "./marker.js";
import { describeSource, type OriginRecord, Records } from "./records.js";

const ORIGINS_IN_A_RECORD = 5000;

/** What is needed to write to a source's archives. */
export interface Archiving {
  ledger: Ledger;
  source: Pick<StoredSource, "id">;
  archiveAt: (root: string) => ArchiveStorage;
  signal: AbortSignal;
  /** The whole source is being forgotten. */
  forgotten?: boolean;
}

export const behindMessage = (source: StoredSource, archive: string): string =>
  `The ledger is behind the archive ${pathOf(archive)}, which has newer records of "${source.name}", as after a restore. Run "quadmill ingest --source ${source.name}" to catch up.`;

/**
 * Writes the queued origins. The current archive also gets a record when the source's name, location or graph
 * changes.
 */
export async function writeOrigins(archiving: Archiving): Promise<void> {
  const { ledger, signal } = archiving;
  const source = ledger.sources.byId(archiving.source.id)!;
  const current = currentArchive(source);
  for (const archive of new Set([...ledger.origins.archivesOwed(source.id), ...(current ? [current] : [])])) {
    try {
      await writeTo(archiving, source, archive);
    } catch (error) {
      // An archive that was given up, or removed, must not block its source for ever.
      const needed =
        (archive === current && codeOf(error) !== "bucket_not_found") ||
        ledger.archives.hasCopiesOf(source.id, archive);
      if (needed || signal.aborted) throw error;
      ledger.write(() => ledger.origins.dequeue(source.id, archive, -1));
    }
  }
}

const currentArchive = ({ settings: { output_path } }: StoredSource) =>
  output_path === undefined ? undefined : rootOf(output_path);

/** Ends a former archive's records with one that names the current archive, of which a backup may not know. */
export async function writeForwarding(archiving: Archiving, archive: string): Promise<void> {
  const { ledger, archiveAt, signal } = archiving;
  const source = ledger.sources.byId(archiving.source.id)!;
  const [current, { lastRecord }] = [currentArchive(source), ledger.origins.position(source.id, archive)];
  if (current === undefined || lastRecord === 0) return;
  const last = await new Records(archive, archiveAt, signal).numbered(source.uid, lastRecord);
  if (last.movedTo !== current) await writeTo(archiving, source, archive, { atLeastOne: true });
}

async function writeTo(
  archiving: Archiving,
  source: StoredSource,
  archive: string,
  { atLeastOne = false } = {},
) {
  const current = currentArchive(source);
  const inUse = archive === current;
  const { ledger, archiveAt, signal, forgotten } = archiving;
  const { origins } = ledger;
  const description = describeSource(source);
  const records = new Records(archive, archiveAt, signal);
  for (;;) {
    const position = origins.position(source.id, archive);
    const lines = origins.waiting(source.id, archive, ORIGINS_IN_A_RECORD);
    const toDescribe = inUse && position.compared && position.description !== JSON.stringify(description);
    if (lines.length === 0 && !toDescribe && !atLeastOne) return;
    atLeastOne = false;

    await claimArchive(ledger, archiveAt(archive), signal);
    const number = position.lastRecord + 1;
    const ids = { source_id: source.uid, archive_id: ledger.archives.idOf(archive)!, ledger_id: ledger.id };
    const header = {
      ...description,
      ...ids,
      forgotten,
      moved_to: inUse ? undefined : current,
      written_ms: origins.nextRecordMs(source.id),
    };
    if (await records.write(number, header, lines)) {
      ledger.write(() => {
        origins.dequeue(source.id, archive, lines.length);
        origins.advance(source.id, archive, number, JSON.stringify(description));
      });
    } else if (!advanceIfKnown(ledger, source.id, await records.numbered(source.uid, number))) {
      throw new QuadmillError("ledger_behind", behindMessage(source, archive));
    }
  }
}

/** How many origins at the start of the record match those at the start of the queue. */
export function queuedLines({ origins }: Ledger, sourceId: number, { archive, lines }: OriginRecord): number {
  const waiting = origins.waiting(sourceId, archive, lines.length);
  const differing = lines.findIndex((line, index) => line !== waiting[index]);
  return differing < 0 ? lines.length : differing;
}

/**
 * Whether all of the record's origins are still in the queue. If so, this ledger wrote it and died before noting
 * that.
 */
export const isFromQueue = (ledger: Ledger, sourceId: number, record: OriginRecord): boolean =>
  queuedLines(ledger, sourceId, record) === record.lines.length;

/**
 * Moves the ledger's position past a record that has nothing new. Returns false if the record does have something
 * new.
 */
function advanceIfKnown(ledger: Ledger, sourceId: number, record: OriginRecord): boolean {
  if (!isFromQueue(ledger, sourceId, record)) return false;
  ledger.write(() => {
    ledger.origins.dequeue(sourceId, record.archive, record.lines.length);
    advancePast(ledger, sourceId, record);
  });
  return true;
}

/** Call it in a transaction, for one of the source's own records. */
export function advancePast(ledger: Ledger, sourceId: number, record: OriginRecord): void {
  const { archive, number, description, writtenMs } = record;
  ledger.origins.advance(sourceId, archive, number!, JSON.stringify(description));
  ledger.origins.nextRecordMs(sourceId, writtenMs);
  ledger.sources.addContinued(sourceId, description.continues);
}
