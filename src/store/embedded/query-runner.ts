// A query cannot be interrupted, and stopping its engine costs a load of the whole graph. So while one query holds up
// the main engine, the others get a short trial on spare engines. One that outlasts its trial waits for the main engine.
import { codeOf } from "../../errors.js";
import { busy, closed, timedOut, waitedTooLong } from "../query-limits.js";
import type { PreparedQuery } from "../query-text.js";
import type { GraphSize } from "../size-limit.js";
import type { EngineSetup } from "./engine.js";
import { EngineSlot, type OneShot } from "./engine-slot.js";

export type { OneShot };

/** A query whose caller has left may run this much longer, since stopping it costs a reload of the whole graph. */
const GRACE_MS = 1000;
/** A query that has run this long holds up the main engine. */
const PATIENCE_MS = 250;
const TRIAL_MS = 1000;
/** How long the second copy of the graph is kept once nothing is held up. */
const LINGER_MS = 60_000;
/** How long an engine that answered about the past waits for another such query. */
const PAST_LINGER_MS = 10_000;
/** What each spare engine may load, as a share of the store's limit. */
const SHARES = { copy: 1 / 4, part: 1 / 32 };

interface Waiting {
  query: PreparedQuery;
  /** Aborted once the caller has an answer or an error, or has left. */
  settled: AbortSignal;
  resolve: (body: string) => void;
  reject: (error: unknown) => void;
  /** The lanes that have it now. */
  lanes: Set<Lane>;
  /** The spare lanes that could not load what it needs. */
  tooLargeFor: Set<Lane>;
  /** It outlasted its trial. */
  long: boolean;
}

interface Lane {
  slot: EngineSlot;
  working: boolean;
}

/** Shares the engines among queries. Each engine catches up with the ledger after a query has come, and before it answers. */
export class QueryRunner {
  /** In order of arrival, the running ones included. */
  readonly #queue = new Set<Waiting>();
  readonly #main: Lane;
  /** A second copy of the graph, which takes long to load and then answers at once. */
  readonly #copy: Lane;
  /** Loads only what one query can touch, so it needs no time to get ready. */
  readonly #part: Lane;
  /** From when a query outlasts our patience, until the main engine has nothing to do, or answers one in good time. */
  #heldUp = false;
  #copyFailed = false;
  #linger?: NodeJS.Timeout;
  #idle?: NodeJS.Timeout;
  #closed = false;

  constructor(
    private readonly setup: EngineSetup,
    warn?: (message: string) => void,
    private readonly oneShot?: OneShot,
  ) {
    const within = (share: number) => ({ ...setup, sizeLimit: scaled(setup.sizeLimit, share) });
    this.#main = { slot: new EngineSlot(setup, warn, oneShot), working: false };
    this.#copy = { slot: new EngineSlot(within(SHARES.copy)), working: false };
    this.#part = { slot: new EngineSlot(within(SHARES.part), undefined, {}), working: false };
  }

  async run(query: PreparedQuery, signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    if (this.#closed) throw closed();
    const { limits } = this.setup;
    if (this.#queue.size >= limits.maxQueue) {
      // Runaways must not keep others out by filling the queue.
      const long = [...this.#queue].findLast(({ long, lanes }) => long && lanes.size === 0);
      if (!long) throw busy(limits);
      long.reject(busy(limits));
    }
    return new Promise<string>((resolve, reject) => {
      const settled = new AbortController();
      const settling =
        <T>(settle: (value: T) => void) =>
        (value: T) => {
          this.#queue.delete(waiting);
          clearInterval(timer);
          signal?.removeEventListener("abort", leave);
          settled.abort();
          settle(value);
        };
      const waiting: Waiting = {
        query,
        settled: settled.signal,
        resolve: settling(resolve),
        reject: settling(reject),
        lanes: new Set(),
        tooLargeFor: new Set(),
        long: false,
      };
      const leave = () => waiting.reject(signal?.reason);
      let waitedMs = 0;
      const timer = setInterval(() => {
        // The wait for a load that no query caused is not counted.
        if ((this.#heldUp || waiting.long) && !waiting.lanes.has(this.#main)) waitedMs += PATIENCE_MS;
        if (waitedMs >= limits.maxWaitMs) waiting.reject(waitedTooLong(limits));
      }, PATIENCE_MS);
      signal?.addEventListener("abort", leave);
      this.#queue.add(waiting);
      this.#dispatch();
    });
  }

  async close(): Promise<void> {
    this.#closed = true;
    [this.#linger, this.#idle].forEach(clearTimeout);
    for (const { reject } of this.#queue) reject(closed());
    await Promise.all([this.#main, this.#copy, this.#part].map(({ slot }) => slot.stop()));
  }

  #dispatch(): void {
    if (this.#closed) return;
    if (!this.#main.working) this.#useMain();
    if (!this.#heldUp || this.oneShot) return;
    // Newest first, so that a query does not wait for the trials of all the runaways before it.
    const untried = (lane: Lane) =>
      [...this.#queue].findLast(
        ({ long, lanes, tooLargeFor }) => !long && lanes.size === 0 && !tooLargeFor.has(lane),
      );
    const [copy, part] = [this.#copy, this.#part];
    const forCopy = !copy.working && !this.#copyFailed && untried(copy);
    if (forCopy && copy.slot.loaded) this.#work(copy, () => this.#trial(copy, forCopy));
    // The copy is loaded only if the part's engine cannot take the query.
    else if (forCopy && (part.working || forCopy.tooLargeFor.has(part)))
      this.#work(copy, () => copy.slot.catchUp().catch(() => void (this.#copyFailed = true)));
    const forPart = !part.working && untried(part);
    if (forPart) this.#work(part, () => this.#trial(part, forPart));
  }

  #useMain(): void {
    const main = this.#main;
    const queue = [...this.#queue];
    // Oldest first, but known long ones last. It takes one that is on trial too, and the first answer counts.
    const next = queue.find(({ long }) => !long) ?? queue[0];
    if (!main.slot.loaded && !this.oneShot && (next || this.#heldUp)) {
      // A stopped engine is loaded again at once, so that the next query need not wait for all of that.
      this.#work(main, () =>
        main.slot.catchUp().catch((error: unknown) => {
          next?.reject(error);
          this.#relax();
        }),
      );
    } else if (next) this.#work(main, () => this.#answer(next));
    else this.#relax();
  }

  #work(lane: Lane, task: () => Promise<void>): void {
    lane.working = true;
    void task().finally(() => {
      lane.working = false;
      this.#dispatch();
    });
  }

  async #answer(waiting: Waiting): Promise<void> {
    const { slot } = this.#main;
    const { limits } = this.setup;
    const timers: NodeJS.Timeout[] = [];
    const stopAfter = (ms: number) => timers.push(setTimeout(() => void slot.stop(timedOut(limits)), ms));
    const startGrace = () => stopAfter(GRACE_MS);
    let slow = false;
    const holdUp = () => {
      if (!this.#heldUp) this.#copyFailed = false;
      slow = this.#heldUp = true;
      clearTimeout(this.#linger);
      this.#dispatch();
    };
    waiting.lanes.add(this.#main);
    clearTimeout(this.#idle);
    try {
      await slot.catchUp(waiting.query);
      if (waiting.settled.aborted) return;
      // The query's time starts here, after the load.
      stopAfter(limits.timeoutMs);
      timers.push(setTimeout(holdUp, PATIENCE_MS));
      waiting.settled.addEventListener("abort", startGrace);
      waiting.resolve(await slot.query(waiting.query));
      if (!slow) this.#relax();
    } catch (error) {
      waiting.reject(error);
      if (!slot.loaded && /^query_|^result_/.test(codeOf(error) ?? "")) holdUp();
    } finally {
      timers.forEach(clearTimeout);
      // No other query can use what was loaded for this one. But a page of the console asks several, which share the thread.
      if (waiting.query.asOf !== undefined)
        this.#idle = setTimeout(() => void slot.stop(), PAST_LINGER_MS).unref();
    }
  }

  async #trial(lane: Lane, waiting: Waiting): Promise<void> {
    const { slot } = lane;
    const { limits } = this.setup;
    const isPart = lane === this.#part;
    const stop = () => void slot.stop();
    let timer: NodeJS.Timeout | undefined;
    waiting.lanes.add(lane);
    if (isPart) waiting.settled.addEventListener("abort", stop);
    try {
      await slot.catchUp(waiting.query);
      if (waiting.settled.aborted) return;
      timer = setTimeout(() => void slot.stop(timedOut(limits)), Math.min(TRIAL_MS, limits.timeoutMs));
      waiting.resolve(await slot.query(waiting.query));
    } catch (error) {
      const code = codeOf(error) ?? "";
      // Whatever went wrong with a spare engine, the main one can still answer.
      if (code.startsWith("store_")) waiting.tooLargeFor.add(lane);
      else if (code === "query_timeout" && limits.timeoutMs > TRIAL_MS) waiting.long = true;
      else waiting.reject(error);
    } finally {
      clearTimeout(timer);
      waiting.lanes.delete(lane);
      waiting.settled.removeEventListener("abort", stop);
      if (isPart) await slot.stop();
    }
  }

  #relax(): void {
    if (!this.#heldUp) return;
    this.#heldUp = false;
    this.#linger = setTimeout(() => void this.#copy.slot.stop(), LINGER_MS).unref();
  }
}

const scaled = ({ quads, chars }: GraphSize, share: number): GraphSize => ({
  quads: quads * share,
  chars: chars * share,
});
