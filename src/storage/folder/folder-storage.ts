import { rm, stat } from "node:fs/promises";
import type { Readable } from "node:stream";
import { QuadmillError } from "../../errors.js";
import { exactly } from "../exactly.js";
import { folderRoot, withSlash } from "../location.js";
import { readRetrying } from "../retry.js";
import { assertScratch, inScope } from "../scope.js";
import type {
  ArchiveStorage,
  HeldFile,
  Listed,
  Reading,
  Remover,
  RemoverOptions,
  Scope,
  Swept,
} from "../storage.js";
import { folderError, ifAbsent } from "./errors.js";
import { openFile, pathOf } from "./files.js";
import { sweep } from "./holding.js";
import { openFolderRemover } from "./remover.js";
import { SmallFiles } from "./small-files.js";
import { describe, FOLDER_NAMING, walk } from "./walk.js";
import { Writer } from "./writer.js";

/** How often a file that changes while it is read is read afresh. */
const MAX_REREADS = 3;

interface FolderOptions {
  /** The folder is made by the first write, and is empty until then. */
  mayBeAbsent?: boolean;
  /** The st_dev that it had when it was opened. */
  device?: string;
}

export class FolderStorage implements ArchiveStorage {
  readonly canBeUnmounted = true;
  readonly root: string;
  /** Ends in "/". */
  readonly folder: string;
  readonly #options: FolderOptions;
  readonly #writer: Writer;
  readonly #smallFiles: SmallFiles;

  constructor(folder: string, options: FolderOptions = {}) {
    this.folder = withSlash(folder);
    this.root = folderRoot(folder);
    this.#options = options;
    this.#writer = new Writer(this.folder);
    this.#smallFiles = new SmallFiles(this.folder);
  }

  async *list(scope: Scope, signal: AbortSignal): AsyncGenerator<Listed[]> {
    signal.throwIfAborted();
    if (!(await this.checkRoot())) return;
    if (scope.only === undefined) yield* walk(this.folder, scope, signal);
    else if (inScope(scope, FOLDER_NAMING)(scope.only)) {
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
      const opened = await openFile(pathOf(this.folder, key), key, signal, this.#smallFiles);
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

  async discard(key: string | undefined): Promise<void> {
    assertScratch(this.root);
    await rm(key === undefined ? this.folder : pathOf(this.folder, key), {
      recursive: true,
      force: true,
      maxRetries: 2,
    });
  }

  openRemover(options: RemoverOptions): Promise<Remover> {
    return openFolderRemover(this, options);
  }

  sweepHeld(
    holdMs: number,
    signal: AbortSignal,
    mayRelease: (file: HeldFile, ageMs: number) => boolean = () => true,
  ): Promise<Swept> {
    return sweep(this.folder, holdMs, signal, mayRelease);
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
