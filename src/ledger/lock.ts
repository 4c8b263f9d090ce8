// Locks that die with their process. Node has no flock, but SQLite takes the system's lock on a database file,
// and also keeps two connections of one process apart.
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import { codeOf } from "../errors.js";
import { diskFull } from "./database.js";
import { isDiskFull } from "./spare-room.js";
import { requireSqlite } from "./sqlite-binary.js";

const lockPath = (dataDir: string, name: string) => join(dataDir, "locks", encodeURIComponent(name));

function attempt(path: string, sql: string, timeout: number): Sqlite.Database | undefined {
  requireSqlite();
  const file = new Sqlite(path, { timeout });
  try {
    return file.exec(sql);
  } catch (error) {
    file.close();
    if (codeOf(error) === "SQLITE_BUSY") return undefined;
    throw error;
  }
}

/** The function that releases the lock, or undefined if it is held. */
export function tryLock(dataDir: string, name: string): (() => void) | undefined {
  try {
    mkdirSync(join(dataDir, "locks"), { recursive: true, mode: 0o700 });
    // Wait briefly, since `isLocked` in another process takes the lock for a moment. There is no journal file, so
    // locking works on a full disk.
    const file = attempt(lockPath(dataDir, name), "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE", 25);
    return file && (() => void file.close());
  } catch (error) {
    throw isDiskFull(error, dataDir) ? diskFull(dataDir, error) : error;
  }
}

/** Like `tryLock`, but any number may hold it at once. It keeps out only `tryLock`. */
export function tryShareLock(dataDir: string, name: string): (() => void) | undefined {
  mkdirSync(join(dataDir, "locks"), { recursive: true, mode: 0o700 });
  const file = attempt(lockPath(dataDir, name), "BEGIN; PRAGMA schema_version", 0);
  return file && (() => void file.close());
}

export async function waitForLock(dataDir: string, name: string, signal: AbortSignal): Promise<() => void> {
  for (;;) {
    signal.throwIfAborted();
    const release = tryLock(dataDir, name);
    if (release) return release;
    await setTimeout(100, undefined, { signal });
  }
}

export function isLocked(dataDir: string, name: string): boolean {
  const path = lockPath(dataDir, name);
  return existsSync(path) && !attempt(path, "PRAGMA schema_version", 0)?.close();
}

/** Taken by whatever may change a source's rows: a run, `forget` or `verify`. */
export const sourceLock = (sourceId: number): string => `source-${sourceId}`;
