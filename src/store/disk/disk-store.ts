import { once } from "node:events";
import { setTimeout } from "node:timers/promises";
import { codeOf, messageOf, QuadmillError } from "../../errors.js";
import type { GraphView, Position } from "../../ledger/graph/graph-view.js";
import { isLocked } from "../../ledger/lock.js";
import { EmbeddedStore } from "../embedded/embedded-store.js";
import { feed, feedLocked, followerLock, goalOf, withFollowerLock } from "../feed.js";
import { closed, type QueryLimits } from "../query-limits.js";
import { BASE_IRI, type PreparedQuery, prepareQuery } from "../query-text.js";
import { Comparison, type Difference } from "../remote/comparison.js";
import { ConnectionLost } from "../remote/endpoint.js";
import { type StoreStatus, statusOf } from "../remote/health.js";
import { refuseService, RunningQueries, type RunningQuery } from "../remote/running-query.js";
import type { AnswerStream, QueryAnswer, QueryRequest, Store } from "../store.js";
import { withView } from "../with-view.js";
import { keepingReturns } from "../xml-results.js";
import { DiskFollower } from "./disk-follower.js";
import { type DiskCheckpoint, readCheckpoint } from "./folder.js";
import { checkProgram } from "./program.js";
import { DAMAGED, discard, DiskServer, serverLost } from "./server.js";

/** A query is asked again if the server ends under it, as it does when its owner ends. */
const ATTEMPTS = 5;
/** Only a longer query can overflow the server's stack. Asking it again would end the server again. */
const HARMLESS_CHARS = 50_000;
const BASE = `BASE <${BASE_IRI}> `;

export interface DiskOptions {
  dataDir: string;
  limits: QueryLimits;
  command?: string;
  warn?: (message: string) => void;
}

/** A native Oxigraph under the data folder. A run feeds it, and so does a query that finds it behind the ledger. */
export class DiskStore implements Store {
  readonly follower: DiskFollower;
  readonly #dataDir: string;
  readonly #limits: QueryLimits;
  readonly #command: string;
  readonly #server: DiskServer;
  readonly #queries: RunningQueries;
  /** Exports from the ledger, and answers while that is empty, so that a query creates no data folder. */
  readonly #embedded: EmbeddedStore;
  readonly #closing = new AbortController();
  #feeding?: Promise<void>;

  constructor({ dataDir, limits, command = "oxigraph", warn }: DiskOptions) {
    this.#dataDir = dataDir;
    this.#limits = limits;
    this.#command = command;
    this.#server = new DiskServer(command, warn);
    this.#queries = new RunningQueries(limits);
    this.#embedded = new EmbeddedStore({ dataDir, limits });
    this.follower = new DiskFollower({ dataDir, command, server: this.#server, warn });
  }

  /** Throws a Refusal if the program is missing. */
  check(): Promise<void> {
    return checkProgram(this.#command);
  }

  /** Starts no server. */
  status(signal: AbortSignal): Promise<StoreStatus> {
    return this.check().then(
      () => statusOf(this.follower, withView(this.#dataDir, goalOf), signal),
      (error: QuadmillError) => ({
        state: "unreachable",
        error: { code: error.code, message: error.message },
      }),
    );
  }

  async query(request: QueryRequest): Promise<QueryAnswer> {
    const { form, mediaType, first } = await this.#ask(request);
    return { form, mediaType, body: first };
  }

  stream(request: QueryRequest): Promise<AnswerStream> {
    return this.#ask(request, this.#limits.maxStreamBytes ?? Infinity);
  }

  export(graph?: string, signal?: AbortSignal): AsyncIterable<string[]> {
    return this.#embedded.export(graph, signal);
  }

  /** Catches up, and compares the named graphs with the ledger. */
  async *differences(signal: AbortSignal): AsyncIterable<Difference> {
    if (this.#head().seq === 0) return;
    const comparison = new Comparison();
    try {
      await withFollowerLock(this.follower, this.#dataDir, signal, async (view) => {
        await feedLocked(this.follower, view, { signal });
        const connection = await this.#server.connect(readCheckpoint(this.#dataDir)!.folder, signal);
        await comparison.run(connection.endpoint, view, signal).finally(() => connection.release());
      });
      yield* comparison.differences();
    } finally {
      comparison.close();
    }
  }

  /** Makes the database again, which mends every difference. */
  refill(signal: AbortSignal): Promise<void> {
    return feed(this.follower, this.#dataDir, { signal, refill: true });
  }

  async close(): Promise<void> {
    this.#queries.close();
    this.#closing.abort(closed());
    await Promise.allSettled([this.#feeding, this.#embedded.close()]);
    await this.#server.close();
  }

  #head(): Position {
    return withView(this.#dataDir, (view) => view.head());
  }

  async #ask(request: QueryRequest, maxStreamBytes?: number): Promise<AnswerStream> {
    const prepared = prepareQuery(request);
    refuseService(
      prepared,
      " If the word is in a name, write that as a full IRI. If it is in a string, split that with CONCAT.",
    );
    const head = this.#head();
    if (head.seq === 0) {
      const { body, ...answer } = await this.#embedded.query(request);
      return { ...answer, first: body };
    }
    const query = { ...prepared, text: BASE + prepared.text, shift: prepared.shift + BASE.length };
    const running = this.#queries.admit(request.signal);
    try {
      for (let attempt = 1; ; attempt++) {
        try {
          return await this.#attempt(
            running,
            await this.#folderWith(head, running.signal),
            query,
            maxStreamBytes,
          );
        } catch (error) {
          if (!(error instanceof ConnectionLost)) throw error;
          if (attempt === ATTEMPTS || (attempt > 1 && query.text.length > HARMLESS_CHARS)) throw crashed();
          await setTimeout(50 * attempt);
        }
      }
    } catch (error) {
      running.end();
      throw error;
    }
  }

  async #attempt(
    running: RunningQuery,
    folder: string,
    query: PreparedQuery,
    maxStreamBytes?: number,
  ): Promise<AnswerStream> {
    const connection = await this.#server.connect(folder, running.signal);
    const release = () => {
      const timedOut = codeOf(running.signal.reason) === "query_timeout";
      connection.release(running.complete ? undefined : timedOut ? "runaway" : "unread");
    };
    try {
      const answer = await running.ask(connection.endpoint, query, {
        dataset: typeof query.dataset === "object" ? query.dataset : undefined,
        maxStreamBytes,
        rejectedAs500: (complaint) => !/^(?:corruption|io error)/i.test(complaint),
        mend: (text) => keepingReturns(text, query.mediaType),
      });
      if (running.signal.aborted) release();
      else running.signal.addEventListener("abort", release);
      return answer;
    } catch (error) {
      connection.release(running.signal.aborted ? "runaway" : undefined);
      throw codeOf(error) === "store_unavailable" && DAMAGED.test(messageOf(error)) ? discard(folder) : error;
    }
  }

  /** The folder of a database that has the ledger's commits up to `head`, once there is one. */
  async #folderWith(head: Position, signal: AbortSignal): Promise<string> {
    for (;;) {
      signal.throwIfAborted();
      const saved = readCheckpoint(this.#dataDir);
      if (saved && withView(this.#dataDir, (view) => hasReached(saved, head, view))) return saved.folder;
      // A run may hold the lock nearly all the time, so this waits for its progress, not for the lock.
      if (!this.#feeding && isLocked(this.#dataDir, followerLock(this.follower))) await setTimeout(20);
      else await Promise.race([this.#feed(), once(signal, "abort")]);
      // The data folder was removed meanwhile.
      if (this.#head().seq === 0) throw serverLost();
    }
  }

  /** It goes on when the query that began it has left, or a long fill might never end. */
  #feed(): Promise<void> {
    return (this.#feeding ??= feed(this.follower, this.#dataDir, { signal: this.#closing.signal }).finally(
      () => (this.#feeding = undefined),
    ));
  }
}

function hasReached({ ledgerId, at, towards }: DiskCheckpoint, head: Position, view: GraphView): boolean {
  // The ledger may have been replaced by a shorter one since `head` was read.
  const wanted = Math.min(head.seq, view.head().seq);
  return (
    ledgerId === view.ledgerId &&
    at.seq >= wanted &&
    [at, towards ?? at].every((each) => view.changesAfter(each))
  );
}

const crashed = () =>
  new QuadmillError(
    "query_crashed",
    "The store on disk ended each time that it ran the query, which may be nested too deeply, or need too much memory. Simplify it.",
  );
