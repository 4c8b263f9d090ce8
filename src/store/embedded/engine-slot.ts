import { closed } from "../query-limits.js";
import type { PreparedQuery } from "../query-text.js";
import { type Engine, type EngineCalls, type EngineSetup, type LoadProgress, startEngine } from "./engine.js";

const PROGRESS_EVERY_MS = 1000;

/** For a process that asks one query and ends. Only what the query can touch is loaded, and nothing is kept. */
export interface OneShot {
  /** Called once a second while the load lasts. */
  onLoading?: (progress: LoadProgress & { seconds: number }) => void;
}

/** The place of one engine, which is started when it is needed and replaced when it is spoilt. Make one call at a time. */
export class EngineSlot {
  #engine?: Engine;
  #loaded?: Engine;
  #stopping: Promise<unknown> = Promise.resolve();
  #progress: LoadProgress = { stage: "read", quads: 0 };
  #warned = false;

  constructor(
    private readonly setup: EngineSetup,
    private readonly warn?: (message: string) => void,
    private readonly oneShot?: OneShot,
  ) {}

  /** Whether it has the whole graph, as of some commit. */
  get loaded(): boolean {
    return !this.oneShot && this.#engine !== undefined && this.#engine === this.#loaded;
  }

  /** Catches up with the ledger. A one-shot slot loads what `query` can touch. */
  async catchUp(query?: PreparedQuery): Promise<void> {
    for (;;) {
      const engine = (this.#engine ??= this.#start());
      const { stale, warning } = await this.#load(engine, query).catch((error: unknown) => {
        // Part of a change may have been applied.
        void this.stop();
        throw error;
      });
      if (engine !== this.#engine) throw closed();
      if (stale) {
        void this.stop();
        continue;
      }
      if (warning && !this.#warned) this.warn?.(warning);
      this.#warned = warning !== undefined;
      this.#loaded = engine;
      return;
    }
  }

  /** Call it straight after `catchUp`. */
  async query(query: PreparedQuery): Promise<string> {
    if (!this.#engine) throw closed();
    const { calls } = this.#engine;
    try {
      return await calls.query(query);
    } catch (error) {
      if (!(await calls.isUsable().catch(() => false))) void this.stop();
      throw error;
    }
  }

  /** A call that is under way rejects with `reason`. Resolves once the engine's memory is free. */
  stop(reason: Error = closed()): Promise<unknown> {
    const stopped = this.#engine?.stop(reason);
    this.#engine = undefined;
    return (this.#stopping = this.#stopping.then(() => stopped));
  }

  #load({ calls }: Engine, query?: PreparedQuery): ReturnType<EngineCalls["catchUp"]> {
    if (!this.oneShot) return calls.catchUp();
    const { onLoading } = this.oneShot;
    const start = performance.now();
    const report = () => onLoading?.({ ...this.#progress, seconds: (performance.now() - start) / 1000 });
    const timer = setInterval(report, PROGRESS_EVERY_MS);
    return calls.catchUp(query).finally(() => clearInterval(timer));
  }

  #start(): Engine {
    const engine = startEngine(this.setup, { progress: (progress) => void (this.#progress = progress) });
    // Only a query that waits may keep the process alive, and its timer does.
    engine.worker.unref();
    // If it dies while idle, the next query starts another.
    engine.worker.once("exit", () => engine === this.#engine && (this.#engine = undefined));
    return engine;
  }
}
