import { locationAt } from "../rdf/iri.js";
import type { Page } from "../storage/page-digest.js";
import type { Listed } from "../storage/storage.js";
import type { Survey } from "./context.js";

/** After both of these, a page's edits have been committed. If a step is slower, the next run remembers the page. */
const SETTLING_KEYS = 4000;
const SETTLING_MS = 1400;

interface Seen {
  hasStall(key: string): boolean;
  tickOff(objectId: number): void;
}

interface Unsettled {
  digest: Buffer;
  entries: Listed[];
  /** How many keys had been listed at its end. */
  listed: number;
  passedMs: number;
}

/** Most keys of most runs end here, after one look-up that builds no object, or one for their whole page. */
export class UpToDate {
  readonly #unsettled: Unsettled[] = [];
  #listed = 0;

  constructor(
    private readonly survey: Survey,
    private readonly seen: Seen,
  ) {}

  /** Ticks off the page's objects that need nothing, and gives its other entries. */
  sift(page: Page): Listed[] {
    const { ledger, profile } = this.survey;
    const settled = page.digest && ledger.objects.pages.find(profile.id, page.digest);
    if (settled && !page.some(({ key }) => this.seen.hasStall(key))) {
      for (const id of settled) this.seen.tickOff(id);
      this.#listed += page.length;
      return [];
    }
    const ids = this.#lookUp(page);
    for (const id of ids) if (id !== undefined) this.seen.tickOff(id);
    if (!this.#remember(page.digest, ids)) this.pass(page);
    return page.filter((_listed, index) => ids[index] === undefined);
  }

  /** For a page that has work in it. It is looked at again once that is done, so that the next run knows it. */
  pass(page: Page): Listed[] {
    const { digest } = page;
    if (!digest || page.length === 0) return page;
    const entries = page.map(({ key, version, modifiedMs, removed }) => ({
      key,
      version,
      modifiedMs,
      removed,
    }));
    const nowMs = performance.now();
    this.#unsettled.push({ digest, entries, listed: (this.#listed += page.length), passedMs: nowMs });
    this.settle(
      ({ listed, passedMs }) => this.#listed - listed >= SETTLING_KEYS && nowMs - passedMs >= SETTLING_MS,
    );
    return page;
  }

  /** Remembers the pages that were passed, and that need nothing more. */
  settle(isDue: (page: Unsettled) => boolean = () => true): void {
    while (this.#unsettled[0] && isDue(this.#unsettled[0])) {
      const { digest, entries } = this.#unsettled.shift()!;
      this.#remember(digest, this.#lookUp(entries));
    }
  }

  #remember(digest: Buffer | undefined, ids: (number | undefined)[]): boolean {
    const { ledger, profile, source } = this.survey;
    if (!digest || ids.length === 0 || !ids.every((id) => id !== undefined)) return false;
    if (!source.options.dry_run) ledger.objects.pages.add(profile.id, digest, ids);
    return true;
  }

  /** For each entry, the id of its object if that needs nothing. */
  #lookUp(entries: Listed[]): (number | undefined)[] {
    const { ledger, profile, policy } = this.survey;
    // In one transaction, since taking SQLite's lock costs as much as a look-up.
    return ledger.db.read(() =>
      entries.map((listed) =>
        listed.removed || this.seen.hasStall(listed.key)
          ? undefined
          : ledger.objects.upToDate(profile, locationAt(policy.root, listed.key), listed),
      ),
    );
  }
}
