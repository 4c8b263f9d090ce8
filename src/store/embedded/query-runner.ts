import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
import { messageOf, QuadmillError, Refusal } from "../../errors.js";
import { busy, closed, timedOut } from "../query-limits.js";
import type { PreparedQuery } from "../query-text.js";
import type { Reply, WorkerSetup } from "./messages.js";

/** A new worker has to load the whole graph, so a query whose caller has left may run this long to its end. */
const GRACE_MS = 1000;

interface Job {
  query: PreparedQuery;
  resolve(body: string): void;
  reject(error: unknown): void;
  started?: boolean;
  abandoned?: boolean;
}

/** Gives queries to a worker in turn, and replaces the worker when one of them has cost it. */
export class QueryRunner {
  readonly #setup: WorkerSetup;
  readonly #warn?: (message: string) => void;
  readonly #waiting = new Set<Job>();
  #running?: Job;
  #worker?: Worker;
  #timers: NodeJS.Timeout[] = [];
  #ending: Promise<unknown> = Promise.resolve();
  #warned = false;
  #closed = false;

  constructor(setup: WorkerSetup, warn?: (message: string) => void) {
    this.#setup = setup;
    this.#warn = warn;
  }

  async run(query: PreparedQuery, signal?: AbortSignal): Promise<string> {
    signal?.throwIfAborted();
    if (this.#closed) throw closed();
    const { limits } = this.#setup;
    if (this.#waiting.size + (this.#running ? 1 : 0) >= limits.maxQueue) throw busy(limits);
    let abandon = () => {};
    try {
      return await new Promise<string>((resolve, reject) => {
        const job: Job = { query, resolve, reject };
        abandon = () => {
          job.abandoned = true;
          job.reject(signal?.reason);
          this.#waiting.delete(job);
          if (job === this.#running && job.started) this.#stopAfter(GRACE_MS);
        };
        signal?.addEventListener("abort", abandon);
        this.#waiting.add(job);
        this.#next();
      });
    } finally {
      signal?.removeEventListener("abort", abandon);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    for (const job of this.#waiting) job.reject(closed());
    this.#waiting.clear();
    this.#lose(closed());
    await this.#ending;
  }

  #next(): void {
    if (this.#running) return;
    const [job] = this.#waiting;
    // An idle worker must not keep the process alive.
    if (!job) return this.#worker?.unref();
    this.#waiting.delete(job);
    this.#running = job;
    this.#post(job);
  }

  #post(job: Job): void {
    try {
      this.#worker ??= this.#spawn();
      this.#worker.ref();
      this.#worker.postMessage(job.query);
    } catch (error) {
      this.#lose(workerFailed(error));
    }
  }

  #spawn(): Worker {
    const entry = createRequire(import.meta.url).resolve("#dist/store/embedded/worker.js");
    // The host program's flags are not ours: `--input-type`, for one, would stop the worker from starting.
    const worker = new Worker(entry, { workerData: this.#setup, execArgv: [] });
    const isCurrent = () => worker === this.#worker;
    worker.on("message", (reply: Reply) => isCurrent() && this.#receive(reply));
    worker.on("error", (error) => isCurrent() && this.#lose(workerFailed(error)));
    worker.on("exit", (code) => isCurrent() && this.#lose(workerFailed(`it exited with code ${code}`)));
    return worker;
  }

  #receive(reply: Reply): void {
    const job = this.#running;
    if (!job) return;
    switch (reply.kind) {
      case "started":
        job.started = true;
        this.#stopAfter(job.abandoned ? GRACE_MS : this.#setup.limits.timeoutMs);
        if (reply.warning && !this.#warned) this.#warn?.(reply.warning);
        this.#warned = reply.warning !== undefined;
        return;
      case "stale":
        this.#discardWorker();
        return this.#post(job);
      case "answered":
        job.resolve(reply.body);
        return this.#finish();
      case "failed": {
        const { code, message, permanent } = reply;
        if (reply.spent) this.#discardWorker();
        job.reject(
          reply.refusal ? new Refusal(code, message) : new QuadmillError(code, message, { permanent }),
        );
        return this.#finish();
      }
    }
  }

  #stopAfter(delayMs: number): void {
    this.#timers.push(setTimeout(() => this.#lose(timedOut(this.#setup.limits)), delayMs));
  }

  /** Ends the worker, and with it the running query. */
  #lose(error: Error): void {
    this.#discardWorker();
    this.#running?.reject(error);
    this.#finish();
  }

  #finish(): void {
    this.#timers.splice(0).forEach(clearTimeout);
    this.#running = undefined;
    this.#next();
  }

  #discardWorker(): void {
    const ended = this.#worker?.terminate();
    this.#ending = this.#ending.then(() => ended);
    this.#worker = undefined;
  }
}

const workerFailed = (cause: unknown) =>
  new QuadmillError("store_failed", `The embedded store's worker failed: ${messageOf(cause)}`, { cause });
