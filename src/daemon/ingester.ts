// The daemon's side of its ingestion process, which serves one configuration. It is ended when it has been idle,
// and another is started when it is needed.
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import type { IngestOptions } from "../workspace/api.js";
import type { Manifest } from "../workspace/manifest.js";
import { type Child, rethrowForUsers, startChild } from "./child.js";
import { Idleness } from "./idleness.js";

/** What the daemon calls in the ingestion process. */
export interface IngesterCalls {
  /** Must succeed before the first run. */
  open(config: Config, options: { validate: boolean }): Promise<void>;
  run(
    source: string,
    asked: Pick<IngestOptions, "retry_failed" | "keys" | "confirmed_removals">,
  ): Promise<Manifest>;
  abort(source: string): void;
  /** It ends with the process, if not before. */
  awaitChanges(source: string): Promise<string | undefined>;
  /** Ends the process. */
  close(): Promise<void>;
}

/** What the ingestion process tells the daemon. */
export interface IngesterEvents {
  warn(message: string): void;
  progress(manifest: Manifest): void;
}

interface RunOptions {
  /** Tries the failed files again. */
  retry: boolean;
  keys?: string[];
  /** How many missing objects it may retract, although that is a mass removal. */
  removals?: number;
  signal: AbortSignal;
  onProgress: (manifest: Manifest) => void;
}

const CLOSE_TIMEOUT_MS = 10_000;

export class Ingester {
  /** The last attempt to start the process failed. */
  broken = false;
  readonly #progressListeners = new Map<string, RunOptions["onProgress"]>();
  readonly #idleness: Idleness;
  #child?: Promise<Child<IngesterCalls>>;
  /** The end of the process that was idle, until the next has started. */
  #rest?: Promise<void>;

  constructor(
    private readonly config: Config,
    private readonly log: Logger,
    idleMs: number,
  ) {
    this.#idleness = new Idleness(idleMs, () => {
      // It feeds the outputs between runs.
      if (config.outputs?.length || !this.#child) return;
      this.#rest = this.close();
      this.#child = undefined;
    });
  }

  /**
   * Starts the process unless it is running. Rejects if the pipelines are not valid. The process checks them, so
   * that the daemon never loads a plug-in itself.
   */
  async start(): Promise<void> {
    await this.#use(() => Promise.resolve());
  }

  /** Makes one run. The caller must not start another run of this source until it settles. */
  run(source: string, options: RunOptions): Promise<Manifest> {
    return this.#use((child) => this.#runIn(child, source, options));
  }

  awaitChanges(source: string): Promise<string | undefined> {
    return this.#use(({ calls }) => calls.awaitChanges(source));
  }

  /** To be called once no run is under way. */
  async close(): Promise<void> {
    const [rest, starting] = [this.#rest, this.#child];
    const child = await starting?.catch(() => undefined);
    await Promise.all([rest, child && stop(child)]);
  }

  #use<T>(work: (child: Child<IngesterCalls>) => Promise<T>): Promise<T> {
    return this.#idleness.during(async () => {
      const child = await (this.#child ??= this.#fork()).catch((error: unknown) => {
        this.broken = true;
        throw error;
      });
      this.broken = false;
      return work(child);
    });
  }

  async #runIn(
    { calls }: Child<IngesterCalls>,
    source: string,
    { retry, keys, removals, signal, onProgress }: RunOptions,
  ): Promise<Manifest> {
    const abort = () => void calls.abort.asEvent(source);
    this.#progressListeners.set(source, onProgress);
    try {
      const finished = calls.run(source, { retry_failed: retry, keys, confirmed_removals: removals });
      if (signal.aborted) abort();
      else signal.addEventListener("abort", abort);
      return await finished.catch(rethrowForUsers);
    } finally {
      signal.removeEventListener("abort", abort);
      this.#progressListeners.delete(source);
    }
  }

  async #fork(): Promise<Child<IngesterCalls>> {
    // After a rest, a plug-in that has since been broken must fail only the runs that use it.
    const validate = !this.#rest;
    await this.#rest;
    this.#rest = undefined;
    const child = startChild<IngesterCalls>("ingester", this.log, {
      warn: (message) => this.log.warn(message),
      progress: (manifest) => this.#progressListeners.get(manifest.source)?.(manifest),
    } satisfies IngesterEvents);
    void child.ended.then(() => this.#rest || (this.#child = undefined));
    try {
      await child.calls.open(this.config, { validate });
      return child;
    } catch (error) {
      await stop(child);
      rethrowForUsers(error);
    }
  }
}

async function stop({ calls, kill, ended }: Child<IngesterCalls>): Promise<void> {
  void calls.close.asEvent();
  const timer = setTimeout(kill, CLOSE_TIMEOUT_MS);
  await ended;
  clearTimeout(timer);
}
