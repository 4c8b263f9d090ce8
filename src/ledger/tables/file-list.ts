// The distinct files of objects and members, filtered and ordered for a list.
import { foldText } from "../../fold.js";
import type { Database } from "../database.js";

export interface FileFilter {
  sourceId?: number;
  /** Part of a key, ignoring case and accents. */
  key?: string;
  /** Leaves out only the files that cannot be in this state. */
  state?: keyof typeof MAY_BE;
}

/** A file under one of its names, and where that puts it in a list. */
export interface ListedFile {
  sha256: string;
  rank: string | number;
  sourceId: number;
  key: string;
  modifiedMs: number;
}

const HAS_STALL = "EXISTS (SELECT 1 FROM stalls s WHERE s.source_id = o.source_id AND s.key = o.key)";
const MAY_BE = {
  failed: `(o.failure IS NOT NULL OR ${HAS_STALL})`,
  unread: `o.id IN (SELECT l.object_id FROM results r INDEXED BY results_unread CROSS JOIN links l ON l.result_id = r.id
    WHERE r.unread IS NOT NULL)`,
  replaced: `(o.replaced_by IS NOT NULL OR o.surfaced OR ${HAS_STALL})`,
  gone: "o.state = 'gone'",
};
const RANKS = { path: "lower(iri)", size: "size", modified: "modifiedMs" };
export type FileOrder = keyof typeof RANKS;

const MEMBERS = "FROM members m CROSS JOIN objects o ON o.id = m.object_id";

/** An ASCII key is spared the call into JavaScript. */
const chosen = (key: string, { state }: FileFilter) =>
  `(@sourceId IS NULL OR o.source_id = @sourceId) AND ${state ? MAY_BE[state] : "TRUE"} AND (@key IS NULL
     OR instr(iif(octet_length(${key}) = length(${key}), lower(${key}), fold_key(${key})), @key))`;

const valuesOf = ({ sourceId, key }: FileFilter) => ({
  sourceId: sourceId ?? null,
  key: key === undefined ? null : foldText(key.trim()),
});

export class FileList {
  constructor(private readonly db: Database) {}

  hashesAfter(after: string, limit: number, only: FileFilter): string[] {
    return this.db.values(
      `SELECT sha256 FROM objects o WHERE sha256 > @after AND ${chosen("key", only)}
       UNION SELECT m.sha256 ${MEMBERS} WHERE m.sha256 > @after AND ${chosen("key || suffix", only)} ORDER BY 1 LIMIT @limit`,
      { after, limit, ...valuesOf(only) },
    );
  }

  /** Each file is listed under the first of its names that passes the filter, current ones first. Each call is a scan. */
  inOrder(
    { by, descending }: { by: FileOrder; descending: boolean },
    after: Pick<ListedFile, "rank" | "sha256"> | undefined,
    limit: number,
    only: FileFilter,
  ): ListedFile[] {
    const [beyond, direction] = descending ? ["<", "DESC"] : [">", "ASC"];
    const ofObject =
      "source_id AS sourceId, modified_ms AS modifiedMs, (state = 'gone' OR replaced_by IS NOT NULL) AS isPast";
    // Beside min(), SQLite takes the other columns from the row that has the least.
    return this.db.all(
      `SELECT sha256, rank, sourceId, key, modifiedMs FROM (
         SELECT min(isPast || lower(iri)), ${RANKS[by]} AS rank, * FROM (
           SELECT iri, sha256, key, size, ${ofObject} FROM objects o WHERE ${chosen("key", only)}
           UNION ALL SELECT m.iri || suffix, m.sha256, key || suffix, m.size, ${ofObject}
           ${MEMBERS} WHERE ${chosen("key || suffix", only)})
         GROUP BY sha256)
       WHERE @rank IS NULL OR (rank, sha256) ${beyond} (@rank, @sha256)
       ORDER BY rank ${direction}, sha256 ${direction} LIMIT @limit`,
      { rank: after?.rank ?? null, sha256: after?.sha256 ?? null, limit, ...valuesOf(only) },
    );
  }
}
