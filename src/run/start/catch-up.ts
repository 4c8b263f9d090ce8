// Before a run lists anything, the ledger and the source's records in its archives are brought to say the same.
// A ledger from a backup takes in what was recorded since; a rebuild is the same from nothing.
import { codeOf } from "../../errors.js";
import type { Commit } from "../../ledger/graph/commit.js";
import { format1Sequence } from "../../ledger/migration-2.js";
import type { Origin, RecordPosition } from "../../ledger/tables/origins.js";
import { pathOf } from "../../rdf/path.js";
import { checkArchive, claimArchive } from "../../archive/marker.js";
import { agrees, corrections, restoredState } from "../../archive/compare-records.js";
import { passIfKnown, passRecord, writeOrigins } from "../../archive/write-origins.js";
import type { Pass } from "../pass.js";
import { findRecorded } from "./rebuild.js";
import { format1SourcesOf, type RecordedSource } from "../../archive/recorded-sources.js";
import { describeSource, inOrder, type OriginRecord, Records } from "../../archive/records.js";
import { UNASKED } from "../run-steps.js";

/** Stands for the pipeline of a restored object until its steps have run. It makes the object stale. */
const RESTORED = "restored";

export async function catchUp(pass: Pass): Promise<void> {
  const { ledger, archive, archiveAt, signal } = pass;
  const { id } = pass.source;
  if (archive) await claimArchive(ledger, archive, signal);
  ledger.write(() => ledger.origins.use(id, archive?.root));

  const current = archive && new Records(archive.root, archiveAt, signal);
  const taken = current ? await findRecorded(pass, current) : [];
  const streams: AsyncIterable<OriginRecord>[] = taken.map(({ keys }) => current!.readAll(keys));
  const continued = taken.map((source) => source.id);
  for (const position of ledger.origins.positionsInUse(id)) {
    const inUse = position.archive === archive?.root;
    const records = inUse ? current! : new Records(position.archive, archiveAt, signal);
    try {
      if (!inUse) await checkArchive(ledger, archiveAt(position.archive), signal);
      const format1 = await ownFormat1(pass, records);
      if (inUse) continued.push(...format1.map((source) => source.id));
      // Another source's records have to be weighed against all of our own, and not only against the new ones.
      streams.push(...(await unseenRecords(pass, records, position, format1, inUse && taken.length > 0)));
    } catch (error) {
      // A former archive may be out of reach. `verify` says so.
      if (inUse || signal.aborted || codeOf(error) === undefined) throw error;
    }
  }
  await restore(pass, inOrder(streams));
  if (current) await bringRecordsInLine(pass, current, continued);
}

/** By its description at its last run: it may have been renamed or moved just now. */
function ownFormat1({ ledger, source, stored }: Pass, records: Records): Promise<RecordedSource[]> {
  return format1SourcesOf(ledger, source, describeSource(stored ?? source), records);
}

async function unseenRecords(
  { ledger, source }: Pass,
  records: Records,
  { lastRecord, compared, format1Ms }: RecordPosition,
  format1: RecordedSource[],
  fromTheFirst: boolean,
): Promise<AsyncIterable<OriginRecord>[]> {
  const { uid, rebuilding } = ledger.sources.byId(source.id)!;
  const streams = format1.map(({ keys }) =>
    records.readAll(keys.filter((key) => parseInt(key) > format1Ms!)),
  );
  if (fromTheFirst) return [...streams, records.of(uid)];
  // The usual run lists no records: it only looks for the next.
  const mayBeBehind = rebuilding || !compared || (await records.has(uid, lastRecord + 1));
  return mayBeBehind ? [...streams, records.of(uid, lastRecord)] : streams;
}

async function restore(pass: Pass, records: AsyncIterable<OriginRecord>): Promise<void> {
  const { ledger, committer, report } = pass;
  const { id, uid, rebuilding } = ledger.sources.byId(pass.source.id)!;
  let [changed, archive] = [0, ""];
  for await (const record of records) {
    const own = record.sourceId === uid;
    const unseen = own && record.number! > ledger.origins.position(id, record.archive).lastRecord;
    if (unseen && passIfKnown(ledger, id, record)) continue;
    committer.add((commit) => {
      // What still waits to be written, such as a file that was forgotten while the archive was away, is newer.
      const waiting = ledger.origins.waitingIris(id);
      ledger.origins.withoutQueueing(() => {
        for (const origin of record.origins)
          if (!waiting.has(origin.iri) && restoreObject(pass, commit, record.archive, origin)) changed++;
      });
      if (own) passRecord(ledger, id, record);
      else ledger.origins.nextRecordMs(id, record.writtenMs);
    });
    committer.flush();
    archive = record.archive;
  }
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
      ledger.origins.compared(id, archive);
    });
  }
  await writeOrigins(pass);
}
