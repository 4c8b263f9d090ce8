import { Refusal } from "../../errors.js";
import { busy, closed, type QueryLimits, resultTooLarge, streamTooLarge, timedOut } from "../query-limits.js";
import { type Dataset, type PreparedQuery, rejectedQuery } from "../query-text.js";
import type { AnswerStream } from "../store.js";
import { answerText } from "./answer-text.js";
import type { Endpoint, QueryOptions, Reply } from "./endpoint.js";
import { mayCallService } from "./service-clause.js";

/** An answer up to this size is checked whole before any of it is passed on. */
const HOLD_BYTES = 2 ** 20;

export function refuseService({ text }: PreparedQuery, advice = ""): void {
  if (!mayCallService(text)) return;
  throw new Refusal(
    "service_refused",
    `SERVICE is refused, as it makes the store's server call other hosts.${advice}`,
  );
}

/** The users' queries that one process has on a server. */
export class RunningQueries {
  readonly #all = new Set<RunningQuery>();
  #closed = false;

  /** `late` makes the error for a query that is over its time. */
  constructor(
    private readonly limits: QueryLimits,
    private readonly late = timedOut,
  ) {}

  /** Takes a place, which the query keeps until it ends. */
  admit(caller?: AbortSignal): RunningQuery {
    caller?.throwIfAborted();
    if (this.#closed) throw closed();
    if (this.#all.size >= this.limits.maxQueue) throw busy(this.limits);
    const running = new RunningQuery(this.limits, this.late);
    const abandon = () => running.end(caller?.reason);
    this.#all.add(running);
    caller?.addEventListener("abort", abandon);
    running.signal.addEventListener("abort", () => {
      this.#all.delete(running);
      caller?.removeEventListener("abort", abandon);
    });
    return running;
  }

  close(): void {
    this.#closed = true;
    for (const running of this.#all) running.end(closed());
  }
}

export interface Asking extends Pick<QueryOptions, "rejectedAs500"> {
  dataset?: Dataset;
  /** Unset: the answer is built whole. */
  maxStreamBytes?: number;
  /** Changes each piece of the answer. */
  mend?: (text: string) => string;
}

/** A user's query on a server, with its time limit. A slow reader uses up none of that time. */
export class RunningQuery {
  /** The server's answer was read to its end. */
  complete = false;
  readonly #controller = new AbortController();
  /** Aborted once the query has ended, however it did. */
  readonly signal: AbortSignal = this.#controller.signal;
  #spentMs = 0;

  constructor(
    private readonly limits: QueryLimits,
    private readonly late: typeof timedOut,
  ) {}

  /** If it rejects, ask again or call `end`. Otherwise the query ends with its answer. */
  async ask(endpoint: Endpoint, query: PreparedQuery, asking: Asking): Promise<AnswerStream> {
    const { dataset, maxStreamBytes, rejectedAs500, mend = (text) => text } = asking;
    const form = new URLSearchParams({ query: query.text });
    for (const graph of new Set(dataset?.defaultGraphs)) form.append("default-graph-uri", graph);
    for (const graph of new Set(dataset?.namedGraphs)) form.append("named-graph-uri", graph);
    const rejected = (complaint: string, was500?: boolean) => rejectedQuery(complaint, query, was500);
    const reply = await this.#timed(
      endpoint.query(form, { accept: query.mediaType, signal: this.signal, rejected, rejectedAs500 }),
    );
    const mediaType = reply.mediaType.replace(/\s*;.*/, "");
    if (mediaType === "text/html") throw endpoint.notResults();

    const body = this.#read(reply.body, maxStreamBytes);
    const pieces = answerText(
      endpoint,
      { mediaType, body },
      maxStreamBytes === undefined ? Infinity : HOLD_BYTES,
    );
    const answer = {
      form: query.form,
      mediaType,
      first: mend((await this.#timed(pieces.next())).value as string),
    };
    if (this.complete) {
      this.end();
      return answer;
    }
    const rest = this.#untilEnd(pieces, mend);
    // A generator that has not started would skip its `finally` on `return`.
    await rest.next();
    return { ...answer, rest };
  }

  /** Closes the request, and frees its place. */
  end(reason?: unknown): void {
    this.#controller.abort(reason);
  }

  async *#untilEnd(
    pieces: AsyncIterator<string, void>,
    mend: (text: string) => string,
  ): AsyncGenerator<string> {
    try {
      yield "";
      for (;;) {
        const next = await this.#timed(pieces.next());
        if (next.done) return;
        yield mend(next.value);
        // A server that is never waited for gives the timer no turn.
        if (!this.complete && this.#spentMs > this.limits.timeoutMs) throw this.late(this.limits);
      }
    } finally {
      this.end();
    }
  }

  async #timed<T>(work: Promise<T>): Promise<T> {
    const start = performance.now();
    const leftMs = this.limits.timeoutMs - this.#spentMs;
    const timer = setTimeout(() => this.end(this.late(this.limits)), Math.max(leftMs, 0));
    try {
      return await work;
    } finally {
      clearTimeout(timer);
      this.#spentMs += performance.now() - start;
    }
  }

  async *#read(body: Reply["body"], maxStreamBytes?: number): AsyncIterable<Uint8Array> {
    const { limits } = this;
    let bytes = 0;
    for await (const piece of body) {
      if ((bytes += piece.length) > (maxStreamBytes ?? limits.maxResultBytes))
        throw maxStreamBytes === undefined ? resultTooLarge(limits) : streamTooLarge(maxStreamBytes);
      yield piece;
    }
    this.complete = true;
  }
}
