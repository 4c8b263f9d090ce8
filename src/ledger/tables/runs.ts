import type { Triple } from "../../rdf/statement.js";
import type { Database } from "../database.js";

export interface StoredRun {
  id: number;
  sourceId: number;
  /** Also true of a run that was killed, until someone notices. */
  running: number;
  /** JSON, which the ledger does not look into. */
  manifest: string;
}

/** A key's hash before and after; null where the key was not there. */
export interface KeyChange {
  key: string;
  before: string | null;
  after: string | null;
}

export type KeyChangeKind = "added" | "changed" | "removed";

/** One run may see a key change several times, as in a topic. */
const CHANGES_OF_RUN = `SELECT span.key, oldest.before, newest.after,
    CASE WHEN oldest.before IS NULL THEN 'added' WHEN newest.after IS NULL THEN 'removed' ELSE 'changed' END AS change
  FROM (SELECT key, min(rowid) AS oldest, max(rowid) AS newest FROM events WHERE run_id = @runId GROUP BY key) span
  JOIN events oldest ON oldest.rowid = span.oldest JOIN events newest ON newest.rowid = span.newest
  WHERE oldest.before IS NOT newest.after`;

const SELECT = "SELECT id, source_id AS sourceId, running, manifest FROM runs WHERE manifest IS NOT NULL";

export class Runs {
  constructor(private readonly db: Database) {}

  begin(run: {
    uuid: string;
    sourceId: number;
    graph: string;
    provenance: Triple[];
    manifest: object;
  }): number {
    return this.db.run(
      "INSERT INTO runs (uuid, source_id, running, graph, provenance, manifest) VALUES (?, ?, 1, ?, ?, ?)",
      run.uuid,
      run.sourceId,
      run.graph,
      [...new Set(run.provenance)].join("\n"),
      JSON.stringify(run.manifest),
    ).id;
  }

  update(id: number, manifest: object, { running }: { running: boolean }): void {
    this.db.run(
      "UPDATE runs SET manifest = ?, running = ? WHERE id = ?",
      JSON.stringify(manifest),
      Number(running),
      id,
    );
  }

  succeeded(sourceId: number): void {
    this.db.run("UPDATE sources SET last_success_ms = ? WHERE id = ?", Date.now(), sourceId);
  }

  /** Whether the source's newest run was cut short, or is still going. */
  isUnfinished(sourceId: number): boolean {
    const sql = `SELECT running OR manifest ->> 'status' = 'failed' FROM runs
      WHERE source_id = ? AND manifest IS NOT NULL ORDER BY id DESC LIMIT 1`;
    return this.db.value(sql, sourceId) === 1;
  }

  running(): StoredRun[] {
    return this.db.all("SELECT id, source_id AS sourceId, running, manifest FROM runs WHERE running");
  }

  byId(id: number): StoredRun | undefined {
    return this.db.get(`${SELECT} AND id = ?`, id);
  }

  /** Newest first. */
  list(sourceId: number | undefined, limit: number, beforeId = Number.MAX_SAFE_INTEGER): StoredRun[] {
    return sourceId === undefined
      ? this.db.all(`${SELECT} AND id < ? ORDER BY id DESC LIMIT ?`, beforeId, limit)
      : this.db.all(
          `${SELECT} AND source_id = ? AND id < ? ORDER BY id DESC LIMIT ?`,
          sourceId,
          beforeId,
          limit,
        );
  }

  /** At most two, which is enough to see an ambiguity. */
  starting(uuid: string): StoredRun[] {
    return this.db.all(`${SELECT} AND uuid >= ? AND uuid < ? LIMIT 2`, uuid, `${uuid}~`);
  }

  noteChange(runId: number, { key, before, after }: KeyChange): void {
    this.db.run("INSERT INTO events VALUES (?, ?, ?, ?)", runId, key, before, after);
  }

  /** The net change of each key, over the source's runs after one and up to another. */
  changes(sourceId: number, afterRunId: number, toRunId: number): Iterable<KeyChange> {
    return this.db.all(
      `SELECT span.key, oldest.before, newest.after FROM (
         SELECT key, min(events.rowid) AS oldest, max(events.rowid) AS newest FROM events JOIN runs ON runs.id = run_id
         WHERE source_id = ? AND run_id > ? AND run_id <= ? GROUP BY key) span
       JOIN events oldest ON oldest.rowid = span.oldest JOIN events newest ON newest.rowid = span.newest
       WHERE oldest.before IS NOT newest.after ORDER BY span.key`,
      sourceId,
      afterRunId,
      toRunId,
    );
  }

  /** How many keys a run added, changed and removed. */
  tally(runId: number): Record<KeyChangeKind, number> {
    return this.db.get(
      `SELECT count(*) FILTER (WHERE change = 'added') AS added, count(*) FILTER (WHERE change = 'changed') AS changed,
         count(*) FILTER (WHERE change = 'removed') AS removed FROM (${CHANGES_OF_RUN})`,
      { runId },
    )!;
  }

  /** Those keys, in order. `key` is part of one, as `foldText` gives it. */
  changesOf(
    runId: number,
    only: { change?: KeyChangeKind; key: string; descending: boolean },
    page: { offset: number; limit: number },
  ): (KeyChange & { change: KeyChangeKind })[] {
    return this.db.all(
      `SELECT * FROM (${CHANGES_OF_RUN}) WHERE change = ifnull(@change, change) AND (@key = '' OR instr(fold_key(key), @key))
       ORDER BY key ${only.descending ? "DESC" : "ASC"} LIMIT @limit OFFSET @offset`,
      { runId, change: only.change ?? null, key: only.key, ...page },
    );
  }

  /**
   * Keeps the manifests of the source's newest runs. It also keeps its newest runs that changed something, which idle
   * scheduled runs would soon push out. So no events are missing between two runs that are kept. A run's row stays
   * for as long as its provenance is in the graph.
   */
  prune(sourceId: number, keep: number): void {
    const kept = "SELECT id FROM runs WHERE source_id = @sourceId AND manifest IS NOT NULL";
    const changed = "made > 0 OR EXISTS (SELECT 1 FROM events WHERE run_id = runs.id)";
    for (const id of this.db.values<number>(
      `${kept} AND id NOT IN (${kept} ORDER BY id DESC LIMIT @keep)
         AND id NOT IN (${kept} AND (${changed}) ORDER BY id DESC LIMIT @keep)`,
      { sourceId, keep },
    )) {
      this.db.run("DELETE FROM events WHERE run_id = ?", id);
      this.db.run("UPDATE runs SET manifest = NULL, running = 0 WHERE id = ?", id);
      this.#dropIfUnused(id);
    }
  }

  /** Only a commit may call this. Says whether the run's provenance came into the graph or left it. */
  countMade(
    id: number,
    change: number,
  ): { came: boolean; left: boolean; graph: string; provenance: Triple[] } {
    const { made, graph, provenance } = this.db.get<{ made: number; graph: string; provenance: string }>(
      "UPDATE runs SET made = made + ? WHERE id = ? RETURNING made, graph, provenance",
      change,
      id,
    )!;
    this.#dropIfUnused(id);
    return {
      came: change > 0 && made === change,
      left: change < 0 && made === 0,
      graph,
      provenance: provenance.split("\n"),
    };
  }

  #dropIfUnused(id: number): void {
    this.db.run("DELETE FROM runs WHERE id = ? AND made = 0 AND manifest IS NULL", id);
  }
}
