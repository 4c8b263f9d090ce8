// Sets a source's listing beside the ledger, and plans for each key.
import pMap from "p-map";
import { codeOf, QuadmillError } from "../errors.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import { isPresent } from "../ledger/tables/phases.js";
import { inScope } from "../storage/scope.js";
import { connectorOf } from "../storage/open.js";
import type { Changes, Listed } from "../storage/storage.js";
import { IdSet } from "../workspace/id-set.js";
import { inBatches } from "../workspace/in-parallel.js";
import { isAt } from "../workspace/places.js";
import type { Survey } from "./context.js";
import { cursorOf, cursorText, lastCursorOf } from "./cursor.js";
import { isTransient } from "./failure.js";
import {
  type Action,
  type CursorAction,
  type Known,
  type KnownAction,
  plan,
  planUnlisted,
  wantsRetry,
} from "./plan.js";
import { hintedRemovalsOf, type Removals, removalsOf } from "./removals.js";
import { UpToDate } from "./up-to-date.js";

const EXPIRED = "Its message failed, and has left the topic before it could be read again. Send it again.";

const HINTS_A_PAGE = 500;
/** What a bucket says of one key that it will not have or show, such as "a//b" on MinIO. */
const ABOUT_ONE_KEY = /^(storage_failed|access_denied|bad_key)$/;

/** One run's listing. It ticks objects off at one bit each, so its memory hardly grows with the source. */
export class Listing {
  /** False until the last page, and always if there are hints. Only then can a key that it did not show count as removed. */
  complete = false;
  readonly presentAtStart: number;
  /** Listed keys that have a stall. */
  readonly stalledKeys = new Set<string>();
  /** Hinted keys that the source does not have. */
  readonly absentKeys: string[] = [];
  readonly #seen = new IdSet();
  /** Objects that were listed, and then proved not to be there. */
  readonly #absent = new IdSet();
  #anyAbsent = false;
  readonly #covered: (key: string) => boolean;
  readonly #cursor?: string;
  readonly #highestIdAtStart: number;
  /** How many of the objects that were present at the start have been listed. */
  #presentShown = 0;
  #upToDate?: UpToDate;

  constructor(private readonly survey: Survey) {
    this.presentAtStart = survey.ledger.objects.countPresent(survey.profile.sourceId);
    this.#highestIdAtStart = survey.ledger.objects.highestId();
    this.#cursor = cursorOf(survey);
    this.#covered = inScope(survey.source.scope, connectorOf(survey.policy.root));
  }

  tickOff(objectId: number): void {
    this.#seen.add(objectId);
  }

  #tickOffPresent(objectId: number): void {
    if (this.#seen.add(objectId) && objectId <= this.#highestIdAtStart) this.#presentShown++;
  }

  noteAbsent(key: string, object: StoredObject | undefined): void {
    this.stalledKeys.delete(key);
    if (object) this.#absent.add(object.id);
    this.#anyAbsent ||= object !== undefined;
  }

  /** Whether a key's stall no longer holds, once the listing is complete. */
  isOver(key: string): boolean {
    const { partial, input } = this.survey.source;
    // Such a source cannot be asked for the key again, so its stall lasts until the key is next listed.
    if (partial && input.listingOnly && this.#covered(key)) return false;
    return !this.stalledKeys.has(key);
  }

  /** An object that has been added since the start was made from this listing. */
  isNew(objectId: number): boolean {
    return objectId > this.#highestIdAtStart;
  }

  showed(objectId: number): boolean {
    return this.isNew(objectId) || this.#seen.has(objectId);
  }

  /** An action for each listed key that may need one. If the listing breaks, the run is marked as cut short. */
  async *actions(): AsyncGenerator<Action | CursorAction> {
    const { source, ledger, profile, policy, summary, signal } = this.survey;
    const { stalls } = ledger;
    const { sourceId } = profile;
    const hasStalls = stalls.count(sourceId) > 0;
    const stallOf = (key: string) => (hasStalls ? stalls.get(sourceId, key) : undefined);
    const upToDate = (this.#upToDate = new UpToDate(this.survey, {
      hasStall: (key) => stallOf(key) !== undefined,
      tickOff: (id) => this.#tickOffPresent(id),
    }));
    const actionFor = (listed: Listed) => {
      signal.throwIfAborted();
      const known = { ...this.#objectsAt(listed.key), stall: stallOf(listed.key) };
      if (known.object) this.#tickOffPresent(known.object.id);
      const action = plan(listed, known, policy, Date.now());
      if (known.stall && (action.kind === "read" || action.kind === "wait")) this.stalledKeys.add(listed.key);
      unlistedStalls.delete(listed.key);
      return action;
    };
    // An entry that has scrolled out of a feed is asked for again if it had failed, or if its bytes are needed.
    const asksAgain = source.partial && !source.input.listingOnly;
    const unlistedStalls = new Map<string, Listed>();
    for (const { key, version, failure } of source.partial ? stalls.ofSource(sourceId) : []) {
      if (asksAgain && isTransient(failure)) unlistedStalls.set(key, { key });
      // A topic is asked for it with the listing. If that does not bring it, nothing ever will.
      else if (source.input.changes && isTransient(failure) && wantsRetry(failure, policy, Date.now()))
        unlistedStalls.set(key, { key, version, unreadable: EXPIRED });
    }
    try {
      for await (const { entries: page, cursor, gaps = [] } of this.#pages()) {
        signal.throwIfAborted();
        const others = this.presentAtStart === 0 || policy.rerun ? upToDate.pass(page) : upToDate.sift(page);
        summary.counts.listed += page.length - others.length;
        summary.counts.unchanged += page.length - others.length;
        for (const listed of others) {
          summary.counts.listed++;
          yield actionFor(listed);
        }
        for (const gap of gaps)
          summary.leftUndone(
            new QuadmillError(
              "gap",
              `${gap}. The graph may lack objects, or have ones that were since replaced or removed.`,
            ),
          );
        if (cursor !== undefined) yield { kind: "cursor", cursor: cursorText(this.survey, cursor) };
      }
      summary.total = summary.counts.listed;
      for (const [key, listed] of unlistedStalls) if (this.#covered(key)) yield actionFor(listed);
      for (const { key } of asksAgain ? this.#needingBytes() : []) yield actionFor({ key });
      this.complete = !source.hints;
    } catch (error) {
      if (signal.aborted || codeOf(error) === undefined) throw error;
      summary.cutShort(error);
    }
  }

  async *#pages(): AsyncGenerator<Changes> {
    const { input, scope, hints } = this.survey.source;
    const { signal } = this.survey;
    if (hints) {
      for (const keys of inBatches(hints, HINTS_A_PAGE)) yield { entries: await this.#lookUp(keys) };
      return;
    }
    if (!input.changes) {
      for await (const entries of input.list(scope, signal)) yield { entries };
      return;
    }
    // It is read from its start again, which would hide what it lost since the last run. The first page has that.
    const last = this.#cursor === undefined ? lastCursorOf(this.survey) : undefined;
    if (last !== undefined) {
      for await (const { gaps } of input.changes(scope, { cursor: last, again: [] }, signal)) {
        yield { entries: [], gaps };
        break;
      }
    }
    yield* input.changes(scope, { cursor: this.#cursor, again: this.#wantedAgain() }, signal);
  }

  async #lookUp(keys: string[]): Promise<Listed[]> {
    const { source, summary, signal } = this.survey;
    const lookUp = async (key: string) => {
      try {
        const listed = await source.input.lookUp!(key, signal);
        if (listed) return [listed];
        this.absentKeys.push(key);
      } catch (error) {
        if (!ABOUT_ONE_KEY.test(codeOf(error) ?? "")) throw error;
        summary.leftUndone(error, key);
      }
      return [];
    };
    return (await pMap(keys, lookUp, { concurrency: source.settings.concurrency })).flat();
  }

  /** The versions whose bytes this run needs, and that no archive has. */
  *#wantedAgain(): Generator<string> {
    const { ledger, profile, policy } = this.survey;
    for (const { version, failure } of ledger.stalls.ofSource(profile.sourceId))
      if (wantsRetry(failure, policy, Date.now())) yield version;
    // A key with a stall has a newer version than its object.
    for (const { key, version } of this.#needingBytes())
      if (!ledger.stalls.get(profile.sourceId, key)) yield version;
  }

  *#needingBytes(): Generator<StoredObject> {
    for (const { kind, object } of this.#unlisted()) {
      const isNeeded = kind === "refresh" && object.archive === null && isPresent(object);
      if (isNeeded && isAt(this.survey.policy.root, object) && this.#covered(object.key)) yield object;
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
    // Any of them may have changed, and only a listing would show that.
    if (this.survey.source.hints) return;
    for (const action of this.#unlisted()) {
      // Its bytes will come with the next listing that gets as far.
      const waits = this.survey.source.input.listingOnly && !this.complete && isPresent(action.object);
      if (!waits) yield action;
    }
  }

  *#unlisted(): Generator<KnownAction> {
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

  /** Call it once the listing has ended, and its actions are done. A refused removal makes the run partial. */
  removals(): Removals {
    this.#upToDate?.settle();
    if (this.survey.source.hints) return hintedRemovalsOf(this.survey, this.absentKeys);
    return removalsOf(this.survey, {
      complete: this.complete,
      fromCursor: this.#cursor !== undefined,
      presentAtStart: this.presentAtStart,
      mayLackAny: this.#anyAbsent || (this.complete && this.#presentShown !== this.presentAtStart),
      isAbsent: (id) => this.#absent.has(id),
      showed: (id) => this.showed(id),
      covers: this.#covered,
    });
  }
}
