import { busy, closed, timedOut } from "../query-limits.js";
import type { PreparedQuery } from "../query-text.js";
import { type Engine, type EngineCalls, type EngineSetup, type LoadProgress, startEngine } from "./engine.js";

/** A query whose caller has left may run this much longer, since stopping it costs a reload of the whole graph. */
const GRACE_MS = 1000;

const PROGRESS_EVERY_MS = 1000;

/** For a process that asks one query and ends. Only what the query can touch is loaded, and nothing is kept. */
export interface OneShot {
  /** Called once a second while the load lasts. */
  onLoading?: (progress: LoadProgress & { seconds: number }) => void;
}

interface QueuedQuery {
  query: PreparedQuery;
  signal?: AbortSignal;
  resolve: (body: string) => void;
  reject: (error: unknown) => void;
}

/** Runs queries one at a time in a worker, and replaces the worker when a query times out or breaks it. */
export class QueryRunner {
  /** In order of arrival, the running one included. */
  readonly #queue = new Set<QueuedQuery>();
  #running?: QueuedQuery;
  #engine?: Engine;
  #stopping: Promise<unknown> = Promise.resolve();
  #progress: LoadProgress = { stage: "read", quads: 0 };
  #warned = false;
  #closed = false;

  constructor(
    private readonly setup: EngineSetup,
    private readonly warn?: (message: string) => void,
    private readonly oneShot?: OneShot,
  ) {}

  async run(query: PreparedQuery, signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    if (this.#closed) throw closed();
    if (this.#queue.size >= this.setup.limits.maxQueue) throw busy(this.setup.limits);
    let abandon = () => {};
    return new Promise<string>((resolve, reject) => {
      const queued: QueuedQuery = { query, signal, resolve, reject };
      abandon = () => {
        queued.reject(signal?.reason);
        if (queued !== this.#running) this.#queue.delete(queued);
      };
      signal?.addEventListener("abort", abandon);
      this.#queue.add(queued);
      if (!this.#running) void this.#drain();
    }).finally(() => signal?.removeEventListener("abort", abandon));
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const { reject } of this.#queue) reject(closed());
    this.#queue.clear();
    this.#stopEngine();
    await this.#stopping;
  }

  async #drain(): Promise<void> {
    for (const queued of this.#queue) {
      this.#running = queued;
      await this.#answer(queued)
        .finally(() => this.#queue.delete(queued))
        .then(queued.resolve, queued.reject);
    }
    this.#running = undefined;
    // An idle worker must not keep the process alive.
    this.#engine?.worker.unref();
  }

  async #answer({ query, signal }: QueuedQuery): Promise<string> {
    const { calls } = await this.#currentEngine(query);
    // The query's time starts here, after the load.
    const { limits } = this.setup;
    const timers: NodeJS.Timeout[] = [];
    const stopAfter = (ms: number) => timers.push(setTimeout(() => this.#stopEngine(timedOut(limits)), ms));
    const startGrace = () => stopAfter(GRACE_MS);
    stopAfter(limits.timeoutMs);
    if (signal?.aborted) startGrace();
    signal?.addEventListener("abort", startGrace);
    try {
      return await calls.query(query);
    } catch (error) {
      if (!(await calls.isUsable().catch(() => false))) this.#stopEngine();
      throw error;
    } finally {
      signal?.removeEventListener("abort", startGrace);
      timers.forEach(clearTimeout);
    }
  }

  /** An engine that has caught up with the ledger. */
  async #currentEngine(query: PreparedQuery): Promise<Engine> {
    while (!this.#closed) {
      const engine = (this.#engine ??= this.#startEngine());
      engine.worker.ref();
      const { stale, warning } = await this.#catchUp(engine, query).catch((error: unknown) => {
        // Part of a change may have been applied.
        this.#stopEngine();
        throw error;
      });
      if (stale) {
        this.#stopEngine();
        continue;
      }
      if (warning && !this.#warned) this.warn?.(warning);
      this.#warned = warning !== undefined;
      return engine;
    }
    throw closed();
  }

  #catchUp({ calls }: Engine, query: PreparedQuery): ReturnType<EngineCalls["catchUp"]> {
    if (!this.oneShot) return calls.catchUp();
    const { onLoading } = this.oneShot;
    const start = performance.now();
    const report = () => onLoading?.({ ...this.#progress, seconds: (performance.now() - start) / 1000 });
    const timer = setInterval(report, PROGRESS_EVERY_MS);
    return calls.catchUp(query).finally(() => clearInterval(timer));
  }

  #startEngine(): Engine {
    const engine = startEngine(this.setup, { progress: (progress) => void (this.#progress = progress) });
    // If it dies while idle, the next query starts another.
    engine.worker.once("exit", () => engine === this.#engine && (this.#engine = undefined));
    return engine;
  }

  #stopEngine(reason: Error = closed()): void {
    const stopped = this.#engine?.stop(reason);
    this.#stopping = this.#stopping.then(() => stopped);
    this.#engine = undefined;
  }
}
