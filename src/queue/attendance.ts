import type { Identity } from "./protocol.js";

/** A worker that has not answered for this long counts as gone. */
const PRESENT_MS = 5000;
const FIRST_NOTICE_MS = 3000;
const NEXT_NOTICE_MS = 60_000;
const REFUSALS_SHOWN = 3;

/** Who answers a run's roll calls, and what to tell the user when no one can help. */
export class Attendance {
  readonly #workers = new Map<string, { atMs: number; refusal?: string }>();
  #blocked?: { sinceMs: number; said?: string; saidAtMs: number };

  constructor(
    private readonly identity: Identity,
    private readonly say: (waitingFor: string) => void,
  ) {}

  /** What was last said, for as long as no one can help. */
  get waitingFor(): string | undefined {
    return this.#blocked?.said;
  }

  heard(worker: string, refusal: string | undefined): void {
    this.#workers.set(worker, { atMs: performance.now(), refusal });
  }

  /** Called on each tick at which a job is open. `trouble` is what is wrong with the queue itself. */
  check(trouble: string | undefined): void {
    const now = performance.now();
    for (const [name, { atMs }] of this.#workers) if (now - atMs > PRESENT_MS) this.#workers.delete(name);
    const reason = trouble ?? this.#lack();
    if (reason === undefined) return void (this.#blocked = undefined);
    const blocked = (this.#blocked ??= { sinceMs: now, saidAtMs: 0 });
    if (now - blocked.sinceMs < FIRST_NOTICE_MS) return;
    if (reason === blocked.said && now - blocked.saidAtMs < NEXT_NOTICE_MS) return;
    Object.assign(blocked, { said: reason, saidAtMs: now });
    this.say(reason);
  }

  #lack(): string | undefined {
    const workers = [...this.#workers];
    if (workers.some(([, { refusal }]) => refusal === undefined)) return undefined;
    const { pipeline, id } = this.identity;
    const wanted = `a worker with the pipeline "${pipeline}" (${id.slice(0, 17)}).`;
    const refusals = workers.map(([name, { refusal }]) => `The worker ${name} refuses: ${refusal}`);
    const advice = 'Start "quadmill worker" with this configuration.';
    return [wanted, advice, ...refusals.sort().slice(0, REFUSALS_SHOWN)].join(" ");
  }
}
