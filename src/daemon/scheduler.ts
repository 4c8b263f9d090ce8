// Decides when each source runs. A source never has two runs at once: all the ticks and requests that come during
// a run share the next one.
import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { nextTick } from "../config/schedule.js";
import type { SourceConfig } from "../config/schema.js";
import { codeOf, messageOf, Refusal } from "../errors.js";
import type { Activity } from "../server/service.js";
import { follow } from "./follow.js";
import { readNotes, writeNotes, type Note } from "./schedule-notes.js";
import { startTicker } from "./ticker.js";

type Source = Pick<SourceConfig, "name" | "schedule" | "timezone"> & {
  /** Set if it is followed. Resolves when it has something new, with how far it had been read. */
  awaitChanges?: () => Promise<string | undefined>;
};

/** Makes one run, of `keys` alone if there are any. Rejects with "source_busy" if another process is running the source. */
export type RunSource = (
  name: string,
  signal: AbortSignal,
  retry: boolean,
  keys?: string[],
) => Promise<"failed" | undefined>;

interface SourceState extends Note {
  /** Not set once a reload has dropped the source. */
  source?: Source;
  stopTicker?: () => void;
  /** The next tick, cached. */
  next?: { asOf: number; at: Date };
  /** A run has yet to start for the last tick or request. */
  wanted: boolean;
  /** While `wanted`: all that the run need look at. Not set if it must list. A restart forgets them, and lists. */
  keys?: Set<string>;
  /** The last run failed, perhaps before it came to the keys of some event. So the next one lists. */
  failed?: boolean;
  /** A run that was requested over HTTP and has not started. Unlike `owed`, this is cleared when it starts. */
  asked?: Note["owed"];
  /** No requested run starts before this time, so that a burst of requests shares one run. */
  notBefore?: number;
  working?: Promise<void>;
  /** Ends a wait between runs. */
  wake?: () => void;
}

const BUSY_RETRY_MS = 1000;
/** The least time between requested runs. A webhook calls once for each object. */
const BURST_MS = 1000;
/** Each key costs a request. As many requests would list ten million keys. */
const MAX_KEYS = 10_000;

/** Cached: computing it blocks the HTTP thread for a millisecond, and the console asks for every source each second. */
function nextRunOf(state: SourceState): Date | undefined {
  if (state.source?.schedule === undefined) return undefined;
  const now = Date.now();
  if (!state.next || now < state.next.asOf || now >= state.next.at.getTime())
    state.next = { asOf: now, at: nextTick(state.source.schedule, state.source.timezone) };
  return state.next.at;
}

const unscheduled = (name: string): Source => ({ name, timezone: "UTC" });

export class Scheduler {
  readonly #states = new Map<string, SourceState>();
  readonly #stopping = new AbortController();
  readonly #dataDir: string;
  readonly #run: RunSource;
  readonly #log: Logger;

  constructor(dataDir: string, run: RunSource, log: Logger) {
    this.#dataDir = dataDir;
    this.#run = run;
    this.#log = log;
    // Each running source adds a listener, and Node would log a warning at more than ten.
    setMaxListeners(0, this.#stopping.signal);
    for (const [name, note] of readNotes(dataDir))
      this.#states.set(name, { ...note, asked: note.owed, wanted: false });
  }

  /** Schedules these sources from now on. A run that is under way goes on to its end. */
  configure(sources: readonly Source[]): void {
    for (const state of this.#states.values()) {
      state.stopTicker?.();
      state.source = state.stopTicker = state.next = state.keys = undefined;
    }
    for (const [name, state] of this.#states) if (state.adopted) state.source = unscheduled(name);
    for (const source of sources) {
      const { name, schedule, timezone } = source;
      const state = this.#states.get(name) ?? { wanted: false };
      this.#states.set(name, state);
      state.source = source;
      state.adopted = undefined;
      let missed = false;
      if (schedule !== undefined) {
        state.stopTicker = startTicker(schedule, timezone, () => this.#want(name, state));
        missed = state.due !== undefined && state.due <= Date.now();
        if (!missed) state.due = nextTick(schedule, timezone).getTime();
      }
      if (source.awaitChanges) {
        const run = () => (this.#want(name, state), state.working);
        state.stopTicker = follow(run, source.awaitChanges);
      }
      if ((missed || state.owed) && !state.working) this.#want(name, state);
    }
    for (const [name, state] of this.#states) {
      if (state.source?.schedule === undefined) state.due = undefined;
      if (!state.source && !state.working) this.#states.delete(name);
    }
    this.#save();
  }

  runNow(name: string, kind: "run" | "retry" = "run", keys?: string[]): "started" | "queued" {
    if (this.#stopping.signal.aborted) throw new Refusal("stopping", "the daemon is stopping");
    const state = this.#state(name);
    const { owed, working } = state;
    if (state.asked !== "retry") state.asked = kind;
    if (owed !== "retry") state.owed = kind;
    if (state.owed !== owed) this.#save();
    this.#want(name, state, keys);
    return working || state.wanted ? "queued" : "started";
  }

  /** Lets a source that was ingested by its location run on request. */
  adopt(name: string): void {
    if (!this.#states.has(name))
      this.#states.set(name, { source: unscheduled(name), adopted: true, wanted: false });
  }

  names(): string[] {
    return [...this.#states.values()].flatMap(({ source }) => source?.name ?? []);
  }

  activity(name: string): Activity {
    const state = this.#state(name);
    const { working, wanted, wake, error } = state;
    return { running: working !== undefined && !wake, queued: wanted, nextRunAt: nextRunOf(state), error };
  }

  /** Aborts the runs, and waits for them to commit what is finished. The next start makes up for them. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    for (const state of this.#states.values()) {
      state.stopTicker?.();
      state.wake?.();
    }
    for (const state of this.#states.values()) await state.working;
  }

  #state(name: string): SourceState {
    const state = this.#states.get(name);
    if (!state?.source) throw new Refusal("unknown_source", `no configured source is named "${name}"`);
    return state;
  }

  #want(name: string, state: SourceState, keys?: string[]): void {
    if (this.#stopping.signal.aborted) return;
    if (!state.wanted) state.keys = new Set();
    for (const key of keys ?? []) state.keys?.add(key);
    if (!keys || (state.keys?.size ?? 0) > MAX_KEYS) state.keys = undefined;
    state.wanted = true;
    state.working ??= this.#work(name, state);
  }

  async #work(name: string, state: SourceState): Promise<void> {
    const { signal } = this.#stopping;
    let waited = false;
    do {
      const delayMs = state.asked ? (state.notBefore ?? 0) - performance.now() : 0;
      if (delayMs > 0) {
        state.notBefore = undefined;
        await this.#pause(state, delayMs);
        continue;
      }
      const { asked } = state;
      const keys = state.keys && !state.failed ? [...state.keys] : undefined;
      state.wanted = false;
      state.asked = state.keys = undefined;
      if (asked) state.notBefore = performance.now() + BURST_MS;
      if (await this.#attempt(name, state, asked === "retry", keys)) {
        waited = false;
        if (!signal.aborted) this.#noteFinished(state, { listed: !keys });
      } else if (!signal.aborted) {
        // The other process may have listed the source before this tick, so we must still make a run of our own.
        if (!waited)
          this.#log.info({ source: name }, "another process is running this source; waiting for it");
        waited = true;
        this.#want(name, state, keys);
        state.asked = state.owed;
        await this.#pause(state, BUSY_RETRY_MS);
      }
    } while (state.wanted && state.source && !signal.aborted);
    state.wanted = false;
    state.working = undefined;
  }

  /** False if the source was busy. A run that fails still counts as its tick's run. */
  async #attempt(name: string, state: SourceState, retry: boolean, keys?: string[]): Promise<boolean> {
    try {
      state.failed = (await this.#run(name, this.#stopping.signal, retry, keys)) === "failed";
      state.error = undefined;
    } catch (error) {
      const [code = "internal_error", message] = [codeOf(error), messageOf(error)];
      if (code === "source_busy") return false;
      state.failed = true;
      state.error = { code, message, at: new Date().toISOString() };
      this.#log.error({ source: name, code }, message);
    }
    return true;
  }

  #noteFinished(state: SourceState, { listed }: { listed: boolean }): void {
    const { schedule, timezone = "UTC" } = state.source ?? {};
    const owesListing = state.wanted && !state.keys;
    if (schedule !== undefined && listed && !owesListing) state.due = nextTick(schedule, timezone).getTime();
    state.owed = state.asked;
    this.#save();
  }

  async #pause(state: SourceState, ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      state.wake = resolve;
      timer = setTimeout(resolve, ms);
    });
    clearTimeout(timer);
    state.wake = undefined;
  }

  #save(): void {
    try {
      writeNotes(this.#dataDir, this.#states);
    } catch (error) {
      this.#log.warn({ code: codeOf(error) }, `a restart may miss or repeat a tick: ${messageOf(error)}`);
    }
  }
}
