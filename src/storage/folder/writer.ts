import { createHash, randomUUID } from "node:crypto";
import { link, lstat, readdir, rename, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { codeOf } from "../../errors.js";
import { STAGING_FOLDER } from "../scope.js";
import { cannotLink, makeFolder, syncFolder, writeNew } from "./durable.js";
import { ifAbsent } from "./errors.js";

const HOST = createHash("sha256").update(hostname()).digest("hex").slice(0, 8);
const ABANDONED_AFTER_MS = 60 * 60 * 1000;

function hasEnded(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** If this removes a file that is still being written, that write fails, but no data is lost. */
async function clearAbandoned(staging: string): Promise<void> {
  for (const name of (await readdir(staging).catch(ifAbsent)) ?? []) {
    const [host, pid] = name.split("-");
    const stats = await lstat(join(staging, name)).catch(ifAbsent);
    if (!stats?.isFile()) continue;
    if ((host === HOST && hasEnded(Number(pid))) || Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) {
      await rm(join(staging, name), { force: true });
    }
  }
}

/** Unlike a rename, a link never replaces what is there. */
async function publish(staged: string, path: string): Promise<boolean> {
  try {
    await link(staged, path);
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    if (!cannotLink(error)) throw error;
    if (await lstat(path).catch(ifAbsent)) return false;
    await rename(staged, path);
  }
  return true;
}

/** Writes each file in a staging folder, and gives it its name only when it is whole and on disk. */
export class Writer {
  readonly #root: string;
  readonly #cleared = new Map<string, Promise<void>>();
  #making: Promise<unknown> = Promise.resolve();

  constructor(root: string) {
    this.#root = root;
  }

  async write(path: string, content: () => AsyncIterable<Buffer>): Promise<boolean> {
    const written =
      !(await lstat(path).catch(ifAbsent)) &&
      (await this.#writeVia(this.#root, path, content).catch((error: unknown) => {
        // A subfolder that is another mount needs a staging folder of its own.
        if (codeOf(error) !== "EXDEV") throw error;
        return this.#writeVia(dirname(path), path, content);
      }));
    // Sync even if the key was taken: the process that wrote it may have died before it synced.
    await syncFolder(dirname(path));
    return written;
  }

  async #writeVia(folder: string, path: string, content: () => AsyncIterable<Buffer>): Promise<boolean> {
    const staging = join(folder, STAGING_FOLDER);
    if (!this.#cleared.has(staging))
      this.#cleared.set(
        staging,
        clearAbandoned(staging).catch(() => {}),
      );
    await this.#cleared.get(staging);
    await this.#make(staging);
    const staged = join(staging, `${HOST}-${process.pid}-${randomUUID()}`);
    try {
      await writeNew(staged, content());
      await this.#make(dirname(path));
      return await publish(staged, path);
    } finally {
      await rm(staged, { force: true });
    }
  }

  /** Makes folders in turn, so that no write relies on one that another has made and not yet synced. */
  async #make(folder: string): Promise<void> {
    if (await lstat(folder).catch(ifAbsent)) return void (await this.#making);
    const made = this.#making.then(() => makeFolder(folder));
    this.#making = made.catch(() => {});
    await made;
  }
}
