// Which objects have left their source, going by what a listing did not show, and whether to believe it.
import { QuadmillError } from "../errors.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import { isAt } from "../workspace/places.js";
import type { Survey } from "./context.js";

const MASS_REMOVAL_MIN_OBJECTS = 20;

/** What a listing that has ended saw of a source's objects. */
interface Seen {
  complete: boolean;
  /** It had only what has changed since a cursor. */
  fromCursor: boolean;
  presentAtStart: number;
  /** False if no object can be missing, so that none need be looked at. */
  mayLackAny: boolean;
  /** It was listed, and then proved not to be there. */
  isAbsent(objectId: number): boolean;
  showed(objectId: number): boolean;
  covers(key: string): boolean;
}

export interface Removals {
  /** Present objects that the listing covered and did not show. None, if their removal is refused. */
  missing: Iterable<StoredObject>;
  /** How many removals are refused, because so many are missing that it looks like a mistake. */
  refused: number;
  /** How many present objects the listing did not cover. */
  outside: number;
}

export function removalsOf(survey: Survey, seen: Seen): Removals {
  const { stored, options } = survey.source;
  // Its location and filters are those of a listing that was believed, so there is no need to look at every object.
  if (seen.fromCursor && stored?.presentBefore === null)
    return { missing: [], refused: 0, outside: stored.outsideFilters };
  let [count, outside] = [0, 0];
  for (const object of notShown(survey, seen)) {
    if (object) count++;
    else outside++;
  }
  if (count === 0) return { missing: [], refused: 0, outside };
  const isAllowed = options.allow_mass_removal || count <= (options.confirmed_removals ?? 0);
  const doubt = isAllowed ? undefined : doubtOf(survey, seen, count);
  if (doubt === undefined) return { missing: missing(survey, seen), refused: 0, outside };
  refuse(survey, doubt);
  return { missing: [], refused: count, outside };
}

/**
 * Events bring a mass removal a few keys at a time. So it is judged by all that the source has lost since its last
 * listing, and once one removal is held back, so is every other until a listing is believed.
 */
export function hintedRemovalsOf(survey: Survey, absentKeys: string[]): Removals {
  const { source, ledger, profile } = survey;
  const {
    heldRemovals = 0,
    outsideFilters: outside = 0,
    presentBefore,
  } = ledger.sources.byId(profile.sourceId) ?? {};
  const missing = absentKeys.flatMap((key) => ledger.objects.present(profile.sourceId, key) ?? []);
  if (missing.length === 0 || source.options.allow_mass_removal || source.rules.onRemoved === "keep")
    return { missing, refused: 0, outside };
  const present = ledger.objects.countPresent(profile.sourceId);
  const refused = Math.min(heldRemovals + missing.length, present);
  const total = Math.max(presentBefore ?? 0, present);
  const lost = total - present + refused;
  if (heldRemovals === 0 && !isMass(lost, total)) return { missing, refused: 0, outside };
  refuse(survey, `${lost} of the ${total} objects of ${source.settings.input_path} are missing`);
  return { missing: [], refused, outside };
}

const isMass = (lost: number, total: number) => total >= MASS_REMOVAL_MIN_OBJECTS && lost * 2 > total;

function refuse({ summary }: Survey, doubt: string): void {
  const message = `${doubt}, so nothing was retracted. If they were removed on purpose, run again with --allow-mass-removal.`;
  summary.leftUndone(new QuadmillError("mass_removal", message));
}

function* missing(survey: Survey, seen: Seen): Generator<StoredObject> {
  for (const object of notShown(survey, seen)) if (object) yield object;
}

/** Each present object that is missing; undefined for one that the listing did not cover. */
function* notShown(
  { source, ledger, profile, policy }: Survey,
  seen: Seen,
): Generator<StoredObject | undefined> {
  if (!seen.mayLackAny) return;
  const { scope, partial } = source;
  for (const { id, key } of ledger.objects.presentKeys(profile.sourceId)) {
    if (seen.isAbsent(id)) yield ledger.objects.byId(id);
    if (seen.showed(id) || !seen.complete) continue;
    const object = ledger.objects.byId(id)!;
    // A source that has moved leaves nothing behind, whatever its filters were. But what only its archive still
    // has moves with it, as consumed objects do.
    const isLeftBehind = !isAt(policy.root, object) && !(partial && object.phase === "streamed");
    if (scope.only !== undefined || isLeftBehind) yield object;
    else if (!seen.covers(key)) yield undefined;
    else if (!partial) yield object;
  }
}

/** Why it is hard to believe that this many objects were removed on purpose. */
function doubtOf({ source, summary }: Survey, { presentAtStart }: Seen, count: number): string | undefined {
  const { settings, stored, device, rules } = source;
  if (summary.counts.listed === 0 && stored?.device && stored.device !== device)
    return `${settings.input_path} is empty and on another file system than before, as if it were not mounted`;
  // The total at the last listing that was believed counts too. Otherwise the objects that a mistyped
  // input_path brought in would make the share look small in the next run.
  const total = [presentAtStart, stored?.presentBefore ?? 0].find((present) => isMass(count, present));
  if (rules.onRemoved === "keep" || total === undefined) return undefined;
  return `${count} of the ${Math.max(total, count)} objects of ${settings.input_path} are missing`;
}
