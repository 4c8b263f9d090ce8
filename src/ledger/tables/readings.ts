import type { Database } from "../database.js";
import type { Position } from "../graph/graph-view.js";

/**
 * The triples that a query's answer can depend on. Each entry is a predicate, `<p>`, or a predicate and an object,
 * `<p> <o>`.
 */
export type Reads = "all" | string[];

/** A query over the graph gave an answer, which was still right at this place in the change log. */
export interface Reading extends Position {
  name: string;
  /** A hash of all but the graph that the answer depends on. */
  definition: string;
  reads: Reads;
}

export class Readings {
  constructor(private readonly db: Database) {}

  get(name: string): Reading | undefined {
    const row = this.db.get<Omit<Reading, "reads"> & { reads: string }>(
      "SELECT * FROM readings WHERE name = ?",
      name,
    );
    return row && { ...row, reads: JSON.parse(row.reads) as Reads };
  }

  set({ name, definition, reads, seq, token }: Reading): void {
    const sql = "INSERT OR REPLACE INTO readings VALUES (?, ?, ?, ?, ?)";
    this.db.write(() => this.db.run(sql, name, definition, JSON.stringify(reads), seq, token));
  }

  remove(name: string): void {
    this.db.write(() => this.db.run("DELETE FROM readings WHERE name = ?", name));
  }
}
