import { randomUUID } from "node:crypto";
import { statfsSync } from "node:fs";
import { mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { QuadmillError } from "../errors.js";
import { isLocked, tryLock, waitForLock } from "../ledger/lock.js";

/** A path for one file, and its share of the disk. */
export interface Room {
  path: string;
  /** Says that the file is written and may stay for any time, so that nobody waits for its room. */
  detach(): void;
  free(): Promise<void>;
}

interface Waiter {
  bytes: number;
  resolve(room: Room | undefined): void;
}

/** Temporary files, in a folder of this process's own below the data folder. */
export class Spool {
  readonly folder: string;
  #release?: () => void;
  #reservedBytes = 0;
  readonly #waiting = new Set<Waiter>();

  constructor(private readonly dataDir: string) {
    this.folder = join(dataDir, "tmp", randomUUID());
  }

  /** Makes our folder, and clears away those whose process has died. */
  async open(signal: AbortSignal): Promise<void> {
    const parent = join(this.dataDir, "tmp");
    // So that no other process clears our folder after it is made and before it is locked.
    const release = await waitForLock(this.dataDir, "spool", signal);
    try {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      this.#release ??= tryLock(this.folder, "owner");
      for (const name of await readdir(parent)) {
        const folder = join(parent, name);
        if (folder !== this.folder && !isLocked(folder, "owner"))
          await rm(folder, { recursive: true, force: true });
      }
    } finally {
      release();
    }
  }

  /** Room at once, or undefined if others are waiting or it would take over half of the disk that is left. */
  reserve(bytes: number): Promise<Room | undefined> {
    return Promise.resolve(this.#waiting.size === 0 ? this.reserveMore(bytes) : undefined);
  }

  /** Room ahead of those who wait, for a file that must have it before it can give back what it holds. */
  reserveMore(bytes: number): Room | undefined {
    return this.#reservedBytes + bytes <= this.#freeBytes() / 2 ? this.#take(bytes) : undefined;
  }

  noRoom(bytes: number): QuadmillError {
    return new QuadmillError(
      "no_room",
      `Its steps need ${bytes} bytes in ${this.folder}, which is over half of the room left on that disk. Free some space.`,
    );
  }

  /**
   * Waits its turn for room. Undefined if the file would not fit even with the spool to itself. The caller must not
   * occupy anything that another file needs to finish, such as a process of the pool or a `Turn`.
   */
  async waitForRoom(bytes: number, signal: AbortSignal): Promise<Room | undefined> {
    signal.throwIfAborted();
    let leave!: () => void;
    try {
      return await new Promise<Room | undefined>((resolve, reject) => {
        const waiter = { bytes, resolve };
        leave = () => {
          this.#waiting.delete(waiter);
          reject(signal.reason as Error);
          this.#admit();
        };
        signal.addEventListener("abort", leave);
        this.#waiting.add(waiter);
        this.#admit();
      });
    } finally {
      signal.removeEventListener("abort", leave);
    }
  }

  /** First come, first served, so that small files cannot keep a large one waiting for ever. */
  #admit(): void {
    if (this.#waiting.size === 0) return;
    const freeBytes = this.#freeBytes();
    let blocked = false;
    for (const waiter of this.#waiting) {
      const fits = !blocked && this.#reservedBytes + waiter.bytes <= freeBytes / 2;
      const hopeless = waiter.bytes > (freeBytes + this.#reservedBytes) / 2;
      if (fits || hopeless) {
        this.#waiting.delete(waiter);
        waiter.resolve(fits ? this.#take(waiter.bytes) : undefined);
      } else blocked = true;
    }
  }

  #take(bytes: number): Room {
    this.#reservedBytes += bytes;
    const path = join(this.folder, randomUUID());
    let counted = bytes;
    const detach = () => {
      this.#reservedBytes -= counted;
      counted = 0;
      this.#admit();
    };
    return { path, detach, free: () => rm(path, { force: true }).finally(detach) };
  }

  /** A folder that cannot be looked at has no room. */
  #freeBytes(): number {
    try {
      const { bavail, bsize } = statfsSync(this.folder);
      return bavail * bsize;
    } catch {
      return 0;
    }
  }

  async close(): Promise<void> {
    if (!this.#release) return;
    await rm(this.folder, { recursive: true, force: true });
    this.#release();
    this.#release = undefined;
  }
}
