import { stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { QuadmillError } from "../../errors.js";
import { exactly } from "../exactly.js";
import { folderRoot, withSlash } from "../location.js";
import { readRetrying } from "../retry.js";
import { inScope } from "../scope.js";
import type { Listed, ObjectStorage, Reading, Scope } from "../storage.js";
import { folderError, ifAbsent } from "./errors.js";
import { openFile, pathOf } from "./files.js";
import { describe, walk } from "./walk.js";
import { Writer } from "./writer.js";

/** How often a file that changes while it is read is read afresh. */
const MAX_REREADS = 3;

interface FolderOptions {
  /** The folder is made by the first write, and is empty until then. */
  mayBeAbsent?: boolean;
  /** The st_dev that it had when it was opened. */
  device?: string;
}

export class FolderStorage implements ObjectStorage {
  readonly root: string;
  /** Ends in "/". */
  readonly folder: string;
  readonly #options: FolderOptions;
  readonly #writer: Writer;

  constructor(folder: string, options: FolderOptions = {}) {
    this.folder = withSlash(folder);
    this.root = folderRoot(folder);
    this.#options = options;
    this.#writer = new Writer(this.folder);
  }

  async *list(scope: Scope, signal: AbortSignal): AsyncGenerator<Listed[]> {
    signal.throwIfAborted();
    if (!(await this.checkRoot())) return;
    if (scope.only === undefined) yield* walk(this.folder, scope, signal);
    else if (inScope(scope, this.root)(scope.only)) {
      const listed = await this.stat(scope.only, signal);
      if (listed) yield [listed];
    }
    await this.checkRoot();
  }

  async stat(key: string, signal: AbortSignal): Promise<Listed | undefined> {
    signal.throwIfAborted();
    const path = pathOf(this.folder, key);
    const listed = await describe(path, key).catch((error: unknown) => {
      throw folderError(error, "read", path);
    });
    if (!listed) await this.checkRoot();
    return listed;
  }

  read<T>(key: string, consume: (reading: Reading) => Promise<T>, signal: AbortSignal) {
    const open = async () => {
      const opened = await openFile(pathOf(this.folder, key), key, signal);
      const why = opened ? undefined : (await this.stat(key, signal))?.unreadable;
      if (why) throw new QuadmillError("storage_failed", `${this.folder}${key}: cannot read: ${why}.`);
      return opened;
    };
    return readRetrying(open, consume, MAX_REREADS, signal);
  }

  async write(key: string, size: number, open: () => Readable, signal: AbortSignal): Promise<boolean> {
    signal.throwIfAborted();
    const path = pathOf(this.folder, key);
    try {
      return await this.#writer.write(path, () => exactly(open, size, path, signal));
    } catch (error) {
      throw folderError(error, "write", path);
    }
  }

  /** False if the folder is yet to be made. Throws if it has gone, so that its files do not look removed. */
  async checkRoot(): Promise<boolean> {
    const { mayBeAbsent, device } = this.#options;
    let stats;
    try {
      stats = await stat(this.folder, { bigint: true }).catch(ifAbsent);
    } catch (error) {
      throw folderError(error, "open", this.folder);
    }
    if (!stats && mayBeAbsent) return false;
    if (stats && (device === undefined || device === String(stats.dev))) return true;
    throw new QuadmillError("folder_not_found", `${this.folder}: the folder is gone. Is its disk mounted?`);
  }
}
