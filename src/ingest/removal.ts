// Objects that a complete listing no longer shows.
import { QuadmillError } from "../errors.js";
import type { Commit } from "../ledger/commit.js";
import type { StoredObject } from "../ledger/objects.js";
import { inScope } from "../storage/scope.js";
import { isHere, type Pass, type Survey } from "./pass.js";

const MASS_REMOVAL_MIN_OBJECTS = 20;

/** The objects to retire. None, with an error in the report, if so many are missing that it looks like a mistake. */
export function removals(survey: Survey, presentAtStart: number): Iterable<StoredObject> | undefined {
  const { ledger, profile, seen, settings, stored, report } = survey;
  const covered = inScope(survey.scope, survey.input.root);
  // A source that has moved leaves nothing behind, whatever its filters were.
  const moved = (id: number) => survey.scope.only !== undefined || !isHere(survey, ledger.objects.byId(id)!);
  function* missing() {
    for (const { id, key } of ledger.objects.presentKeys(profile.sourceId)) {
      if (!seen.has(id) && (covered(key) || moved(id))) yield ledger.objects.byId(id)!;
    }
  }
  let count = 0;
  for (const object of missing()) if (object.state === "present") count++;
  if (count === 0) return [];

  const unmounted = report.counts.listed === 0 && Boolean(stored?.device) && stored?.device !== survey.device;
  // What came in since the last listing that was believed must not water the share down: the objects of a
  // mistyped input_path would lift the hold on the next run.
  const total = [presentAtStart, stored?.presentBefore ?? 0].find(
    (present) => present >= MASS_REMOVAL_MIN_OBJECTS && count * 2 > present,
  );
  const most = survey.onRemoved === "retract" && total !== undefined;
  if (survey.options.allow_mass_removal || !(unmounted || most)) return missing();
  const what = unmounted
    ? `${settings.input_path} is empty and on another file system than before, as if it were not mounted`
    : `${count} of the ${Math.max(total!, count)} objects of ${settings.input_path} are missing`;
  const message = `${what}, so nothing was retracted. If they were removed on purpose, run again with --allow-mass-removal.`;
  report.leftUndone(new QuadmillError("mass_removal", message));
  return undefined;
}

export function settleRemovals(pass: Pass, presentAtStart: number): void {
  const { ledger, profile, committer } = pass;
  const objects = removals(pass, presentAtStart);
  if (!objects) return;
  for (const object of objects) {
    committer.add((commit) => {
      retire(pass, commit, object, { moved: false });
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

/** What becomes of an object that has left its key. One that `moved` with its source lives on under a new IRI. */
export function fateOf(
  { onRemoved }: Survey,
  object: StoredObject,
  moved: boolean,
): "consumed" | "gone" | "retracted" {
  if (object.consumedBefore || object.deleting) return "consumed";
  return onRemoved === "keep" && !moved ? "gone" : "retracted";
}

export function retire(
  pass: Pass,
  commit: Commit,
  object: StoredObject,
  { moved }: { moved: boolean },
): void {
  const fate = fateOf(pass, object, moved);
  if (fate === "retracted") commit.drop(object);
  else commit.put({ ...object, state: fate, deleting: false, consumedBefore: false });
  if (fate !== "consumed") pass.report.counts[fate]++;
}
