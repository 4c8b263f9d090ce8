// Deleting source objects. One goes only when its copy has been read back, its triples are durable in the store,
// the intent is in the ledger and in the archive, and it is still the object that was read.
import { QuadmillError } from "../errors.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import { wouldTakeCopy } from "../storage/open.js";
import type { Remover } from "../storage/storage.js";
import { checkArchive } from "../archive/marker.js";
import type { Archiver } from "../archive/archiver.js";
import { Content, pathOfPlace } from "../workspace/content.js";
import { failureToShow } from "./failure.js";
import { archiveGuard } from "../archive/in-archive.js";
import { inBatches, inParallel } from "../workspace/in-parallel.js";
import { writeOrigins } from "../archive/write-origins.js";
import { isHere, type Pass, placesOf, type Survey } from "./pass.js";
import { rethrowIfFatal } from "./run-steps.js";

const BATCH_OBJECTS = 1000;

const consumed = (object: StoredObject) =>
  ({ ...object, state: "consumed", deleting: false, consumedBefore: false }) as const;

/** Finds out what became of the deletions that an earlier run began, before a listing can take them for removals. */
export async function settleIntents(pass: Pass): Promise<void> {
  const { ledger, input, committer, signal } = pass;
  function* intents() {
    for (const object of ledger.objects.watched(pass.profile.sourceId)) if (object.deleting) yield object;
  }
  await inParallel(intents(), pass.settings.concurrency, async (object) => {
    // Other bytes at the key may have come before our delete or after it. Either way these are in the archive.
    const there = isHere(pass, object) && (await input.stat(object.key, signal))?.version === object.version;
    if (!there) committer.add((commit) => commit.put(consumed(object)));
    else if (!pass.remover) committer.add((commit) => commit.put({ ...object, deleting: false }));
  });
  committer.flush();
}

export function mayConsume({ settings }: Survey, object: StoredObject): boolean {
  return failureToShow(object) === undefined || settings.on_failed === "consume";
}

export async function consume(pass: Pass, remover: Remover, archiver: Archiver): Promise<void> {
  const { ledger, committer, report, signal, settings } = pass;
  function* candidates() {
    for (const { id, key } of ledger.objects.presentKeys(pass.profile.sourceId)) {
      const object = pass.seen.has(id) ? ledger.objects.byId(id)! : undefined;
      if (!object || ledger.stalls.get(object.sourceId, key) || !isHere(pass, object)) continue;
      if (
        object.archive === archiver.storage.root &&
        object.profileId === pass.profile.id &&
        mayConsume(pass, object)
      )
        yield object;
    }
  }
  const each = (objects: StoredObject[], work: (object: StoredObject) => Promise<void>) =>
    inParallel(objects, settings.concurrency, async (object) => {
      signal.throwIfAborted();
      await work(object).catch((error: unknown) => {
        rethrowIfFatal(pass, error);
        report.leftUndone(error, object.key);
      });
    });

  for (const batch of inBatches(candidates(), BATCH_OBJECTS)) {
    const safe: StoredObject[] = [];
    const refuseIfArchived = archiveGuard(pass);
    await each(batch, async (object) => {
      if (!(await remover.settled(object, signal))) return;
      const content = new Content(object, placesOf(pass, object), pass.spool, signal);
      await archiver.ensure(object.key, content, { verify: true }).finally(() => content.dispose());
      const copy = {
        storage: archiver.storage,
        key: ledger.archives.copyKey(object.archive!, object.sha256)!,
      };
      if (await wouldTakeCopy({ storage: pass.input, key: object.key }, copy)) {
        const message = `It is not deleted, because it is also its own archived copy, ${pathOfPlace(copy)}. Keep the archive apart from the source.`;
        throw new QuadmillError("own_copy", message);
      }
      await refuseIfArchived(object);
      safe.push(object);
    });

    await pass.publisher.publish();
    await checkArchive(ledger, archiver.storage, signal);
    for (const object of safe) committer.add((commit) => commit.put({ ...object, deleting: true }));
    committer.flush();
    await writeOrigins(pass);

    // If a delete throws, no one knows whether it happened. Its intent stays, for the next run to settle.
    await each(safe, async (object) => {
      const outcome = await remover.remove({ ...object, owner: pass.source.uid }, signal);
      committer.add((commit) =>
        commit.put(outcome === "changed" ? { ...object, deleting: false } : consumed(object)),
      );
      if (outcome === "deleted") report.counts.deleted++;
    });
    committer.flush();
  }
}
