// The daemon's side of a reading process, which is started when it is needed, ended when it has been idle, and
// makes one report at a time.
import pLimit from "p-limit";
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import { QuadmillError } from "../errors.js";
import type { Reports } from "../server/service.js";
import type { QueryAnswer, QueryRequest } from "../store/store.js";
import { type Child, rethrowForUsers, startChild } from "./child.js";
import { Idleness } from "./idleness.js";

/** What the daemon calls in a reading process. */
export interface ReaderCalls {
  read(request: { config: Config; report: keyof Reports; argument: unknown }): unknown;
}

/** What a reading process calls in the daemon, whose store has the graph loaded. */
export interface DaemonCalls {
  query(request: QueryRequest): Promise<QueryAnswer>;
}

const MAX_WAITING = 256;
const TIMEOUT_MS = 120_000;

export class Reader {
  readonly #inTurn = pLimit(1);
  readonly #idleness: Idleness;
  #closed = false;
  #child?: Child<ReaderCalls>;

  constructor(
    private readonly config: Config,
    private readonly log: Logger,
    private readonly daemon: DaemonCalls,
    idleMs: number,
  ) {
    this.#idleness = new Idleness(idleMs, () => {
      this.#child?.kill();
      this.#child = undefined;
    });
  }

  /** Rejects as soon as `signal` aborts. A request that is still waiting by then is never sent. */
  async read(report: keyof Reports, argument: unknown, signal?: AbortSignal): Promise<unknown> {
    if (this.#inTurn.pendingCount >= MAX_WAITING)
      throw new QuadmillError("busy", `${MAX_WAITING} requests are already waiting. Try again shortly.`);
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason as Error));
      this.#inTurn(() => {
        signal?.throwIfAborted();
        return this.#idleness.during(() => this.#send(report, argument));
      }).then(resolve, reject);
    });
  }

  /** Kills the process: it only reads, so it has nothing to finish. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#child?.kill();
    await this.#child?.ended;
  }

  async #send(report: keyof Reports, argument: unknown): Promise<unknown> {
    if (this.#closed) throw new QuadmillError("process_died", "the reading process was closed");
    const { calls, kill, ended } = (this.#child ??= this.#start());
    let timedOut = false;
    const timer = setTimeout(() => {
      timedOut = true;
      kill();
    }, TIMEOUT_MS);
    const answer = calls.read({ config: this.config, report, argument });
    await Promise.allSettled([answer]);
    clearTimeout(timer);
    if (!timedOut) return answer.catch(rethrowForUsers);
    await ended;
    throw new QuadmillError("request_timeout", `The request was stopped after ${TIMEOUT_MS / 1000} s.`);
  }

  #start(): Child<ReaderCalls> {
    const child = startChild<ReaderCalls>("reader", this.log, this.daemon);
    void child.ended.then(() => this.#child === child && (this.#child = undefined));
    return child;
  }
}
