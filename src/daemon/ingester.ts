// The daemon's end of its ingestion process, which serves one configuration and is replaced if it dies.
import type { ChildProcess } from "node:child_process";
import type { Logger } from "pino";
import type { Config } from "../config/schema.js";
import { QuadmillError } from "../errors.js";
import type { Manifest } from "../workspace/manifest.js";
import { startChild } from "./child.js";
import { unpackError, type Order, type Report } from "./messages.js";

interface Waiter {
  resolve: (manifest: Manifest) => void;
  reject: (error: Error) => void;
  onProgress: (manifest: Manifest) => void;
}

interface RunOptions extends Pick<Waiter, "onProgress"> {
  /** Tries the failed files again. */
  retry: boolean;
  signal: AbortSignal;
}

interface Started {
  child: ChildProcess;
  exited: Promise<void>;
}

const CLOSE_TIMEOUT_MS = 10_000;

// With a callback, a send to a dead process is no error: its exit is dealt with.
const send = (child: ChildProcess, order: Order) => void child.send(order, () => undefined);

export class Ingester {
  /** The last attempt to start the process failed. */
  broken = false;
  readonly #config: Config;
  readonly #log: Logger;
  readonly #waiters = new Map<string, Waiter>();
  #started?: Promise<Started>;

  constructor(config: Config, log: Logger) {
    this.#config = config;
    this.#log = log;
  }

  /** Rejects if the pipelines are not valid. They are checked there, so no plug-in is ever loaded here. */
  async start(): Promise<void> {
    await this.#process();
  }

  /** One run. The caller makes no other of this source until it settles. */
  async run(source: string, { retry, signal, onProgress }: RunOptions): Promise<Manifest> {
    const { child } = await this.#process();
    const abort = () => send(child, { type: "abort", source });
    try {
      return await new Promise<Manifest>((resolve, reject) => {
        this.#waiters.set(source, { resolve, reject, onProgress });
        send(child, { type: "run", source, retry });
        if (signal.aborted) abort();
        else signal.addEventListener("abort", abort);
      });
    } finally {
      signal.removeEventListener("abort", abort);
      this.#waiters.delete(source);
    }
  }

  /** To be called once no run is under way. */
  async close(): Promise<void> {
    const started = await this.#started?.catch(() => undefined);
    if (!started) return;
    send(started.child, { type: "close" });
    const timer = setTimeout(() => started.child.kill("SIGKILL"), CLOSE_TIMEOUT_MS);
    await started.exited;
    clearTimeout(timer);
  }

  async #process(): Promise<Started> {
    try {
      const started = await (this.#started ??= this.#fork());
      this.broken = false;
      return started;
    } catch (error) {
      this.broken = true;
      throw error;
    }
  }

  #fork(): Promise<Started> {
    const { child, ended } = startChild("ingester", this.#log);
    return new Promise((resolve, reject) => {
      let refusal: Error | undefined;
      const exited = ended.then((how) => {
        this.#started = undefined;
        const message = `the ingestion process ended (${how}); the next run starts another, and resumes`;
        const error = new QuadmillError("process_died", message);
        reject(refusal ?? error);
        for (const waiter of this.#waiters.values()) waiter.reject(error);
      });

      child.on("message", (report: Report) => {
        if (report.type === "opened") resolve({ child, exited });
        else if (report.type === "warning") this.#log.warn(report.message);
        else if (report.type === "progress")
          this.#waiters.get(report.manifest.source)?.onProgress(report.manifest);
        else if (report.type === "finished") this.#waiters.get(report.source)?.resolve(report.manifest);
        else if (report.source !== undefined)
          this.#waiters.get(report.source)?.reject(unpackError(report.error));
        else {
          refusal = unpackError(report.error);
          send(child, { type: "close" });
        }
      });
      send(child, { type: "open", config: this.#config });
    });
  }
}
