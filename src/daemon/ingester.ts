// The daemon's side of its ingestion process, which serves one configuration and is replaced if it dies.
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import type { IngestOptions } from "../workspace/api.js";
import type { Manifest } from "../workspace/manifest.js";
import { type Child, rethrowForUsers, startChild } from "./child.js";

/** What the daemon calls in the ingestion process. */
export interface IngesterCalls {
  /** Must succeed before the first run. */
  open(config: Config): Promise<void>;
  run(source: string, asked: Pick<IngestOptions, "retry_failed" | "keys">): Promise<Manifest>;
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
  signal: AbortSignal;
  onProgress: (manifest: Manifest) => void;
}

const CLOSE_TIMEOUT_MS = 10_000;

export class Ingester {
  /** The last attempt to start the process failed. */
  broken = false;
  readonly #progressListeners = new Map<string, RunOptions["onProgress"]>();
  #child?: Promise<Child<IngesterCalls>>;

  constructor(
    private readonly config: Config,
    private readonly log: Logger,
  ) {}

  /**
   * Starts the process unless it is running. Rejects if the pipelines are not valid. The process checks them, so
   * that the daemon never loads a plug-in itself.
   */
  async start(): Promise<Child<IngesterCalls>> {
    try {
      const child = await (this.#child ??= this.#fork());
      this.broken = false;
      return child;
    } catch (error) {
      this.broken = true;
      throw error;
    }
  }

  /** Makes one run. The caller must not start another run of this source until it settles. */
  async run(source: string, { retry, keys, signal, onProgress }: RunOptions): Promise<Manifest> {
    const { calls } = await this.start();
    const abort = () => void calls.abort.asEvent(source);
    this.#progressListeners.set(source, onProgress);
    try {
      const finished = calls.run(source, { retry_failed: retry, keys });
      if (signal.aborted) abort();
      else signal.addEventListener("abort", abort);
      return await finished.catch(rethrowForUsers);
    } finally {
      signal.removeEventListener("abort", abort);
      this.#progressListeners.delete(source);
    }
  }

  async awaitChanges(source: string): Promise<string | undefined> {
    return (await this.start()).calls.awaitChanges(source);
  }

  /** To be called once no run is under way. */
  async close(): Promise<void> {
    const child = await this.#child?.catch(() => undefined);
    if (child) await stop(child);
  }

  async #fork(): Promise<Child<IngesterCalls>> {
    const child = startChild<IngesterCalls>("ingester", this.log, {
      warn: (message) => this.log.warn(message),
      progress: (manifest) => this.#progressListeners.get(manifest.source)?.(manifest),
    } satisfies IngesterEvents);
    void child.ended.then(() => (this.#child = undefined));
    try {
      await child.calls.open(this.config);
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
