// Answers that steps cache by text, across files and edits. An answer stays for as long as a result refers to it.
import type { Database } from "../database.js";
import { logFiles } from "../graph/change-log.js";
import type { ChangedFile } from "../graph/graph-view.js";

export const NEWEST_RUN = "(SELECT ifnull(max(seq), 0) FROM sqlite_sequence WHERE name = 'runs')";

/**
 * A row that nothing refers to has an `idle_since`: the id of the newest run at the time when a run made or fetched
 * it. If the row became idle because its last reference was removed, the id is negated, since no run is waiting to
 * commit it.
 */
export const RELEASED = `-${NEWEST_RUN}`;

// Left to itself, SQLite would go through all runs by id.
const OLDEST_RUNNING = "ifnull((SELECT min(id) FROM runs INDEXED BY runs_running WHERE running), 1e18)";

const newestRun = (condition: string) =>
  `ifnull((SELECT id FROM runs WHERE source_id = sources.id AND manifest IS NOT NULL AND ${condition}
     ORDER BY id DESC LIMIT 1), 0)`;

/**
 * The id of the run up to which all work has been committed or is not wanted. If a source's newest run was cut short,
 * this is no later than that source's last finished run. The run that was cut short cannot serve as the bound, since
 * later failed runs may have pushed it out of the table.
 */
const SETTLED = `ifnull((SELECT min(finished) FROM (
  SELECT ${newestRun("NOT running AND manifest ->> 'status' <> 'failed'")} AS finished, ${newestRun("1")} AS newest
  FROM sources) WHERE finished < newest), 1e18)`;

/** True of a row that nothing refers to, that no running run may have picked up, and that no resumed run will want. */
export const UNUSED = `idle_since > -${OLDEST_RUNNING} AND idle_since < ${OLDEST_RUNNING}
  AND CASE WHEN idle_since <= 0 THEN 1 ELSE idle_since <= ${SETTLED} END`;

const TOPIC = "SELECT id FROM topics WHERE node = ? AND name = ?";

const HOLDERS_OF_OTHER = `SELECT DISTINCT ifnull(l.member, o.sha256) AS sha256, s.name AS source
  FROM answers a CROSS JOIN answer_holds h ON h.answer_id = a.id CROSS JOIN links l ON l.result_id = h.result_id
  CROSS JOIN objects o ON o.id = l.object_id CROSS JOIN sources s ON s.id = o.source_id
  WHERE a.topic_id = (${TOPIC}) AND a.hash = unhex(?) AND a.data != ?`;

type Found = { id: number; data: Buffer } | undefined;

/** The pipeline's answer store. It matches the interface in pipeline/results.ts, which the ledger may not import. */
export class Answers {
  constructor(private readonly db: Database) {}

  recall(node: string, topic: string, hashes: string[], sinceMs: number): Found[] {
    return this.db.write(() => {
      const found = this.peek(node, topic, hashes, sinceMs);
      // Claim it for this run. Otherwise another run, as it ends, could collect it before our result refers to it.
      const claim = `UPDATE answers SET idle_since = ${NEWEST_RUN} WHERE id = ? AND idle_since IS NOT NULL`;
      for (const answer of found) if (answer) this.db.run(claim, answer.id);
      return found;
    });
  }

  /** Like `recall`, but it writes nothing. */
  peek(node: string, topic: string, hashes: string[], sinceMs: number): Found[] {
    const sql = `SELECT id, data FROM answers WHERE topic_id = (${TOPIC}) AND hash = unhex(?) AND created_ms >= ?`;
    return hashes.map((hash) => this.db.get(sql, node, topic, hash, sinceMs));
  }

  keep(node: string, topic: string, answers: { hash: string; data: Buffer }[]): number[] {
    return this.db.write(() => {
      this.db.run("INSERT OR IGNORE INTO topics VALUES (NULL, ?, ?)", node, topic);
      // Other files may have the same text, and an answer that is computed again replaces theirs too.
      logFiles(
        this.db,
        answers.flatMap(({ hash, data }) =>
          this.db.all<ChangedFile>(HOLDERS_OF_OTHER, node, topic, hash, data),
        ),
      );
      const sql = `INSERT INTO answers VALUES (NULL, (${TOPIC}), unhex(?), ?, ${NEWEST_RUN}, ?)
        ON CONFLICT (topic_id, hash) DO UPDATE SET created_ms = excluded.created_ms, data = excluded.data,
          idle_since = iif(idle_since IS NULL, NULL, excluded.idle_since) RETURNING id`;
      return answers.map(({ hash, data }) =>
        this.db.value<number>(sql, node, topic, hash, Date.now(), data)!,
      );
    });
  }

  addReferences(resultId: number, answerIds: readonly number[]): void {
    for (const id of answerIds) {
      this.db.run("INSERT INTO answer_holds VALUES (?, ?)", resultId, id);
      this.db.run("UPDATE answers SET idle_since = NULL WHERE id = ? AND idle_since IS NOT NULL", id);
    }
  }

  /** Removes the unused results' references to answers, then drops the unused answers. */
  collect(): void {
    const leaving = `result_id IN (SELECT id FROM results WHERE ${UNUSED})`;
    this.db.run(
      `UPDATE answers SET idle_since = ${RELEASED} WHERE id IN (SELECT answer_id FROM answer_holds WHERE ${leaving})
       AND NOT EXISTS (SELECT 1 FROM answer_holds WHERE answer_id = answers.id AND NOT ${leaving})`,
    );
    this.db.run(`DELETE FROM answer_holds WHERE ${leaving}`);
    this.db.run(`DELETE FROM answers WHERE ${UNUSED}`);
    this.db.run("DELETE FROM topics WHERE NOT EXISTS (SELECT 1 FROM answers WHERE topic_id = topics.id)");
  }
}
