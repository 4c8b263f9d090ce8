// Before a run lists anything, the ledger and the source's records in its archives are brought to say the same.
// A ledger from a backup takes in what was recorded since; a rebuild is the same from nothing.
import { codeOf, messageOf } from "../../errors.js";
import type { Commit } from "../../ledger/graph/commit.js";
import { format1Sequence } from "../../ledger/migration-2.js";
import type { Origin, RecordPosition } from "../../ledger/tables/origins.js";
import { pathOf } from "../../rdf/path.js";
import { acceptArchive, checkArchive, claimArchive } from "../../archive/marker.js";
import { agrees, corrections, restoredState } from "../../archive/compare-records.js";
import { passRecord, queuedLines, writeOrigins } from "../../archive/write-origins.js";
import type { Pass } from "../pass.js";
import { findRecorded } from "./rebuild.js";
import {
  format1SourcesOf,
  type RecordedSource,
  sameLocationAndGraph,
} from "../../archive/recorded-sources.js";
import { describeSource, inOrder, type OriginRecord, Records } from "../../archive/records.js";
import { UNASKED } from "../run-steps.js";

/** Stands for the pipeline of a restored object until its steps have run. It makes the object stale. */
const RESTORED = "restored";
const ORIGINS_IN_A_COMMIT = 5000;

export async function catchUp(pass: Pass): Promise<void> {
  const { ledger, archive, archiveAt, signal } = pass;
  const { id } = pass.source;
  const claim = pass.acceptsArchive ? acceptArchive : claimArchive;
  const writable = archive && (await unlessReadOnly(pass, claim(ledger, archive, signal)));
  ledger.write(() => ledger.origins.use(id, archive?.root));

  const current = archive && new Records(archive.root, archiveAt, signal);
  const knownUntilMs = ledger.origins.lastRecordMs(id);
  const taken = current ? await findRecorded(pass, current) : [];
  const streams: AsyncIterable<OriginRecord>[] = taken.map(({ keys }) => current!.readAll(keys));
  const continued = taken.map((source) => source.id);
  let shared = false;
  for (const position of ledger.origins.positionsInUse(id)) {
    const inUse = position.archive === archive?.root;
    const records = inUse ? current! : new Records(position.archive, archiveAt, signal);
    try {
      if (!inUse) await checkArchive(ledger, archiveAt(position.archive), signal);
      const format1 = await ownFormat1(pass, records);
      if (inUse) continued.push(...format1.map((source) => source.id));
      for (const { keys } of format1)
        streams.push(records.readAll(keys.filter((key) => parseInt(key) > position.format1Ms!)));

      // Another source's records have to be weighed against all of our own, and not only against the new ones.
      const keys = await unseenKeys(pass, records, inUse && taken.length > 0 ? undefined : position);
      const own = position.lastRecord > 0 ? await withoutAnothers(pass, records, keys) : keys;
      shared ||= own.length < keys.length;
      const firstVisit = position.lastRecord === 0 && !pass.source.rebuilding;
      streams.push(firstVisit ? newerThan(pass, records.readAll(own), knownUntilMs) : records.readAll(own));
    } catch (error) {
      // A former archive may be out of reach. `verify` says so.
      if (inUse || signal.aborted || codeOf(error) === undefined) throw error;
    }
  }
  await restore(pass, inOrder(streams));
  if (shared) takeNewId(pass);
  if (current && writable) await unlessReadOnly(pass, bringRecordsInLine(pass, current, continued));
}

/** A source that deletes nothing can be rebuilt from an archive that it may only read. */
async function unlessReadOnly({ remover, report }: Pass, writing: Promise<void>): Promise<boolean> {
  try {
    await writing;
    return true;
  } catch (error) {
    if (remover || codeOf(error) !== "access_denied") throw error;
    report.warn({ key: null, step: null, code: "archive_read_only", message: messageOf(error) });
    return false;
  }
}

/** By its description at its last run: it may have been renamed or moved just now. */
function ownFormat1({ ledger, source, stored }: Pass, records: Records): Promise<RecordedSource[]> {
  return format1SourcesOf(ledger, source, describeSource(stored ?? source), records);
}

/** Without a position, the keys of all of the source's records. */
async function unseenKeys(
  { ledger, source }: Pass,
  records: Records,
  position?: RecordPosition,
): Promise<string[]> {
  const { uid, rebuilding } = ledger.sources.byId(source.id)!;
  // The usual run lists no records: it only looks for the next.
  if (position?.compared && !rebuilding && !(await records.has(uid, position.lastRecord + 1))) return [];
  return records.keysOf(uid, position?.lastRecord);
}

/**
 * A copy of the ledger, or a trial rebuild, has the source's id too. Leaves out the last records if by them it has
 * gone its own way: to another location or graph, or by forgetting the whole source.
 */
async function withoutAnothers(
  { ledger, source, stored }: Pass,
  records: Records,
  keys: string[],
): Promise<string[]> {
  const ours = [source, stored ?? source].map(describeSource);
  for (let count = keys.length; count > 0; count--) {
    const { description, forgotten, ledgerId } = await records.read(keys[count - 1]!);
    const here = ours.some((own) => sameLocationAndGraph(own, description));
    if (here && !(forgotten && ledgerId !== ledger.id)) return keys.slice(0, count);
  }
  return [];
}

function takeNewId({ ledger, source, report }: Pass): void {
  const message = `Another data folder has written to the archive as this source (${source.uid}), and then gave it another location or graph, or forgot it. That was left out, and this source has a new id. To take it in after all, run "quadmill rebuild --source-id ${source.uid}".`;
  report.warn({ key: null, step: null, code: "other_ledger", message });
  ledger.write(() => {
    source.uid = ledger.sources.setUid(source.id);
    ledger.origins.startAgain(source.id);
  });
}

/** A rebuilt ledger has not seen the records in an archive that its source had left, but it knows what came after. */
async function* newerThan({ ledger, source }: Pass, records: AsyncIterable<OriginRecord>, ms: number) {
  for await (const record of records) {
    if (record.writtenMs > ms) yield record;
    else ledger.write(() => passRecord(ledger, source.id, record));
  }
}

async function restore(pass: Pass, records: AsyncIterable<OriginRecord>): Promise<void> {
  const { ledger, committer, report } = pass;
  const { id, uid, rebuilding } = ledger.sources.byId(pass.source.id)!;
  let [changed, gathered, archive] = [0, 0, ""];
  for await (const record of records) {
    committer.add((commit) => {
      const own = record.sourceId === uid;
      // The ledger may have written it and died before it could note that, or be from a backup of that moment.
      const unseen = own && record.number! > ledger.origins.position(id, record.archive).lastRecord;
      const known = unseen ? queuedLines(ledger, id, record) : 0;
      ledger.origins.dequeue(id, record.archive, known);
      // What still waits to be written, such as a file that was forgotten while the archive was away, is newer.
      const waiting = ledger.origins.waitingIris(id);
      ledger.origins.withoutQueueing(() => {
        for (const origin of record.origins.slice(known))
          if (!waiting.has(origin.iri) && restoreObject(pass, commit, record.archive, origin)) changed++;
      });
      if (own) passRecord(ledger, id, record);
      else ledger.origins.nextRecordMs(id, record.writtenMs);
    });
    // Many records to a commit, since each commit points all of a key's versions to the newest.
    if ((gathered += record.origins.length) >= ORIGINS_IN_A_COMMIT) {
      committer.flush();
      gathered = 0;
    }
    archive = record.archive;
  }
  committer.flush();
  if (changed === 0 || rebuilding) return;
  const message = `The ledger was behind the archive ${pathOf(archive)}, as after a restore. It has caught up with what was consumed, removed or forgotten since: ${changed} ${changed === 1 ? "change" : "changes"}.`;
  report.warn({ key: null, step: null, code: "caught_up", message });
}

/** Says whether the ledger changed. */
function restoreObject({ ledger, profile }: Pass, commit: Commit, archive: string, origin: Origin): boolean {
  const { sourceId } = profile;
  const { iri, key, sha256, size, version, metadata } = origin;
  const known = ledger.objects.byIri({ sourceId, sha256, iri });
  const state = restoredState(origin.state);
  if (!state) {
    // If it is still in the source, the listing brings it back.
    const leaves = known && (origin.state === "dropped" || !agrees(origin, known));
    if (leaves) commit.drop(known);
    return Boolean(leaves);
  }

  const copyChanged = ledger.archives.copyKey(archive, sha256) !== origin.copy;
  ledger.archives.addCopy(archive, sha256, origin.copy);
  if (known && copyChanged) commit.replaceCopy(archive, sha256, origin.copy);
  if (known && agrees(origin, known) && known.archive === archive) return copyChanged;

  const sequence = origin.sequence ?? format1Sequence(version, origin.modified_ms);
  commit.put({
    ...{ sourceId, iri, key, sha256, size, version, metadata, state, archive, sequence },
    profileId: ledger.sources.ensureProfile({ ...profile, pipelineId: RESTORED }).id,
    mediaType: origin.media_type,
    modifiedMs: origin.modified_ms,
    surfaced: origin.surfaced,
    standIn: origin.stand_in,
    withdrawn: known?.withdrawn,
    deleting: false,
    consumedBefore: false,
    linkedTo: null,
    dueMs: UNASKED,
  });
  // If what the ledger took for the key's content is there after all, it came back later, and is the newest.
  const present = ledger.objects.present(sourceId, key);
  if (present && present.sequence <= sequence && !present.surfaced) commit.put({ ...present, version: "" });
  return true;
}

/** Writes whatever the archive's records lack: it is new to this source, of format 1, or itself from a backup. */
async function bringRecordsInLine(pass: Pass, records: Records, continued: string[]): Promise<void> {
  const { ledger } = pass;
  const { id, uid } = ledger.sources.byId(pass.source.id)!;
  const { archive } = records;
  const { compared, lastRecord } = ledger.origins.position(id, archive);
  const lostRecords = lastRecord > 0 && !(await records.has(uid, lastRecord));
  if (lostRecords && compared) {
    const message = `The archive ${pathOf(archive)} lacked its newest records, which were written again. It may lack copies too: run "quadmill verify".`;
    pass.report.warn({ key: null, step: null, code: "archive_behind", message });
  }
  if (!compared || lostRecords || continued.length > 0) {
    await writeOrigins(pass);
    const written = new Records(archive, pass.archiveAt, pass.signal).of(uid);
    for await (const origin of corrections(ledger, id, archive, written))
      ledger.write(() => ledger.origins.queue(id, archive, origin));
    // Only once its own records hold all of their objects may the source say that it continues others.
    await writeOrigins(pass);
    ledger.write(() => {
      ledger.sources.addContinued(id, continued);
      ledger.origins.compared(id, archive, { describeAgain: lostRecords });
    });
  }
  await writeOrigins(pass);
}
