// One object whose content has not changed: brings it in line with its source's settings, reading only on need.
import type { Link, NewObject } from "../ledger/tables/objects.js";
import { Content } from "../workspace/content.js";
import { causeOf, failureOf, failureToShow } from "./failure.js";
import { type Pass, placesOf } from "./pass.js";
import { rethrowIfFatal, runSteps, UNASKED } from "./run-steps.js";
import { isStale, recall, type ToReview } from "./triage.js";

/** Resolves to the error, if the content was needed and could not be had. */
export async function review(pass: Pass, { object, listed, stall, revive }: ToReview): Promise<unknown> {
  const { ledger, profile, report, committer } = pass;
  if (stall) committer.add(() => ledger.stalls.clear(profile.sourceId, object.key));
  const modifiedMs = listed?.modifiedMs ?? object.modifiedMs;

  // Another program's File can go as well as come, so a link to one is checked on every run.
  const ask = object.linkedTo !== null || object.dueMs === UNASKED;
  const foreign = ask ? await pass.publisher.foreignFile(object.sha256) : null;
  const linkedTo = foreign === undefined ? object.linkedTo : foreign;

  if (!revive && linkedTo === object.linkedTo && !isStale(pass, object)) {
    if (modifiedMs !== object.modifiedMs) committer.add((commit) => commit.put({ ...object, modifiedMs }));
    if (listed) report.counts.unchanged++;
    return recall(pass, object);
  }

  const next: NewObject = {
    ...object,
    profileId: profile.id,
    modifiedMs,
    linkedTo,
    withdrawn: object.withdrawn && !revive,
  };
  const content = new Content(object, placesOf(pass, object), pass.spool, pass.signal);
  let links: Link[] | undefined = linkedTo === null ? undefined : [];
  let [fresh, error] = [true, undefined as unknown];
  try {
    next.archive = await archiveFor(pass, next, content);
    const skip = linkedTo !== null || next.withdrawn!;
    const verdict = await runSteps(pass, object, content, { earlier: object, failure: object.failure, skip });
    fresh = verdict.fresh;
    if (!next.withdrawn) links = verdict.links;
    next.failure = failureOf(verdict, object.failure, pass.pipeline);
    next.dueMs = foreign === undefined && linkedTo === null ? UNASKED : verdict.expiresMs;
  } catch (caught) {
    rethrowIfFatal(pass, (error = caught));
    const keptFacts = ledger.objects.hasFacts(object.id);
    next.failure = failureOf({ causes: [causeOf(error)], keptFacts }, object.failure, pass.pipeline);
    next.dueMs = null;
  } finally {
    await content.dispose();
  }
  committer.add((commit) => {
    commit.put(next, links);
    report.counts.updated++;
  });
  const failure = failureToShow(next);
  if (failure) report.objectFailed(object.key, failure, { fresh });
  return error;
}

/** A new archive gets a copy of everything, so that it alone can rebuild the source. */
async function archiveFor(
  { archiver, ledger }: Pass,
  object: NewObject,
  content: Content,
): Promise<string | null> {
  const { archive, state, key, sha256 } = object;
  if (!archiver) return state === "present" && !object.consumedBefore ? null : archive;
  if (archive === archiver.storage.root || (archive === null && state !== "present")) return archive;
  await archiver.ensure(key, content, {
    earlierName: archive ? ledger.archives.copyKey(archive, sha256) : undefined,
  });
  // If the archive was moved, its old place has the bytes no more.
  content.places.splice(state === "present" ? 1 : 0, 0, {
    storage: archiver.storage,
    key: ledger.archives.copyKey(archiver.storage.root, sha256)!,
  });
  return archiver.storage.root;
}
