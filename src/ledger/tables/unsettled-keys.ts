import { type Database, paged } from "../database.js";

/** Word for word the condition of the index objects_replaced. */
const REPLACED = "(replaced_by IS NOT NULL OR surfaced)";

/** Keys whose versions have changed since a run last decided which of them have their facts in the graph. */
export class UnsettledKeys {
  constructor(private readonly db: Database) {}

  add(sourceId: number, key: string): void {
    this.db.run("INSERT OR IGNORE INTO unsettled_keys VALUES (?, ?)", sourceId, key);
  }

  addAllReplaced(sourceId: number): void {
    this.db.run(
      `INSERT OR IGNORE INTO unsettled_keys SELECT source_id, key FROM objects WHERE source_id = ? AND ${REPLACED}`,
      sourceId,
    );
  }

  remove(sourceId: number, key: string): void {
    this.db.run("DELETE FROM unsettled_keys WHERE source_id = ? AND key = ?", sourceId, key);
  }

  ofSource(sourceId: number): Iterable<string> {
    return paged<string>((last) =>
      this.db.values(
        "SELECT key FROM unsettled_keys WHERE source_id = ? AND key > ? ORDER BY key LIMIT 1000",
        sourceId,
        last ?? "",
      ),
    );
  }

  /** The keys that have a replaced version, settled or not. */
  replaced(sourceId: number): Iterable<string> {
    return paged<string>((last) =>
      this.db.values(
        `SELECT DISTINCT key FROM objects WHERE source_id = ? AND key > ? AND ${REPLACED} ORDER BY key LIMIT 1000`,
        sourceId,
        last ?? "",
      ),
    );
  }
}
