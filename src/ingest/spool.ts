import { randomUUID } from "node:crypto";
import { mkdir, readdir, rm, statfs } from "node:fs/promises";
import { join } from "node:path";
import { isLocked, tryLock, waitForLock } from "../ledger/lock.js";

/** Temporary files, in a folder of this process's own below the data folder. */
export class Spool {
  readonly folder: string;
  #release?: () => void;
  #reservedBytes = 0;

  constructor(private readonly dataDir: string) {
    this.folder = join(dataDir, "tmp", randomUUID());
  }

  /** Makes our folder, and clears away those whose process has died. */
  async open(signal: AbortSignal): Promise<void> {
    const parent = join(this.dataDir, "tmp");
    // So that no one clears a folder between its making and its locking.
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

  /** A path for a file of this size, or undefined if that would take over half of the room that is left. */
  async reserve(bytes: number): Promise<{ path: string; free(): Promise<void> } | undefined> {
    const { bavail, bsize } = await statfs(this.folder);
    if (this.#reservedBytes + bytes > (bavail * bsize) / 2) return undefined;
    this.#reservedBytes += bytes;
    const path = join(this.folder, randomUUID());
    return {
      path,
      free: async () => {
        this.#reservedBytes -= bytes;
        await rm(path, { force: true });
      },
    };
  }

  async close(): Promise<void> {
    if (!this.#release) return;
    await rm(this.folder, { recursive: true, force: true });
    this.#release();
    this.#release = undefined;
  }
}
