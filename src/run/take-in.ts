// One new or changed object: read once, hash, dedup, archive, run the steps, commit.
import { objectIri } from "../rdf/iri.js";
import type { Failure, NewObject, StoredObject } from "../ledger/tables/objects.js";
import type { Listed } from "../storage/storage.js";
import type { Turn } from "../archive/archiver.js";
import { type Read, readObject } from "../workspace/content.js";
import { causeOf, failureOf, failureToShow, isTransient } from "./failure.js";
import { locationAt, type Pass } from "./pass.js";
import { retire } from "./removal.js";
import { rethrowIfFatal, runSteps, UNASKED } from "./run-steps.js";
import { hasSurfaced, makeWay, warnIfKept } from "./settle-versions.js";
import type { ToRead } from "./triage.js";
import { keepsFacts } from "./versions.js";

/** Resolves to the error, if the object could not be read or archived. */
export async function takeIn(pass: Pass, work: ToRead): Promise<unknown> {
  const { listed, stall } = work;
  const { input, archiver, remover, pipeline, report, signal, spool } = pass;
  if (listed.unreadable !== undefined) {
    const cause = { step: null, code: "unreadable", message: listed.unreadable, permanent: true };
    return hold(pass, work, failureOf({ causes: [cause] }, stall?.failure, pipeline)!);
  }

  const turn = archiver?.takeTurn(listed.size);
  let read: Read | undefined;
  try {
    if (!remover || (await remover.settled(listed, signal))) {
      const keep = archiver !== undefined || pipeline.nodes.length > 0;
      read = await (pass.workers?.read(listed) ??
        readObject({ storage: input, key: listed.key }, { spool, keep, signal }));
    }
    if (read) await land(pass, work, read, turn);
    else report.counts.skipped++;
    return undefined;
  } catch (error) {
    rethrowIfFatal(pass, error);
    hold(pass, work, failureOf({ causes: [causeOf(error)] }, stall?.failure, pipeline)!);
    return error;
  } finally {
    turn?.pass();
    await read?.content.dispose();
  }
}

async function land(pass: Pass, work: ToRead, read: Read, turn: Turn | undefined): Promise<void> {
  const { listed, previous, stall } = work;
  const { ledger, profile, report, archiver, publisher } = pass;
  const { key, sha256, size, mediaType, version, metadata, content } = read;
  report.counts.bytes_read += size;

  if (archiver) {
    // Archive first: a File that points at no copy would license deleting the only one.
    await turn?.ready;
    const copied = archiver.ensure(key, content);
    turn?.pass();
    await copied;
  }
  const ask = publisher.remote && (publisher.down || !ledger.hasFile(profile.graph, sha256));
  const foreign = ask ? await publisher.foreignFile(sha256) : null;

  const { sourceId } = profile;
  const iri = objectIri(locationAt(pass, key), sha256);
  const same = ledger.objects.byIri({ sourceId, sha256, iri });
  const order =
    version === listed.version && hasSurfaced(pass, listed)
      ? olderPlace(pass, listed, same)
      : newestPlace(pass, key, same);
  const earlierFailure = stall?.version === version ? stall.failure : same?.failure;
  const skip = Boolean(foreign ?? order.withdrawn);
  const verdict = await runSteps(pass, read, content, { earlier: same, failure: earlierFailure, skip });
  const failure = failureOf(verdict, earlierFailure, pass.pipeline);
  if (failure && isTransient(failure) && previous && previous.sha256 !== sha256) {
    hold(pass, work, failure);
    // The steps that did succeed need not run again on the next try.
    return pass.committer.add((commit) => commit.retain(previous, verdict.links));
  }

  const consumedBefore = same !== undefined && (same.state === "consumed" || same.consumedBefore);
  const object: NewObject = {
    sourceId,
    sha256,
    iri,
    key,
    size,
    mediaType,
    version,
    metadata,
    failure,
    ...order,
    profileId: profile.id,
    // The listing's time is the exact one, and the one that the next listing is compared with.
    modifiedMs: version === listed.version ? listed.modifiedMs : read.modifiedMs,
    state: "present",
    deleting: false,
    consumedBefore,
    archive: archiver?.storage.root ?? (consumedBefore ? same.archive : null),
    linkedTo: foreign ?? null,
    dueMs: foreign === undefined ? UNASKED : verdict.expiresMs,
  };
  pass.committer.add((commit) => {
    const { id, newFile } = commit.put(object, verdict.links);
    pass.seen.add(id);
    if (stall) ledger.stalls.clear(profile.sourceId, key);
    // If the source has moved up or down a folder, the object that had this key may have taken another by now.
    if (previous && previous.id !== id && ledger.objects.byId(previous.id)?.key === key)
      retire(pass, commit, previous, { successor: object });
    if (ledger.objects.past(sourceId, key).length > 0) {
      makeWay(pass, commit, key);
      if (previous?.id !== id) warnIfKept(pass, ledger.objects.byId(id)!);
    }
    report.counts[countFor(pass, previous, id, newFile)]++;
    if (previous?.sha256 !== sha256)
      ledger.runs.noteChange(pass.runId, { key, before: previous?.sha256 ?? null, after: sha256 });
  });
  if (failureToShow(object)) report.objectFailed(key, failure!, verdict);
}

type Order = Pick<NewObject, "sequence" | "surfaced" | "withdrawn">;

function newestPlace({ ledger, profile }: Pass, key: string, same: StoredObject | undefined): Order {
  const stays = same && !same.surfaced && ledger.objects.versions(profile.sourceId, key)[0]?.id === same.id;
  return { sequence: stays ? same.sequence : undefined };
}

/** Bytes that the key is known to have held keep their place among its versions. */
function olderPlace({ ledger, profile, rules }: Pass, listed: Listed, same: StoredObject | undefined): Order {
  if (same)
    return { sequence: same.sequence, surfaced: same.surfaced || same.standIn, withdrawn: same.withdrawn };
  const newest = ledger.objects.versions(profile.sourceId, listed.key)[0]!;
  const sequence = Math.min(listed.modifiedMs, newest.sequence - 1);
  return { sequence, surfaced: true, withdrawn: !keepsFacts(rules, { surfaced: true }) };
}

function countFor({ profile }: Pass, previous: StoredObject | undefined, id: number, newFile: boolean) {
  if (previous?.id === id) return previous.profileId === profile.id ? "unchanged" : "updated";
  return newFile ? "ingested" : "duplicates";
}

/** Leaves the graph as it was for this key, and notes why. */
function hold(
  { ledger, profile, report, committer, stalled }: Pass,
  { listed }: ToRead,
  failure: Failure,
): void {
  const { key, version } = listed;
  stalled.add(key);
  committer.add(() => ledger.stalls.set(profile.sourceId, { key, version, failure }));
  report.objectFailed(key, failure, { fresh: true });
}
