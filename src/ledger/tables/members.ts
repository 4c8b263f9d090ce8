import type { Database } from "../database.js";

/** A file inside an object's file, at any depth. It is in the graph for as long as the object has it. */
export interface Member {
  sha256: string;
  /** What follows the object's key in its own, such as "!/stops.txt". */
  suffix: string;
  /** The hash of the file that it is directly in, and its place there. */
  container: string;
  position: number;
  size: number;
  mediaType: string;
}

export interface StoredMember extends Member {
  objectId: number;
}

const SELECT = `SELECT sha256, suffix, object_id AS objectId, container, position, size, media_type AS mediaType
  FROM members`;

/** Only a commit may call `replace`, since quads are derived from these rows. */
export class Members {
  constructor(private readonly db: Database) {}

  ofObject(objectId: number): StoredMember[] {
    return this.db.all(`${SELECT} WHERE object_id = ?`, objectId);
  }

  /** In the order of their objects' IRIs. */
  ofFile(sha256: string, limit: number): StoredMember[] {
    return this.db.all(`${SELECT} WHERE sha256 = ? ORDER BY iri, suffix LIMIT ?`, sha256, limit);
  }

  /** The distinct hashes that start with these digits; at most two. */
  hashesStarting(digits: string): string[] {
    const sql = "SELECT DISTINCT sha256 FROM members WHERE sha256 >= ? AND sha256 < ? LIMIT 2";
    return this.db.values(sql, digits, `${digits}g`);
  }

  /** Those with this suffix, in the objects at a location. */
  hashesAt(location: string, suffix: string): string[] {
    return this.db.values(
      "SELECT DISTINCT sha256 FROM members WHERE suffix = ? AND iri > ? AND iri < ?",
      suffix,
      `${location}#`,
      `${location}$`,
    );
  }

  replace({ id, iri }: { id: number; iri: string }, members: readonly Member[]): void {
    this.db.run("DELETE FROM members WHERE object_id = ?", id);
    for (const { sha256, suffix, container, position, size, mediaType } of members) {
      this.db.run(
        "INSERT OR IGNORE INTO members VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        [sha256, iri, suffix, id],
        [container, position, size, mediaType],
      );
    }
  }
}
