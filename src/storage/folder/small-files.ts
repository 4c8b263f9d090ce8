// Node's threads take ten times as long to hand back a small file as a local disk takes to read it. So while the disk
// proves quick, such files are read without them. On a slow one, as over a network, reading several at once gains more.
import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync } from "node:fs";

const SMALL_BYTES = 64 * 1024;
/** The disk is slow if this many files in a row each take longer than this. A busy machine holds up only some. */
const SLOW_IN_A_ROW = 12;
const QUICK_MS = 0.5;
/** How many files are left to the threads at first, and after the disk was slow. */
const FIRST_FILES = 100;
const SLOW_FILES = 1000;

let [slowReads, leftToThreads] = [0, FIRST_FILES];

export interface SmallFile {
  bytes: Buffer;
  before: BigIntStats;
  after: BigIntStats;
}

/** Undefined if the file is to be read in the usual way, which also reports whatever is wrong with it. */
export function readSmallFile(path: string): SmallFile | undefined {
  if (leftToThreads-- > 0) return undefined;
  const startMs = performance.now();
  let descriptor: number | undefined;
  try {
    descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const before = fstatSync(descriptor, { bigint: true });
    if (!before.isFile() || before.size > SMALL_BYTES) return undefined;
    const bytes = Buffer.allocUnsafe(Number(before.size));
    if (readSync(descriptor, bytes) !== bytes.length) return undefined;
    return { bytes, before, after: fstatSync(descriptor, { bigint: true }) };
  } catch {
    return undefined;
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
    slowReads = performance.now() - startMs > QUICK_MS ? slowReads + 1 : 0;
    if (slowReads === SLOW_IN_A_ROW) [slowReads, leftToThreads] = [0, SLOW_FILES];
  }
}
