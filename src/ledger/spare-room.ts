// Even to read a ledger, SQLite must make a 32 KB index of its WAL. So a small file reserves some disk space, and
// gives it up a piece at a time when the disk is full.
import { randomBytes } from "node:crypto";
import { statfsSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../errors.js";

const SPARE_BYTES = 256 * 1024;
const PIECE_BYTES = 64 * 1024;

const sparePath = (dataDir: string) => join(dataDir, "spare-room");

/** Reserves the space, if the disk has enough to spare. */
export function keepSpareRoom(dataDir: string): void {
  try {
    if (statSync(sparePath(dataDir), { throwIfNoEntry: false })?.size === SPARE_BYTES) return;
    const { bavail, bsize } = statfsSync(dataDir);
    // Random bytes, because a file system that compresses would store zeros in no space.
    if (bavail * bsize > 2 * SPARE_BYTES)
      writeFileSync(sparePath(dataDir), randomBytes(SPARE_BYTES), { mode: 0o600 });
  } catch {
    // Nothing depends on it.
  }
}

/** False if there is none left to give. */
export function giveUpSpareRoom(dataDir: string): boolean {
  try {
    const { size } = statSync(sparePath(dataDir));
    truncateSync(sparePath(dataDir), Math.max(0, size - PIECE_BYTES));
    return size > 0;
  } catch {
    return false;
  }
}

/** SQLite reports a full disk under several codes, most of which have other causes too. */
export function isDiskFull(error: unknown, folder: string): boolean {
  const code = codeOf(error) ?? "";
  if (/^(SQLITE_FULL|ENOSPC|EDQUOT)$/.test(code)) return true;
  if (!/^SQLITE_(IOERR|CANTOPEN)/.test(code)) return false;
  try {
    const { bavail, bsize, files, ffree } = statfsSync(folder);
    return bavail * bsize < PIECE_BYTES || (files > 0 && ffree === 0);
  } catch {
    return false;
  }
}
