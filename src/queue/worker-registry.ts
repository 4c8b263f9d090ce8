import type { Identity } from "./protocol.js";
import { timing } from "./timing.js";

const REFUSALS_SHOWN = 3;

/**
 * The workers that answer a run's roll calls. Tells the user when none of them can do the run's jobs.
 *
 * BullMQ's `getWorkers` would not do: a worker that refuses a pipeline is not on that pipeline's queues.
 */
export class WorkerRegistry {
  readonly #workers = new Map<string, { atMs: number; refusal?: string }>();
  #blocked?: { sinceMs: number; notice?: string; noticeAtMs: number };

  constructor(
    private readonly identity: Identity,
    private readonly notify: (waitingFor: string) => void,
  ) {}

  /** The last notice, for as long as the run is still waiting. */
  get waitingFor(): string | undefined {
    return this.#blocked?.notice;
  }

  record(worker: string, refusal: string | undefined): void {
    this.#workers.set(worker, { atMs: performance.now(), refusal });
  }

  /**
   * Called on each tick while a job is open. `trouble` says what is wrong with the queue itself, if anything.
   */
  check(trouble: string | undefined): void {
    const now = performance.now();
    for (const [name, { atMs }] of this.#workers)
      if (now - atMs > timing.presentMs) this.#workers.delete(name);
    const reason = trouble ?? this.#missingWorker();
    if (reason === undefined) return void (this.#blocked = undefined);
    const blocked = (this.#blocked ??= { sinceMs: now, noticeAtMs: 0 });
    if (now - blocked.sinceMs < timing.firstNoticeMs) return;
    if (reason === blocked.notice && now - blocked.noticeAtMs < timing.nextNoticeMs) return;
    Object.assign(blocked, { notice: reason, noticeAtMs: now });
    this.notify(reason);
  }

  #missingWorker(): string | undefined {
    const workers = [...this.#workers];
    if (workers.some(([, { refusal }]) => refusal === undefined)) return undefined;
    const { pipeline, id } = this.identity;
    const wanted = `a worker with the pipeline "${pipeline}" (${id.slice(0, 17)}).`;
    const refusals = workers.map(([name, { refusal }]) => `The worker ${name} refuses: ${refusal}`);
    const advice = 'Start "quadmill worker" with this configuration.';
    return [wanted, advice, ...refusals.sort().slice(0, REFUSALS_SHOWN)].join(" ");
  }
}
