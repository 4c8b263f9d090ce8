// What the results in the graph say was left out of their files.
import type { Database } from "../database.js";

export interface UnreadNote {
  part?: string;
  code: string;
  message: string;
  /** Only a warning: the part was read. */
  kept?: true;
}

// CROSS JOIN makes SQLite start from the few results that have any.
const OF_SOURCE = `FROM results r INDEXED BY results_unread CROSS JOIN links l ON l.result_id = r.id
  CROSS JOIN objects o ON o.id = l.object_id
  LEFT JOIN members m ON m.sha256 = l.member AND m.iri = o.iri AND m.object_id = o.id
  WHERE r.unread IS NOT NULL AND l.published AND o.source_id = ?
  AND EXISTS (SELECT 1 FROM json_each(r.unread) WHERE value ->> 'kept' IS NULL)`;
const KEY = "o.key || ifnull(m.suffix, '')";
/** What was left out of a version that its owner has removed or replaced is no one's concern any more. */
const CURRENT = "o.state != 'gone' AND o.replaced_by IS NULL";

export class UnreadFiles {
  constructor(private readonly db: Database) {}

  /** How many keys were left out, in whole or in part. */
  count(sourceId: number): number {
    return this.db.value<number>(`SELECT count(DISTINCT ${KEY}) ${OF_SOURCE} AND ${CURRENT}`, sourceId)!;
  }

  /** In the order of their keys. */
  *ofSource(sourceId: number): Generator<UnreadNote & { key: string; step: string }> {
    for (const { key, step, resultId } of this.db.all<{ key: string; step: string; resultId: number }>(
      `SELECT DISTINCT ${KEY} AS key, l.step_id AS step, r.id AS resultId ${OF_SOURCE} AND ${CURRENT} ORDER BY 1, 2`,
      sourceId,
    )) {
      const json = this.db.value<string>("SELECT unread FROM results WHERE id = ?", resultId) ?? "[]";
      for (const note of JSON.parse(json) as UnreadNote[]) if (!note.kept) yield { key, step, ...note };
    }
  }

  /** What was left out of an object's own file, or of one of its members. */
  ofFile(objectId: number, member?: string): UnreadNote[] {
    return this.db
      .values<string>(
        `SELECT r.unread FROM links l CROSS JOIN results r ON r.id = l.result_id
         WHERE l.object_id = ? AND l.member IS ? AND l.published AND r.unread IS NOT NULL ORDER BY l.step_id`,
        objectId,
        member ?? null,
      )
      .flatMap((json) => JSON.parse(json) as UnreadNote[])
      .filter(({ kept }) => !kept);
  }

  /** Has the next run look again at the objects of which a step left something out, if their bytes can be had. */
  makeDue(sourceId: number): void {
    this.db.run(
      `UPDATE objects SET due_ms = 1 WHERE due_ms IS NOT 0 AND (state = 'present' OR archive IS NOT NULL)
         AND id IN (SELECT o.id ${OF_SOURCE} AND r.unread ->> '$[0].code' NOT IN ('no_step', 'not_accepted'))`,
      sourceId,
    );
  }
}
