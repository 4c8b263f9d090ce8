// Decides when each source runs: never twice at once, and once for all the ticks and requests that had to wait.
import { setMaxListeners } from "node:events";
import { join } from "node:path";
import type { Logger } from "pino";
import { nextTick } from "../config/schedule.js";
import type { SourceConfig } from "../config/schema.js";
import { codeOf, messageOf, Refusal } from "../errors.js";
import type { Activity } from "../server/service.js";
import { readJson, writeJson } from "./small-file.js";
import { startTicker } from "./ticker.js";

type Source = Pick<SourceConfig, "name" | "schedule" | "timezone">;

/** Makes one run. Rejects with "source_busy" if another process is running the source. */
export type RunSource = (name: string, signal: AbortSignal) => Promise<void>;

interface Lane {
  /** Not set once a reload has dropped the source. */
  source?: Source;
  stopTicker?: () => void;
  /** The first tick that no finished run has answered. It outlives the process. */
  due?: number;
  /** A run has yet to start for the last tick or request. */
  wanted: boolean;
  working?: Promise<void>;
  /** Ends the wait for a busy source. */
  wake?: () => void;
}

const BUSY_RETRY_MS = 1000;

export class Scheduler {
  readonly #lanes = new Map<string, Lane>();
  readonly #stopping = new AbortController();
  readonly #file: string;
  readonly #run: RunSource;
  readonly #log: Logger;

  constructor(dataDir: string, run: RunSource, log: Logger) {
    this.#file = join(dataDir, "schedule.json");
    this.#run = run;
    this.#log = log;
    // Each running source listens, and past ten Node would put a warning in the log.
    setMaxListeners(0, this.#stopping.signal);
    for (const [name, due] of Object.entries(readJson(this.#file) ?? {})) {
      this.#lanes.set(name, { due: Date.parse(String(due)), wanted: false });
    }
  }

  /** Follows these sources from now on. A run that is under way goes on to its end. */
  configure(sources: readonly Source[]): void {
    for (const lane of this.#lanes.values()) {
      lane.stopTicker?.();
      lane.source = lane.stopTicker = undefined;
    }
    for (const source of sources) {
      const { name, schedule, timezone } = source;
      const lane = this.#lanes.get(name) ?? { wanted: false };
      this.#lanes.set(name, lane);
      lane.source = source;
      if (schedule === undefined) continue;
      lane.stopTicker = startTicker(schedule, timezone, () => this.#want(name, lane));
      const missed = lane.due !== undefined && lane.due <= Date.now();
      if (!missed) lane.due = nextTick(schedule, timezone).getTime();
      else if (!lane.working) this.#want(name, lane);
    }
    for (const [name, lane] of this.#lanes) {
      if (lane.source?.schedule === undefined) lane.due = undefined;
      if (!lane.source && !lane.working) this.#lanes.delete(name);
    }
    this.#save();
  }

  runNow(name: string): "started" | "queued" {
    if (this.#stopping.signal.aborted) throw new Refusal("stopping", "the daemon is stopping");
    const lane = this.#lane(name);
    const outcome = lane.working ? "queued" : "started";
    this.#want(name, lane);
    return outcome;
  }

  activity(name: string): Activity {
    const { working, wanted, wake, source } = this.#lane(name);
    const nextRunAt = source?.schedule === undefined ? undefined : nextTick(source.schedule, source.timezone);
    return { running: working !== undefined && !wake, queued: wanted, nextRunAt };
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
      lane.wanted = false;
      if (await this.#attempt(name)) {
        waited = false;
        const { schedule, timezone = "UTC" } = lane.source ?? {};
        if (signal.aborted || lane.wanted || schedule === undefined) continue;
        lane.due = nextTick(schedule, timezone).getTime();
        this.#save();
      } else if (!signal.aborted) {
        // The other run may have listed the source before this tick, so it does not stand in for ours.
        if (!waited)
          this.#log.info({ source: name }, "another process is running this source; waiting for it");
        waited = lane.wanted = true;
        await this.#pause(lane);
      }
    } while (lane.wanted && lane.source && !signal.aborted);
    lane.wanted = false;
    lane.working = undefined;
  }

  /** False if the source was busy. A run that failed has still answered its tick. */
  async #attempt(name: string): Promise<boolean> {
    try {
      await this.#run(name, this.#stopping.signal);
    } catch (error) {
      if (codeOf(error) === "source_busy") return false;
      this.#log.error({ source: name, code: codeOf(error) }, messageOf(error));
    }
    return true;
  }

  async #pause(lane: Lane): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      lane.wake = resolve;
      timer = setTimeout(resolve, BUSY_RETRY_MS);
    });
    clearTimeout(timer);
    lane.wake = undefined;
  }

  #save(): void {
    const entries = [...this.#lanes].flatMap(([name, { due }]) =>
      due ? [[name, new Date(due)] as const] : [],
    );
    try {
      writeJson(this.#file, Object.fromEntries(entries));
    } catch (error) {
      this.#log.warn({ code: codeOf(error) }, `a restart may miss or repeat a tick: ${messageOf(error)}`);
    }
  }
}
