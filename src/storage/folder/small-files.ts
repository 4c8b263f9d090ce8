// Node's threads take ten times as long to hand back a small file as a local disk takes to read it. So on such a disk,
// while it proves quick, small files are read without them. Over a network a read may hang, and would stop the process.
import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { statfs } from "node:fs/promises";

const SMALL_BYTES = 64 * 1024;
/** Linux's numbers for ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. */
const LOCAL_TYPES = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];
/** The disk is slow if this many files in a row each take longer than this. A busy machine holds up only some. */
const SLOW_IN_A_ROW = 12;
const QUICK_MS = 0.5;
/** How many files are left to the threads at first, and after the disk was slow. */
const FIRST_FILES = 100;
const SLOW_FILES = 1000;

export interface SmallFile {
  bytes: Buffer;
  before: BigIntStats;
  after: BigIntStats;
}

export class SmallFiles {
  #isLocal?: boolean;
  #slowReads = 0;
  #leftToThreads = FIRST_FILES;

  constructor(private readonly folder: string) {}

  /** Undefined if the file is to be read in the usual way, which also reports whatever is wrong with it. */
  read(path: string): SmallFile | undefined {
    if (this.#leftToThreads-- > 0) return undefined;
    if (this.#isLocal === undefined) this.#findType();
    if (!this.#isLocal) return undefined;
    const startMs = performance.now();
    const file = readAtOnce(path);
    this.#slowReads = performance.now() - startMs > QUICK_MS ? this.#slowReads + 1 : 0;
    if (this.#slowReads === SLOW_IN_A_ROW) [this.#slowReads, this.#leftToThreads] = [0, SLOW_FILES];
    return file;
  }

  #findType(): void {
    this.#isLocal = false;
    statfs(this.folder).then(
      ({ type }) => (this.#isLocal = process.platform === "linux" && LOCAL_TYPES.includes(type)),
      () => undefined,
    );
  }
}

function readAtOnce(path: string): SmallFile | undefined {
  let descriptor: number | undefined;
  try {
    // A link may lead to another disk.
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    const before = fstatSync(descriptor, { bigint: true });
    if (!before.isFile() || before.size > SMALL_BYTES) return undefined;
    const bytes = Buffer.allocUnsafe(Number(before.size));
    if (readSync(descriptor, bytes) !== bytes.length) return undefined;
    return { bytes, before, after: fstatSync(descriptor, { bigint: true }) };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
