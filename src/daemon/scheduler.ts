// Decides when each source runs: never twice at once, and once for all the ticks and requests that had to wait.
import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import { nextTick } from "../config/schedule.js";
import type { SourceConfig } from "../config/schema.js";
import { codeOf, messageOf, Refusal } from "../errors.js";
import type { Activity } from "../server/service.js";
import { readNotes, writeNotes, type Note } from "./schedule-notes.js";
import { startTicker } from "./ticker.js";

type Source = Pick<SourceConfig, "name" | "schedule" | "timezone">;

/** Makes one run. Rejects with "source_busy" if another process is running the source. */
export type RunSource = (name: string, signal: AbortSignal, retry: boolean) => Promise<void>;

interface Lane extends Note {
  /** Not set once a reload has dropped the source. */
  source?: Source;
  stopTicker?: () => void;
  /** The next tick, as it was last worked out. */
  next?: { asOf: number; at: Date };
  /** A run has yet to start for the last tick or request. */
  wanted: boolean;
  /** The part of `owed` that no run has started on. */
  asked?: Note["owed"];
  /** Until then, a request waits for the others of its burst. */
  restUntil?: number;
  working?: Promise<void>;
  /** Ends a wait between runs. */
  wake?: () => void;
}

const BUSY_RETRY_MS = 1000;
/** A webhook calls once for each object, and each run lists the whole source. */
const BURST_MS = 1000;

/** Working it out takes a millisecond of the HTTP thread, and the console asks for every source each second. */
function nextRunOf(lane: Lane): Date | undefined {
  if (lane.source?.schedule === undefined) return undefined;
  const now = Date.now();
  if (!lane.next || now < lane.next.asOf || now >= lane.next.at.getTime())
    lane.next = { asOf: now, at: nextTick(lane.source.schedule, lane.source.timezone) };
  return lane.next.at;
}

export class Scheduler {
  readonly #lanes = new Map<string, Lane>();
  readonly #stopping = new AbortController();
  readonly #dataDir: string;
  readonly #run: RunSource;
  readonly #log: Logger;

  constructor(dataDir: string, run: RunSource, log: Logger) {
    this.#dataDir = dataDir;
    this.#run = run;
    this.#log = log;
    // Each running source listens, and past ten Node would put a warning in the log.
    setMaxListeners(0, this.#stopping.signal);
    for (const [name, note] of readNotes(dataDir))
      this.#lanes.set(name, { ...note, asked: note.owed, wanted: false });
  }

  /** Follows these sources from now on. A run that is under way goes on to its end. */
  configure(sources: readonly Source[]): void {
    for (const lane of this.#lanes.values()) {
      lane.stopTicker?.();
      lane.source = lane.stopTicker = lane.next = undefined;
    }
    for (const source of sources) {
      const { name, schedule, timezone } = source;
      const lane = this.#lanes.get(name) ?? { wanted: false };
      this.#lanes.set(name, lane);
      lane.source = source;
      let missed = false;
      if (schedule !== undefined) {
        lane.stopTicker = startTicker(schedule, timezone, () => this.#want(name, lane));
        missed = lane.due !== undefined && lane.due <= Date.now();
        if (!missed) lane.due = nextTick(schedule, timezone).getTime();
      }
      if ((missed || lane.owed) && !lane.working) this.#want(name, lane);
    }
    for (const [name, lane] of this.#lanes) {
      if (lane.source?.schedule === undefined) lane.due = undefined;
      if (!lane.source && !lane.working) this.#lanes.delete(name);
    }
    this.#save();
  }

  runNow(name: string, kind: "run" | "retry" = "run"): "started" | "queued" {
    if (this.#stopping.signal.aborted) throw new Refusal("stopping", "the daemon is stopping");
    const lane = this.#lane(name);
    const { owed, working } = lane;
    if (lane.asked !== "retry") lane.asked = kind;
    if (owed !== "retry") lane.owed = kind;
    if (lane.owed !== owed) this.#save();
    this.#want(name, lane);
    return working || lane.wanted ? "queued" : "started";
  }

  activity(name: string): Activity {
    const lane = this.#lane(name);
    const { working, wanted, wake, error } = lane;
    return { running: working !== undefined && !wake, queued: wanted, nextRunAt: nextRunOf(lane), error };
  }

  /** Aborts the runs, and waits for them to commit what is finished. The next start makes up for them. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    for (const lane of this.#lanes.values()) {
      lane.stopTicker?.();
      lane.wake?.();
    }
    for (const lane of this.#lanes.values()) await lane.working;
  }

  #lane(name: string): Lane {
    const lane = this.#lanes.get(name);
    if (!lane?.source) throw new Refusal("unknown_source", `no configured source is named "${name}"`);
    return lane;
  }

  #want(name: string, lane: Lane): void {
    if (this.#stopping.signal.aborted) return;
    lane.wanted = true;
    lane.working ??= this.#work(name, lane);
  }

  async #work(name: string, lane: Lane): Promise<void> {
    const { signal } = this.#stopping;
    let waited = false;
    do {
      const restMs = lane.asked ? (lane.restUntil ?? 0) - performance.now() : 0;
      if (restMs > 0) {
        lane.restUntil = undefined;
        await this.#pause(lane, restMs);
        continue;
      }
      const { asked } = lane;
      lane.wanted = false;
      lane.asked = undefined;
      if (asked) lane.restUntil = performance.now() + BURST_MS;
      if (await this.#attempt(name, lane, asked === "retry")) {
        waited = false;
        if (!signal.aborted) this.#answered(lane);
      } else if (!signal.aborted) {
        // The other run may have listed the source before this tick, so it does not stand in for ours.
        if (!waited)
          this.#log.info({ source: name }, "another process is running this source; waiting for it");
        waited = lane.wanted = true;
        lane.asked = lane.owed;
        await this.#pause(lane, BUSY_RETRY_MS);
      }
    } while (lane.wanted && lane.source && !signal.aborted);
    lane.wanted = false;
    lane.working = undefined;
  }

  /** False if the source was busy. A run that failed has still answered its tick. */
  async #attempt(name: string, lane: Lane, retry: boolean): Promise<boolean> {
    try {
      await this.#run(name, this.#stopping.signal, retry);
      lane.error = undefined;
    } catch (error) {
      const [code = "internal_error", message] = [codeOf(error), messageOf(error)];
      if (code === "source_busy") return false;
      lane.error = { code, message, at: new Date().toISOString() };
      this.#log.error({ source: name, code }, message);
    }
    return true;
  }

  #answered(lane: Lane): void {
    const { schedule, timezone = "UTC" } = lane.source ?? {};
    if (schedule !== undefined && !lane.wanted) lane.due = nextTick(schedule, timezone).getTime();
    lane.owed = lane.asked;
    this.#save();
  }

  async #pause(lane: Lane, ms: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      lane.wake = resolve;
      timer = setTimeout(resolve, ms);
    });
    clearTimeout(timer);
    lane.wake = undefined;
  }

  #save(): void {
    try {
      writeNotes(this.#dataDir, this.#lanes);
    } catch (error) {
      this.#log.warn({ code: codeOf(error) }, `a restart may miss or repeat a tick: ${messageOf(error)}`);
    }
  }
}
