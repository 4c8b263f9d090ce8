import type { Database } from "../database.js";

/** The archives that runs have used, and the copies in them. */
export class Archives {
  constructor(private readonly db: Database) {}

  copyKey(archive: string, sha256: string): string | undefined {
    return this.db.value("SELECT key FROM copies WHERE sha256 = ? AND archive = ?", sha256, archive);
  }

  /** Every archive that a run has used, or those whose root starts with `prefix`. */
  roots(prefix = ""): string[] {
    return this.db.values(
      "SELECT root FROM archives WHERE root >= ? AND root < ?",
      prefix,
      `${prefix}\u{10ffff}`,
    );
  }

  /** The id in the archive's marker. Undefined until a run has seen one there. */
  idOf(root: string): string | undefined {
    return this.db.value<string | null>("SELECT id FROM archives WHERE root = ?", root) ?? undefined;
  }

  setId(root: string, id: string): void {
    const save = () => this.db.run("INSERT OR REPLACE INTO archives VALUES (?, ?)", root, id);
    this.db.write(save, { durable: true });
  }

  someCopyKeys(archive: string, limit: number): string[] {
    return this.db.values("SELECT key FROM copies WHERE archive = ? LIMIT ?", archive, limit);
  }

  /** Notes a file's first copy in an archive. No object can name it before that, so no quad changes. */
  addCopy(archive: string, sha256: string, key: string): void {
    this.db.write(() => this.db.run("INSERT OR IGNORE INTO copies VALUES (?, ?, ?)", sha256, archive, key));
  }

  /** Only a commit may call this. */
  setCopy(archive: string, sha256: string, key: string): void {
    this.db.run("INSERT OR REPLACE INTO copies VALUES (?, ?, ?)", sha256, archive, key);
  }

  /** Whether any object of the source has its copy in this archive. It may scan all of the source's objects. */
  hasCopiesOf(sourceId: number, archive: string): boolean {
    const sql = `SELECT 1 FROM objects WHERE profile_id IN (SELECT id FROM profiles WHERE source_id = ?)
      AND archive = ?`;
    return this.db.value(sql, sourceId, archive) !== undefined;
  }
}
