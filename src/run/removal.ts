// Objects that a complete listing no longer shows.
import { QuadmillError } from "../errors.js";
import type { Commit } from "../ledger/graph/commit.js";
import type { NewObject, StoredObject } from "../ledger/tables/objects.js";
import { inScope } from "../storage/scope.js";
import { failedForGood } from "./failure.js";
import { isHere, type Pass, type Survey } from "./pass.js";

const MASS_REMOVAL_MIN_OBJECTS = 20;

export interface Removals {
  /** The objects to retire. None, with an error in the report, if so many are missing that it looks like a mistake. */
  objects: Iterable<StoredObject>;
  held: number;
  /** How many present objects the listing did not cover. */
  outside: number;
}

export function removals(survey: Survey, presentAtStart: number): Removals {
  const { ledger, profile, seen, settings, stored, report } = survey;
  const covered = inScope(survey.scope, survey.input.root);
  // A source that has moved leaves nothing behind, whatever its filters were.
  const moved = (id: number) => survey.scope.only !== undefined || !isHere(survey, ledger.objects.byId(id)!);
  function* unlisted() {
    for (const { id, key } of ledger.objects.presentKeys(profile.sourceId))
      if (!seen.has(id)) yield { id, missing: covered(key) || moved(id) };
  }
  function* missing() {
    for (const { id, missing } of unlisted()) if (missing) yield ledger.objects.byId(id)!;
  }
  let [count, outside] = [0, 0];
  for (const { missing } of unlisted()) {
    if (missing) count++;
    else outside++;
  }
  if (count === 0) return { objects: [], held: 0, outside };

  const unmounted = report.counts.listed === 0 && Boolean(stored?.device) && stored?.device !== survey.device;
  // What came in since the last listing that was believed must not water the share down: the objects of a
  // mistyped input_path would lift the hold on the next run.
  const total = [presentAtStart, stored?.presentBefore ?? 0].find(
    (present) => present >= MASS_REMOVAL_MIN_OBJECTS && count * 2 > present,
  );
  const most = survey.rules.onRemoved === "retract" && total !== undefined;
  if (survey.options.allow_mass_removal || !(unmounted || most))
    return { objects: missing(), held: 0, outside };
  const what = unmounted
    ? `${settings.input_path} is empty and on another file system than before, as if it were not mounted`
    : `${count} of the ${Math.max(total!, count)} objects of ${settings.input_path} are missing`;
  const message = `${what}, so nothing was retracted. If they were removed on purpose, run again with --allow-mass-removal.`;
  report.leftUndone(new QuadmillError("mass_removal", message));
  return { objects: [], held: count, outside };
}

export function settleRemovals(pass: Pass, presentAtStart: number): void {
  const { ledger, profile, committer } = pass;
  const { objects, ...unlisted } = removals(pass, presentAtStart);
  ledger.sources.setUnlisted(profile.sourceId, unlisted);
  if (unlisted.held > 0) return;
  for (const object of objects) {
    committer.add((commit) => {
      retire(pass, commit, object);
      ledger.runs.noteChange(pass.runId, { key: object.key, before: object.sha256, after: null });
    });
  }
  // Out of scope too: excluding a key that cannot be read is one way to mend it, and a wider run finds it again.
  for (const { key } of ledger.stalls.ofSource(profile.sourceId)) {
    if (!pass.stalled.has(key)) committer.add(() => ledger.stalls.clear(profile.sourceId, key));
  }
  committer.flush();
  ledger.sources.listingBelieved(profile.sourceId, pass.device);
}

/** What becomes of an object that has left its key, or that `successor` has overwritten. */
export function fateOf(
  { rules }: Survey,
  object: StoredObject,
  successor?: NewObject,
): "consumed" | "gone" | "retracted" {
  if (object.consumedBefore || object.deleting) return "consumed";
  // It has moved with its source, and lives on under a new IRI.
  if (successor?.sha256 === object.sha256) return "retracted";
  return rules.onRemoved === "keep" || (successor && rules.onReplaced === "keep") ? "gone" : "retracted";
}

export function retire(
  pass: Pass,
  commit: Commit,
  object: StoredObject,
  { successor }: { successor?: NewObject } = {},
): void {
  const { ledger, rules, report } = pass;
  const fate = fateOf(pass, object, successor);
  const standIn =
    fate === "retracted" &&
    rules.keepLastGood &&
    successor?.sha256 !== object.sha256 &&
    failedForGood(successor?.failure) &&
    !failedForGood(object.failure) &&
    ledger.objects.hasFacts(object.id);
  const state = standIn ? "gone" : fate;
  if (state === "retracted") commit.drop(object);
  else commit.put({ ...object, state, standIn, deleting: false, consumedBefore: false });
  if (state !== "consumed") report.counts[state]++;
  if (state !== "retracted" || successor) return;

  // The key is gone, so the versions that were kept only as its past go with it.
  for (const version of ledger.objects.past(object.sourceId, object.key)) {
    if (version.state !== "gone" || !(version.standIn || rules.onReplaced === "keep")) continue;
    commit.drop(version);
    report.counts.retracted++;
  }
}
