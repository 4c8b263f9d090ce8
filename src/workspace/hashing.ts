// SHA-256 of large objects on other threads, so that several use several cores.
import { availableParallelism } from "node:os";
import { Worker } from "node:worker_threads";
import { messageOf, QuadmillError } from "../errors.js";
import { packageFile } from "../package-file.js";
import type { Batch } from "./hash-thread.js";

/** The thread that downloads cannot keep more of them busy. */
const MAX_THREADS = Math.min(availableParallelism(), 4);
const BATCH_BYTES = 1 << 20;
const IDLE_MS = 2000;

const threads = new Set<HashThread>();
let lastId = 0;

class HashThread {
  /** How many hashes are under way in it. */
  users = 0;
  // It must not inherit the host program's flags, such as `--input-type`.
  readonly #worker = new Worker(packageFile("dist/workspace/hash-thread.js"), { execArgv: [] });
  readonly #waiting: { resolve(answer: string): void; reject(error: Error): void }[] = [];
  #failure?: Error;
  #idle?: NodeJS.Timeout;

  constructor() {
    this.#worker.on("message", (answer: string) => this.#waiting.shift()?.resolve(answer));
    this.#worker.on("error", (cause) => this.#fail(cause));
    this.#worker.on("exit", (code) => this.#fail(new Error(`it exited with code ${code}`)));
    threads.add(this);
  }

  enter(): void {
    this.users++;
    clearTimeout(this.#idle);
    this.#worker.ref();
  }

  leave(): void {
    if (--this.users > 0) return;
    this.#worker.unref();
    this.#idle = setTimeout(() => {
      threads.delete(this);
      void this.#worker.terminate();
    }, IDLE_MS).unref();
  }

  send(batch: Batch): Promise<string> {
    return new Promise((resolve, reject) => {
      if (this.#failure) return reject(this.#failure);
      this.#worker.postMessage(batch, batch.chunks);
      this.#waiting.push({ resolve, reject });
    });
  }

  #fail(cause: unknown): void {
    threads.delete(this);
    const message = `The thread that hashes large objects failed: ${messageOf(cause)}. The next run tries again.`;
    this.#failure ??= new QuadmillError("hash_failed", message, { cause });
    for (const waiting of this.#waiting.splice(0)) waiting.reject(this.#failure);
  }
}

function leastBusy(): HashThread {
  const [least] = [...threads].sort((a, b) => a.users - b.users);
  return least && (least.users === 0 || threads.size >= MAX_THREADS) ? least : new HashThread();
}

/** One object's hash. Call `digest` once, however the reading ends. */
export class ThreadedHash {
  readonly #thread = leastBusy();
  readonly #id = ++lastId;
  #chunks: ArrayBuffer[] = [];
  #bytes = 0;
  #sent?: Promise<unknown>;

  constructor() {
    this.#thread.enter();
  }

  /** A chunk that is `spare` is moved to the thread, and may be empty afterwards. Any other is copied. */
  async update(chunk: Buffer, spare: boolean): Promise<void> {
    const isWhole = chunk.length === chunk.buffer.byteLength;
    this.#chunks.push((spare && isWhole ? chunk : new Uint8Array(chunk)).buffer as ArrayBuffer);
    if ((this.#bytes += chunk.length) < BATCH_BYTES) return;
    // One batch is hashed while the next is gathered.
    const earlier = this.#sent;
    this.#sent = this.#send(false);
    // Its thread's failure is thrown by the next call.
    this.#sent.catch(() => {});
    await earlier;
  }

  digest(): Promise<string> {
    return this.#send(true).finally(() => this.#thread.leave());
  }

  #send(last: boolean): Promise<string> {
    this.#bytes = 0;
    return this.#thread.send({ id: this.#id, chunks: this.#chunks.splice(0), last });
  }
}
