// SQLite keeps the pages that deleted rows leave. This gives them back to the file system.
import { statfsSync } from "node:fs";
import { messageOf } from "../errors.js";
import type { Database } from "./database.js";

/** Less than this is soon used again. */
const KEPT_BYTES = 1_000_000;
const KEPT_SHARE = 0.02;
/** Other writers wait for no more than this many pages to move. */
const PAGES_AT_ONCE = 5000;

const failed = new WeakSet<Database>();

/** Call it outside a transaction. It never throws, and after a failure leaves this connection alone. */
export function giveBackFreeSpace(db: Database, warn?: (message: string) => void): void {
  try {
    if (!failed.has(db)) shrink(db);
  } catch (error) {
    failed.add(db);
    warn?.(`The ledger could not give its free space back: ${messageOf(error)}. Nothing is lost.`);
  }
}

function shrink(db: Database): void {
  const { sqlite } = db;
  const pragma = (name: string) => sqlite.pragma(name, { simple: true }) as number;
  const [free, pages, pageBytes] = [pragma("freelist_count"), pragma("page_count"), pragma("page_size")];
  if (free * pageBytes < KEPT_BYTES || free < pages * KEPT_SHARE) return;

  if (pragma("auto_vacuum") !== 0) {
    for (let left = free; left > 0; left -= PAGES_AT_ONCE)
      db.write(() => sqlite.exec(`PRAGMA incremental_vacuum(${PAGES_AT_ONCE})`));
  } else {
    // A ledger that began before format 4 cannot move pages until it has been written anew, which takes two copies of it.
    const { bavail, bsize } = statfsSync(sqlite.name);
    if (free < pages / 4 || bavail * bsize < 3 * (pages - free) * pageBytes) return;
    sqlite.exec("PRAGMA auto_vacuum = INCREMENTAL; VACUUM");
  }
  // The file is cut by the first checkpoint that no reader holds up.
  sqlite.pragma("wal_checkpoint(PASSIVE)");
}
