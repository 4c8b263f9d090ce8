// A deleted row's bytes stay in the search index's segments, in free pages and in the WAL. This writes all three anew.
import { mergeIndex } from "../../ledger/search/chunk-index.js";
import { dropVectorIndex, vectorIndexes } from "../../ledger/search/vector-index.js";
import type { Tables } from "../tables/tables.js";

/** A reader holds the WAL only while it copies from the ledger. One in this thread could never let go. */
const READERS_MS = 10_000;

/** Does nothing unless something was erased since the last time. Gives what it has to wait for, if anything. */
export function purge({ db, results }: Tables): "run" | "reader" | undefined {
  const afterRun = db.value<number | null>("SELECT purge_after_run FROM ledger");
  if (afterRun === null) return undefined;
  // Such a run may have picked up a forgotten file's results, so they cannot be dropped yet.
  if (db.value("SELECT 1 FROM runs WHERE running AND id <= ?", afterRun)) return "run";
  db.write(() => {
    results.collect();
    mergeIndex(db);
    // Each has the codes of the forgotten vectors, and a mean that they had a part in.
    for (const { topicId } of vectorIndexes(db)) dropVectorIndex(db, topicId);
  });
  db.sqlite.exec("VACUUM");

  const usualMs = db.sqlite.pragma("busy_timeout", { simple: true }) as number;
  db.sqlite.pragma(`busy_timeout = ${READERS_MS}`);
  try {
    if (db.sqlite.pragma("wal_checkpoint(TRUNCATE)", { simple: true })) return "reader";
  } finally {
    db.sqlite.pragma(`busy_timeout = ${usualMs}`);
  }
  db.write(() => db.run("UPDATE ledger SET purge_after_run = NULL"));
  return undefined;
}

export const isPurgeDue = ({ db }: Tables): boolean =>
  db.value("SELECT purge_after_run FROM ledger") !== null;
