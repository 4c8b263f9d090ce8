import { rmSync, statSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { writeJson } from "../../json-file.js";
import { tryLock } from "../../ledger/lock.js";
import { abandonedIn, addressIn, hasDatabase } from "./folder.js";
import type { Program } from "./program.js";

const CHECK_EVERY_MS = 200;
/** How long an owner that is closing waits for the requests of other processes. */
const LINGER_MS = 600_000;
/** To become idle, a server takes no new request for this long, and tries again after the pause. */
const DRAIN = { ms: 1000, pauseMs: 4000 };
/** With this many runaways, the server is restarted even though it is in use. */
const MAX_RUNAWAYS = 16;

/** A server that this process started. It is stopped, between requests if possible, on closing or to end runaways. */
export class Owned {
  readonly ended: Promise<void>;
  #stopped = false;
  #closing = false;
  #draining = false;
  /** When the present drain, or the pause after it, is over. */
  #turnAt = 0;

  constructor(
    private readonly folder: string,
    private readonly program: Program,
    private readonly port: number,
  ) {
    this.#admit(true);
    const timer = setInterval(() => this.#check(), CHECK_EVERY_MS).unref();
    this.ended = program.ended.then(() => {
      clearInterval(timer);
      this.#stopped = true;
      this.#admit(false);
    });
  }

  async close(warn?: (message: string) => void): Promise<void> {
    this.#closing = true;
    const start = performance.now();
    let told = false;
    for (this.#check(); !this.#stopped && performance.now() - start < LINGER_MS; this.#check()) {
      if (!told && performance.now() - start > DRAIN.ms + DRAIN.pauseMs) {
        told = true;
        warn?.(
          "Another command is reading from the store on disk. This one ends when that is done, or in 10 minutes.",
        );
      }
      await setTimeout(20);
    }
    this.program.hold(true);
    this.program.kill();
    await this.ended.catch(() => undefined);
  }

  #check(): void {
    if (this.#stopped) return;
    try {
      const runaways = statSync(abandonedIn(this.folder), { throwIfNoEntry: false })?.size;
      if ((runaways ?? 0) >= MAX_RUNAWAYS || !hasDatabase(this.folder)) return this.#stop();
      if (runaways === undefined && !this.#closing) return;
      const unlock = tryLock(this.folder, "requests");
      if (unlock) {
        this.#stop();
        unlock();
      } else if ((runaways || this.#closing) && performance.now() >= this.#turnAt) {
        this.#draining = !this.#draining;
        this.#turnAt = performance.now() + (this.#draining ? DRAIN.ms : DRAIN.pauseMs);
        this.#admit(!this.#draining);
      }
    } catch {
      // The folder cannot be used. The next request finds out why.
      this.program.kill();
    }
  }

  /** A request waits while there is no address. */
  #admit(open: boolean): void {
    if (open) writeJson(addressIn(this.folder), { port: this.port });
    else rmSync(addressIn(this.folder), { force: true });
  }

  #stop(): void {
    this.#stopped = true;
    this.program.kill();
    this.#admit(false);
  }
}
