// Node's threads take ten times as long to hand back a small file as a local disk takes to read it. So while the disk
// proves quick, such files are read without them. On a slow one, as over a network, reading several at once gains more.
import { type BigIntStats, closeSync, constants, fstatSync, openSync, readSync } from "node:fs";

const SMALL_BYTES = 64 * 1024;
/** A file that takes longer than this runs up a debt. One pause of the process must not count for much. */
const QUICK_MS = 0.5;
const LONGEST_COUNTED_MS = 2;
const MAX_DEBT_MS = 20;
/** How many files are left to the threads at first, and after the disk was slow. */
const FIRST_FILES = 100;
const SLOW_FILES = 1000;

let [debtMs, leftToThreads] = [0, FIRST_FILES];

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
    debtMs = Math.max(0, debtMs + Math.min(performance.now() - startMs, LONGEST_COUNTED_MS) - QUICK_MS);
    if (debtMs > MAX_DEBT_MS) [debtMs, leftToThreads] = [0, SLOW_FILES];
  }
}
