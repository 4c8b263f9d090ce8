import { Commit } from "./graph/commit.js";
import { Database } from "./database.js";
import { Tables } from "./tables/tables.js";

/** The one place where state changes. Several processes of one machine may have it open. */
export class Ledger extends Tables {
  /** With `create: false`, a folder that has no ledger gives an empty one in memory, and stays as it is. */
  static open(dataDir: string, { create = true } = {}): Ledger {
    return new Ledger(Database.open(dataDir, { create }));
  }

  get id(): string {
    return this.db.value<string>("SELECT id FROM ledger")!;
  }

  /** Applies the edits and logs their net change in one transaction, which is on disk on return. */
  commit<T>(runId: number | undefined, edit: (commit: Commit) => T): T {
    return this.db.write(
      () => {
        const commit = new Commit(this.db, this, runId);
        const result = edit(commit);
        commit.finish();
        this.log.trim();
        return result;
      },
      { durable: true },
    );
  }

  /** For bookkeeping that changes no quad. */
  write<T>(work: () => T): T {
    return this.db.write(work);
  }

  close(): void {
    this.db.sqlite.close();
  }
}
