import { type Database, paged } from "../database.js";
import type { Failure } from "./objects.js";

/** A key whose current version could not be committed. What the graph said of the key before stays. */
export interface Stall {
  key: string;
  version: string;
  failure: Failure;
}

type Row = Omit<Stall, "failure"> & { failure: string };

const parse = (row: Row): Stall => ({ ...row, failure: JSON.parse(row.failure) as Failure });

export class Stalls {
  constructor(private readonly db: Database) {}

  get(sourceId: number, key: string): Stall | undefined {
    const row = this.db.get<Row>(
      "SELECT key, version, failure FROM stalls WHERE source_id = ? AND key = ?",
      sourceId,
      key,
    );
    return row && parse(row);
  }

  count(sourceId: number): number {
    return this.db.value<number>("SELECT count(*) FROM stalls WHERE source_id = ?", sourceId)!;
  }

  ofSource(sourceId: number): Iterable<Stall> {
    return paged<Stall>((last) =>
      this.db
        .all<Row>(
          "SELECT key, version, failure FROM stalls WHERE source_id = ? AND key > ? ORDER BY key LIMIT 1000",
          sourceId,
          last?.key ?? "",
        )
        .map(parse),
    );
  }

  set(sourceId: number, { key, version, failure }: Stall): void {
    this.db.run(
      "INSERT OR REPLACE INTO stalls VALUES (?, ?, ?, ?)",
      sourceId,
      key,
      version,
      JSON.stringify(failure),
    );
  }

  clear(sourceId: number, key: string): void {
    this.db.run("DELETE FROM stalls WHERE source_id = ? AND key = ?", sourceId, key);
  }
}
