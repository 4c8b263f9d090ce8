// One run, stage by stage.
import { toMs } from "../config/units.js";
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import { originState } from "../ledger/tables/origins.js";
import type { HeldRecord } from "../storage/folder/holding.js";
import { sweepHeld } from "../storage/open.js";
import { consume, settleIntents } from "./consume.js";
import { inParallel } from "../workspace/in-parallel.js";
import { writeOrigins } from "../archive/write-origins.js";
import type { Pass } from "./pass.js";
import { settleRemovals } from "./removal.js";
import { review } from "./review.js";
import { rethrowIfFatal } from "./run-steps.js";
import { settleKeys } from "./settle-versions.js";
import { takeIn } from "./take-in.js";
import { type ToRead, type ToReview, triageListing, triageUnlisted } from "./triage.js";

/** After this many objects in a row could not reach their storage, the rest would only wait in vain too. */
const OUTAGE_OBJECTS = 64;
/** A held file of format 1 that no ledger knows any more is released after this long. */
const ABANDONED_AFTER_MS = 30 * 86_400_000;
const OUTAGE =
  /^(storage_unavailable|endpoint_unreachable|bad_credentials|bucket_not_found|folder_not_found)$/;

export async function runStages(pass: Pass): Promise<void> {
  const { ledger, settings, report, committer, publisher, remover, archiver, signal } = pass;
  const tolerate = (error: unknown) => {
    rethrowIfFatal(pass, error);
    report.leftUndone(error);
  };
  const sweep = () =>
    sweepHeld(pass.input, toMs(settings.hold), signal, (held, ageMs) => maySweep(pass, held, ageMs)).catch(
      tolerate,
    );

  await sweep();
  await settleIntents(pass);

  const presentAtStart = ledger.objects.countPresent(pass.profile.sourceId);
  ledger.sources.listingBegun(pass.profile.sourceId, presentAtStart);
  const listing = { complete: false };
  await work(pass, triageListing(pass, listing));
  if (listing.complete) settleRemovals(pass, presentAtStart);
  // First too, so that no step runs for a version whose facts are not wanted.
  settleKeys(pass);
  await work(pass, triageUnlisted(pass));
  for (let wanted; (wanted = settleKeys(pass)).length > 0;)
    await work(
      pass,
      wanted.map((object) => ({ action: "review", object, revive: true })),
    );

  try {
    await publisher.publish();
    if (remover && archiver) {
      await consume(pass, remover, archiver);
      await publisher.publish();
      await sweep();
    }
  } catch (error) {
    rethrowIfFatal(pass, error);
    const waiting = `What was committed is kept, and sent when the store is back${remover ? "; until then nothing is deleted" : ""}.`;
    report.leftUndone(
      publisher.down
        ? new QuadmillError(codeOf(error) ?? "store_failed", `${messageOf(error)} ${waiting}`)
        : error,
    );
  }
  if (publisher.unanswered && !publisher.down) {
    report.leftUndone(
      new QuadmillError(
        "store_failed",
        "The store could not be asked which files it holds. The next run asks again.",
      ),
    );
  }
  committer.flush();
  await writeOrigins(pass).catch(tolerate);
}

/** A source that deletes nothing leaves other sources' held files alone. */
function maySweep(
  { ledger, source, remover }: Pass,
  { source_id, key, sha256 }: HeldRecord,
  ageMs: number,
): boolean {
  if (source_id !== undefined) return remover !== undefined || source_id === source.uid;
  // A record of format 1 has no deadline of its own, so only the source that consumed the file knows it.
  return (
    ledger.objects
      .versions(source.id, key)
      .some((object) => object.sha256 === sha256 && originState(object) === "consumed") ||
    (remover !== undefined && (sha256 === "" || ageMs > ABANDONED_AFTER_MS))
  );
}

async function work(pass: Pass, items: Iterable<ToReview> | AsyncIterable<ToRead | ToReview>): Promise<void> {
  let unreached = 0;
  await inParallel<ToRead | ToReview>(items, pass.settings.concurrency, async (item) => {
    pass.signal.throwIfAborted();
    const error = await (item.action === "read" ? takeIn(pass, item) : review(pass, item));
    unreached = OUTAGE.test(codeOf(error) ?? "") ? unreached + 1 : 0;
    if (unreached >= OUTAGE_OBJECTS) pass.stop(error);
  });
  pass.committer.flush();
  // A commit on the timer may have failed after the last item began.
  pass.signal.throwIfAborted();
}
