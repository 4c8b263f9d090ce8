import type { Database } from "./database.js";
import type { NewObject } from "./objects.js";

/** What an archive is told of an object that its source can no longer tell of. The last one for an IRI holds. */
export interface Origin {
  /** "deleting": consumed, unless it is still in the source. "dropped": it has left the graph. */
  state: "present" | "deleting" | "consumed" | "gone" | "dropped";
  iri: string;
  key: string;
  sha256: string;
  size: number;
  media_type: string;
  modified_ms: number;
  version: string;
  metadata: Record<string, string>;
  /** The copy's key in the archive. */
  copy: string;
}

export function originState(object: NewObject): Origin["state"] {
  if (object.state === "present" && object.consumedBefore) return "consumed";
  return object.deleting ? "deleting" : object.state;
}

/** Whether a rebuild would make the same of a record of either, its state apart. */
export function sameOrigin(a: NewObject, b: NewObject): boolean {
  const facts = ({ archive, key, mediaType, modifiedMs, metadata }: NewObject) =>
    JSON.stringify([archive, key, mediaType, modifiedMs, metadata]);
  return facts(a) === facts(b);
}

/** Which copies the archives hold, and which origins they have yet to be told. */
export class Archives {
  constructor(private readonly db: Database) {}

  copyKey(archive: string, sha256: string): string | undefined {
    return this.db.value("SELECT key FROM copies WHERE sha256 = ? AND archive = ?", sha256, archive);
  }

  /** Every archive that a run has used. */
  roots(): string[] {
    return this.db.values("SELECT root FROM archives");
  }

  addRoot(root: string): void {
    this.db.run("INSERT OR IGNORE INTO archives VALUES (?)", root);
  }

  /** Notes a file's first copy in an archive. No object can name it before that, so no quad changes. */
  addCopy(archive: string, sha256: string, key: string): void {
    this.db.write(() => this.db.run("INSERT OR IGNORE INTO copies VALUES (?, ?, ?)", sha256, archive, key));
  }

  /** Only a commit may call this. */
  setCopy(archive: string, sha256: string, key: string): void {
    this.db.run("INSERT OR REPLACE INTO copies VALUES (?, ?, ?)", sha256, archive, key);
  }

  queueOrigin(object: NewObject, state: Origin["state"]): void {
    const { archive, iri, key, sha256, size, version, metadata } = object;
    const copy = archive && this.copyKey(archive, sha256);
    if (!copy) return;
    const origin: Origin = {
      state,
      iri,
      key,
      sha256,
      size,
      media_type: object.mediaType,
      modified_ms: object.modifiedMs,
      version,
      metadata,
      copy,
    };
    this.db.run(
      "INSERT INTO origins VALUES (NULL, ?, ?, ?)",
      object.sourceId,
      archive,
      JSON.stringify(origin),
    );
  }

  /** Whether the archive is where some object of the source has its copy. It may read all of them. */
  holdsFor(sourceId: number, archive: string, state?: NewObject["state"]): boolean {
    const sql = `SELECT 1 FROM objects WHERE profile_id IN (SELECT id FROM profiles WHERE source_id = ?)
      AND archive = ? AND state = ifnull(?, state)`;
    return this.db.value(sql, sourceId, archive, state ?? null) !== undefined;
  }

  archivesOwed(sourceId: number): string[] {
    return this.db.values("SELECT DISTINCT archive FROM origins WHERE source_id = ?", sourceId);
  }

  /** The oldest origins that are waiting, as JSON. */
  waitingOrigins(sourceId: number, archive: string): { id: number; origin: string }[] {
    return this.db.all(
      "SELECT id, origin FROM origins WHERE source_id = ? AND archive = ? ORDER BY id LIMIT 5000",
      sourceId,
      archive,
    );
  }

  originsWritten(sourceId: number, archive: string, lastId: number): void {
    this.db.write(() =>
      this.db.run(
        "DELETE FROM origins WHERE source_id = ? AND archive = ? AND id <= ?",
        sourceId,
        archive,
        lastId,
      ),
    );
  }

  lastRecordMs(sourceId: number): number {
    return this.db.value<number>("SELECT last_record_ms FROM sources WHERE id = ?", sourceId)!;
  }

  /** A time for naming a source's next record: later than its last one, even if the clock went back. */
  nextRecordMs(sourceId: number, notBeforeMs = Date.now()): number {
    return this.db.write(() =>
      this.db.value<number>(
        "UPDATE sources SET last_record_ms = max(last_record_ms + 1, ?) WHERE id = ? RETURNING last_record_ms",
        notBeforeMs,
        sourceId,
      )!,
    );
  }
}
