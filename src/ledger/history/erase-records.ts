// Takes forgotten files out of what the ledger has besides quads.
import type { Database } from "../database.js";
import { type Forgotten, forgottenDepartures } from "./forgotten.js";

interface Problem {
  key: string | null;
  message: string;
}

/** The runs' records name keys, and a failure's message may quote its file. */
export function eraseRecords(db: Database, forgotten: Forgotten): void {
  db.sqlite.function("is_erased", (sha256: string | null) =>
    Number(sha256 !== null && forgotten.hasFile(sha256)),
  );
  for (const [sourceId, keys] of forgottenKeys(db)) {
    eraseNotes(db, sourceId, keys);
    eraseProblems(db, sourceId, keys);
  }
  // What a run that was cut short computed is otherwise kept for the run that resumes it.
  db.run(
    "UPDATE results SET idle_since = -idle_since WHERE idle_since > 0 AND is_erased(lower(hex(file_sha256)))",
  );
  db.run("UPDATE events SET before = NULL WHERE is_erased(before)");
  db.run("UPDATE events SET after = NULL WHERE is_erased(after)");
  db.run("DELETE FROM events WHERE before IS NULL AND after IS NULL");
  db.run(
    "DELETE FROM graphs WHERE role = 'named' AND NOT EXISTS (SELECT 1 FROM shared WHERE graph_id = graphs.id)",
  );
}

/** The keys that the files had, by source. A run's record may outlast the change log, and know of an earlier one. */
function forgottenKeys(db: Database): Map<number, Set<string>> {
  const keysOf = new Map<number, Set<string>>();
  const add = (sourceId: number, key: string) =>
    keysOf.set(sourceId, (keysOf.get(sourceId) ?? new Set<string>()).add(key));
  for (const { sourceId, key, suffix } of forgottenDepartures(db)) add(sourceId, key + (suffix ?? ""));
  for (const { sourceId, key } of db.all<{ sourceId: number; key: string }>(
    `SELECT DISTINCT source_id AS sourceId, key FROM events JOIN runs ON runs.id = run_id
     WHERE is_erased(before) OR is_erased(after)`,
  ))
    add(sourceId, key);
  return keysOf;
}

/** What is noted of a key for its next run, unless it still has an object that needs the note. */
function eraseNotes(db: Database, sourceId: number, keys: ReadonlySet<string>): void {
  const ofKey = "source_id = @sourceId AND key = @key";
  // Present objects have one index by key, and the others another.
  const noObject = (state: string) => `NOT EXISTS (SELECT 1 FROM objects WHERE ${ofKey} AND state ${state})`;
  const stall = `DELETE FROM stalls WHERE ${ofKey} AND ${noObject("= 'present'")}`;
  const unsettled = `DELETE FROM unsettled_keys WHERE ${ofKey}
    AND ${noObject("= 'present'")} AND ${noObject("!= 'present'")}`;
  for (const key of keys) for (const sql of [stall, unsettled]) db.run(sql, { sourceId, key });
}

function eraseProblems(db: Database, sourceId: number, keys: ReadonlySet<string>): void {
  // A member goes by its container's key, since it may have had another name under an earlier pipeline.
  const isErased = (key: string) =>
    keys.has(key) || [...key.matchAll(/!\//g)].some(({ index }) => keys.has(key.slice(0, index)));
  // A problem of the run as a whole may give one key as an example, in quotes.
  const isKept = ({ key, message }: Problem) => !isErased(key ?? /"(.*)":/s.exec(message)?.[1] ?? "");
  for (const id of db.values<number>(
    "SELECT id FROM runs WHERE source_id = ? AND manifest IS NOT NULL",
    sourceId,
  )) {
    const json = db.value<string>("SELECT manifest FROM runs WHERE id = ?", id)!;
    const manifest = JSON.parse(json) as Record<"errors" | "warnings", Problem[]>;
    const { errors, warnings } = manifest;
    if ([...errors, ...warnings].every(isKept)) continue;
    const cleaned = { ...manifest, errors: errors.filter(isKept), warnings: warnings.filter(isKept) };
    db.run("UPDATE runs SET manifest = ? WHERE id = ?", JSON.stringify(cleaned), id);
  }
}
