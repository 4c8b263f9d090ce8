// What the results in the graph say was left out of their files.
import type { Database } from "../database.js";

export interface UnreadNote {
  part?: string;
  code: string;
  message: string;
  /** Only a warning: the part was read. */
  kept?: true;
}

const RESULTS = "results r INDEXED BY results_unread CROSS JOIN links l ON l.result_id = r.id";
const OBJECTS =
  "profiles p CROSS JOIN objects o INDEXED BY objects_by_profile ON o.profile_id = p.id AND p.source_id = :sourceId";
const WANTED = `LEFT JOIN members m ON m.sha256 = l.member AND m.iri = o.iri AND m.object_id = o.id
  WHERE r.unread IS NOT NULL AND l.published AND o.source_id = :sourceId
  AND EXISTS (SELECT 1 FROM json_each(r.unread) WHERE value ->> 'kept' IS NULL)`;
// CROSS JOIN makes SQLite start from the left.
const FROM_RESULTS = `FROM ${RESULTS} CROSS JOIN objects o ON o.id = l.object_id ${WANTED}`;
const FROM_OBJECTS = `FROM ${OBJECTS} CROSS JOIN links l ON l.object_id = o.id
  CROSS JOIN results r ON r.id = l.result_id ${WANTED}`;
const FEW_OBJECTS = 10_000;
const KEY = "o.key || ifnull(m.suffix, '')";
/** What was left out of a version that its owner has removed or replaced is no one's concern any more. */
const CURRENT = "o.state != 'gone' AND o.replaced_by IS NULL";

export class UnreadFiles {
  constructor(private readonly db: Database) {}

  /** How many keys were left out, in whole or in part. */
  count(sourceId: number): number {
    return this.db.value<number>(`SELECT count(DISTINCT ${KEY}) ${this.#of(sourceId)} AND ${CURRENT}`, {
      sourceId,
    })!;
  }

  /** In the order of their keys. */
  *ofSource(sourceId: number): Generator<UnreadNote & { key: string; step: string }> {
    for (const { key, step, resultId } of this.db.all<{ key: string; step: string; resultId: number }>(
      `SELECT DISTINCT ${KEY} AS key, l.step_id AS step, r.id AS resultId ${this.#of(sourceId)} AND ${CURRENT} ORDER BY 1, 2`,
      { sourceId },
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
         AND id IN (SELECT o.id ${this.#of(sourceId)} AND r.unread ->> '$[0].code' NOT IN ('no_step', 'not_accepted'))`,
      { sourceId },
    );
  }

  /** Starts from all sources' unread files, which are usually few, unless the source's own objects are fewer. */
  #of(sourceId: number): string {
    const moreThan = (count: number) =>
      this.db.value(`SELECT 1 FROM ${RESULTS} WHERE r.unread IS NOT NULL LIMIT 1 OFFSET ?`, count);
    if (!moreThan(0)) return FROM_RESULTS;
    const own = this.db.value<number>(
      `SELECT count(*) FROM (SELECT 1 FROM ${OBJECTS} LIMIT ${FEW_OBJECTS})`,
      { sourceId },
    )!;
    return own < FEW_OBJECTS && moreThan(own) ? FROM_OBJECTS : FROM_RESULTS;
  }
}
