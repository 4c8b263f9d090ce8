// Sets a source's listing beside the ledger, and plans for each key.
import { codeOf, QuadmillError } from "../errors.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import { isPresent } from "../ledger/tables/phases.js";
import { inScope } from "../storage/scope.js";
import { connectorOf } from "../storage/open.js";
import type { Listed } from "../storage/storage.js";
import { IdSet } from "../workspace/id-set.js";
import { isAt, locationAt } from "../workspace/places.js";
import type { Survey } from "./context.js";
import { type Action, type Known, type KnownAction, plan, planUnlisted } from "./plan.js";

const MASS_REMOVAL_MIN_OBJECTS = 20;

export interface Removals {
  /** Present objects that the listing covered and did not show. None, if their removal is refused. */
  missing: Iterable<StoredObject>;
  /** How many removals are refused, because so many are missing that it looks like a mistake. */
  refused: number;
  /** How many present objects the listing did not cover. */
  outside: number;
}

/** One run's listing. It ticks objects off at one bit each, so its memory hardly grows with the source. */
export class Listing {
  /** False until the last page. Only a complete listing shows a removal. */
  complete = false;
  readonly presentAtStart: number;
  /** Listed keys that have a stall. */
  readonly stalledKeys = new Set<string>();
  readonly #seen = new IdSet();
  readonly #highestIdAtStart: number;

  constructor(private readonly survey: Survey) {
    this.presentAtStart = survey.ledger.objects.countPresent(survey.profile.sourceId);
    this.#highestIdAtStart = survey.ledger.objects.highestId();
  }

  tickOff(objectId: number): void {
    this.#seen.add(objectId);
  }

  /** An object that has been added since the start was made from this listing. */
  showed(objectId: number): boolean {
    return objectId > this.#highestIdAtStart || this.#seen.has(objectId);
  }

  /** An action for each listed key that may need one. If the listing breaks, the run is marked as cut short. */
  async *actions(): AsyncGenerator<Action> {
    const { source, ledger, profile, policy, summary, signal } = this.survey;
    const { objects, stalls } = ledger;
    const { sourceId } = profile;
    const hasStalls = stalls.count(sourceId) > 0;
    const stallOf = (key: string) => (hasStalls ? stalls.get(sourceId, key) : undefined);
    // Most keys of most runs end here, after one look-up that builds no object.
    const isUpToDate = (listed: Listed) => {
      if (this.presentAtStart === 0 || policy.rerun || stallOf(listed.key)) return false;
      const id = objects.upToDate(profile, locationAt(policy.root, listed.key), listed);
      if (id !== undefined) this.tickOff(id);
      return id !== undefined;
    };
    try {
      for await (const page of source.input.list(source.scope, signal)) {
        signal.throwIfAborted();
        // In one transaction, since taking SQLite's lock costs as much as a look-up.
        const others = ledger.db.read(() => page.filter((listed) => !isUpToDate(listed)));
        summary.counts.listed += page.length - others.length;
        summary.counts.unchanged += page.length - others.length;
        for (const listed of others) {
          signal.throwIfAborted();
          summary.counts.listed++;
          const known = { ...this.#objectsAt(listed.key), stall: stallOf(listed.key) };
          if (known.object) this.tickOff(known.object.id);
          const action = plan(listed, known, policy, Date.now());
          if (known.stall && !("object" in action)) this.stalledKeys.add(listed.key);
          yield action;
        }
      }
      this.complete = true;
    } catch (error) {
      if (signal.aborted || codeOf(error) === undefined) throw error;
      summary.cutShort(error);
    }
  }

  /** Looks up only what the plan can use, since a first run comes here for every key. */
  #objectsAt(key: string): Known {
    const { ledger, profile, policy } = this.survey;
    if (policy.olderVersions === "never")
      return this.presentAtStart === 0 ? {} : { object: ledger.objects.present(profile.sourceId, key) };
    const versions = ledger.objects.versions(profile.sourceId, key);
    return { object: versions.find(isPresent), newest: versions[0] };
  }

  /** An action for each object that was not listed and may need one. */
  *unlistedActions(): Generator<KnownAction> {
    const { ledger, profile, policy, signal } = this.survey;
    const { objects, sources } = ledger;
    const outdated = sources.profiles(profile.sourceId).filter(({ id }) => policy.rerun || id !== profile.id);
    const done = new IdSet();
    for (const group of [
      objects.watched(profile.sourceId),
      ...outdated.map(({ id }) => objects.ofProfile(id)),
    ]) {
      for (const object of group) {
        signal.throwIfAborted();
        if (done.has(object.id) || (isPresent(object) && this.showed(object.id))) continue;
        done.add(object.id);
        yield planUnlisted(object, policy, Date.now());
      }
    }
  }

  /** Call it only once the listing is complete. A refused removal makes the run partial. */
  removals(): Removals {
    let [count, outside] = [0, 0];
    for (const object of this.#notShown()) {
      if (object) count++;
      else outside++;
    }
    if (count === 0) return { missing: [], refused: 0, outside };
    const doubt = this.survey.source.options.allow_mass_removal ? undefined : this.#doubt(count);
    if (doubt === undefined) return { missing: this.#missing(), refused: 0, outside };
    const message = `${doubt}, so nothing was retracted. If they were removed on purpose, run again with --allow-mass-removal.`;
    this.survey.summary.leftUndone(new QuadmillError("mass_removal", message));
    return { missing: [], refused: count, outside };
  }

  *#missing(): Generator<StoredObject> {
    for (const object of this.#notShown()) if (object) yield object;
  }

  /** Each present object that was not shown; undefined for one that the listing did not cover. */
  *#notShown(): Generator<StoredObject | undefined> {
    const {
      source: { scope },
      ledger,
      profile,
      policy,
    } = this.survey;
    const covered = inScope(scope, connectorOf(policy.root));
    for (const { id, key } of ledger.objects.presentKeys(profile.sourceId)) {
      if (this.showed(id)) continue;
      const object = ledger.objects.byId(id)!;
      // A source that has moved leaves nothing behind, whatever its filters were.
      yield covered(key) || scope.only !== undefined || !isAt(policy.root, object) ? object : undefined;
    }
  }

  /** Why it is hard to believe that this many objects were removed on purpose. */
  #doubt(count: number): string | undefined {
    const { settings, stored, device, rules } = this.survey.source;
    if (this.survey.summary.counts.listed === 0 && stored?.device && stored.device !== device)
      return `${settings.input_path} is empty and on another file system than before, as if it were not mounted`;
    // The total at the last listing that was believed counts too. Otherwise the objects that a mistyped
    // input_path brought in would make the share look small in the next run.
    const total = [this.presentAtStart, stored?.presentBefore ?? 0].find(
      (present) => present >= MASS_REMOVAL_MIN_OBJECTS && count * 2 > present,
    );
    if (rules.onRemoved === "keep" || total === undefined) return undefined;
    return `${count} of the ${Math.max(total, count)} objects of ${settings.input_path} are missing`;
  }
}
