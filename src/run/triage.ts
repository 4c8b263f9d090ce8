// Decides, from the ledger alone, what each object needs. A run and a dry run share it.
import { codeOf } from "../errors.js";
import type { Failure, StoredObject } from "../ledger/tables/objects.js";
import type { Stall } from "../ledger/tables/stalls.js";
import type { Listed } from "../storage/storage.js";
import { failureToShow, isDue } from "./failure.js";
import { IdSet } from "../workspace/id-set.js";
import { isHere, locationAt, type Survey } from "./pass.js";

export interface ToRead {
  action: "read";
  listed: Listed;
  previous?: StoredObject;
  stall?: Stall;
}

/** The content is as it was, but its steps, its source's settings or its time may not be. */
export interface ToReview {
  action: "review";
  object: StoredObject;
  /** Not set for an object that was not listed. */
  listed?: Listed;
  stall?: Stall;
  /** It was withdrawn, and its facts are wanted again. */
  revive?: boolean;
}

const wantsRetry = ({ pipeline, options }: Survey, failure: Failure) =>
  options.retry_failed || isDue(failure, pipeline);

/** Whether the object's steps and archive have to be looked at again. */
export function isStale(survey: Survey, object: StoredObject): boolean {
  return (
    object.profileId !== survey.profile.id ||
    Boolean(survey.options.rerun?.length) ||
    (object.dueMs ?? Infinity) <= Date.now() ||
    Boolean(object.failure && wantsRetry(survey, object.failure))
  );
}

/** Reports the failure that an object already has. */
export function recall({ report }: Survey, object: StoredObject): void {
  const failure = failureToShow(object);
  if (failure) report.objectFailed(object.key, failure, { fresh: false });
}

/** Lists the source, and yields what needs work. A listing that breaks is reported, and leaves `complete` false. */
export async function* triageListing(
  survey: Survey,
  listing: { complete: boolean },
): AsyncGenerator<ToRead | ToReview> {
  const { ledger, profile, report, seen, signal } = survey;
  const hasStalls = ledger.stalls.count(profile.sourceId) > 0;
  const forced = Boolean(survey.options.rerun?.length);
  const first = ledger.objects.countPresent(profile.sourceId) === 0;
  const stallOf = (key: string) => (hasStalls ? ledger.stalls.get(profile.sourceId, key) : undefined);
  const needsLook = (listed: Listed) => {
    if (first || forced || stallOf(listed.key)) return true;
    const id = ledger.objects.upToDate(profile, locationAt(survey, listed.key), listed);
    if (id !== undefined) seen.add(id);
    return id === undefined;
  };
  try {
    for await (const page of survey.input.list(survey.scope, signal)) {
      signal.throwIfAborted();
      // In one transaction, since taking SQLite's lock costs as much as a look-up.
      const others = ledger.db.read(() => page.filter(needsLook));
      report.counts.listed += page.length - others.length;
      report.counts.unchanged += page.length - others.length;
      for (const listed of others) {
        signal.throwIfAborted();
        report.counts.listed++;
        const previous = first ? undefined : ledger.objects.present(profile.sourceId, listed.key);
        const work = triage(survey, listed, previous, stallOf(listed.key));
        if (work) yield work;
      }
    }
    listing.complete = true;
  } catch (error) {
    if (signal.aborted || codeOf(error) === undefined) throw error;
    report.cutShort(error);
  }
}

function triage(
  survey: Survey,
  listed: Listed,
  previous?: StoredObject,
  stall?: Stall,
): ToRead | ToReview | undefined {
  if (previous) survey.seen.add(previous.id);
  if (previous?.version === listed.version && isHere(survey, previous)) {
    // S3 metadata can be replaced under the same ETag, which only the time shows.
    const sameMetadata = !survey.pipeline.readsMetadata || previous.modifiedMs === listed.modifiedMs;
    if (sameMetadata) return { action: "review", object: previous, listed, stall };
  }
  if (stall) survey.stalled.add(listed.key);
  if (stall?.version !== listed.version || wantsRetry(survey, stall.failure))
    return { action: "read", listed, previous, stall };
  survey.report.objectFailed(listed.key, stall.failure, { fresh: false });
  return undefined;
}

/** Objects that were not listed (consumed, gone, or outside this run's filters) follow the settings too. */
export function* triageUnlisted(survey: Survey): Generator<ToReview> {
  const { ledger, profile, seen, signal } = survey;
  const { objects } = ledger;
  const forced = Boolean(survey.options.rerun?.length);
  const profiles = ledger.sources.profiles(profile.sourceId).filter(({ id }) => forced || id !== profile.id);
  const done = new IdSet();
  for (const group of [
    objects.watched(profile.sourceId),
    ...profiles.map(({ id }) => objects.ofProfile(id)),
  ]) {
    for (const object of group) {
      signal.throwIfAborted();
      if (done.has(object.id) || (object.state === "present" && seen.has(object.id))) continue;
      done.add(object.id);
      yield { action: "review", object };
    }
  }
}
