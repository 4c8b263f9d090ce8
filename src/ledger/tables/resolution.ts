// What `resolve` keeps for each graph and file. Its names are in names.ts.
import { splitStatement, splitTriple, type Triple } from "../../rdf/statement.js";
import { type Database, paged } from "../database.js";
import type { Graph } from "../graph/graphs.js";
import { ENTITY_PREFIX, fragmentParts, type Renames } from "../graph/renames.js";
import { toJson } from "../packing.js";

/** In the order in which they are worked off. Each stage queues work only for itself and later ones. */
export const STAGES = ["evidence", "tallies", "form", "name", "rename"] as const;
export type Stage = (typeof STAGES)[number];

export interface ResolveSettings {
  /** JSON. */
  decisions: string;
  link: string | null;
  /** The predicates that `link` reads, in angle brackets, as JSON. Null if it may read any. */
  linkReads: string | null;
}

const FILE = "WHERE graph_id = ? AND sha256 = ?";

export class Resolution {
  constructor(private readonly db: Database) {}

  isInUse(): boolean {
    return this.db.value("SELECT 1 FROM resolve_steps") !== undefined;
  }

  graphs(): Graph[] {
    return this.db.all("SELECT graphs.* FROM graphs JOIN resolve_settings ON graph_id = id ORDER BY id");
  }

  /** `linkChanges` counts every change to what `link` reads, and `linkAnswered` is its value at the last answer. */
  settings(graphId: number): (ResolveSettings & { linkChanges: number; linkAnswered: number }) | undefined {
    return this.db.get(
      `SELECT decisions, link, link_reads AS linkReads, link_changes AS linkChanges, link_answered AS linkAnswered
       FROM resolve_settings WHERE graph_id = ?`,
      graphId,
    );
  }

  /** Whether the graph's entities are as a clean run would leave them. */
  isSettled(graphId: number): boolean {
    return !this.hasQueued(graphId) && !this.linkIsDue(graphId);
  }

  /** With no names, there is nothing to link. */
  linkIsDue(graphId: number): boolean {
    const sql = `SELECT 1 FROM resolve_settings WHERE graph_id = ? AND link_changes > link_answered AND (
      EXISTS (SELECT 1 FROM resolve_queue WHERE graph_id = ?) OR EXISTS (SELECT 1 FROM names WHERE graph_id = ?))`;
    return this.db.value(sql, graphId, graphId, graphId) !== undefined;
  }

  configure(graphId: number, node: string, { decisions, link, linkReads }: ResolveSettings): void {
    this.db.run("INSERT OR IGNORE INTO resolve_steps VALUES (?)", node);
    this.db.run(
      `INSERT INTO resolve_settings VALUES (?, ?, ?, ?, 1, 0) ON CONFLICT DO UPDATE SET decisions = excluded.decisions,
         link = excluded.link, link_reads = excluded.link_reads, link_changes = link_changes + (link IS NOT excluded.link)`,
      graphId,
      decisions,
      link,
      linkReads,
    );
  }

  /** False, with nothing changed, if there have been more changes than that: the answer is out of date. */
  linkAnswered(graphId: number, changes: number): boolean {
    const sql =
      "UPDATE resolve_settings SET link_answered = link_changes WHERE graph_id = ? AND link_changes = ?";
    return this.db.run(sql, graphId, changes).changes > 0;
  }

  /** Called by a commit for each fragment that came or left. */
  fragmentMoved(graphId: number, sha256: string, resultId: number): void {
    const isEvidence = "SELECT 1 FROM results JOIN resolve_steps USING (node) WHERE id = ?";
    if (this.db.value(isEvidence, resultId)) return this.enqueue(graphId, "evidence", sha256);
    const { link, linkReads = null } = this.settings(graphId) ?? {};
    if (!link) return;
    const reads = linkReads === null ? undefined : (JSON.parse(linkReads) as string[]);
    for (const batch of this.#seenByLink(resultId, reads)) {
      if (batch.length === 0) continue;
      return void this.db.run(
        "UPDATE resolve_settings SET link_changes = link_changes + 1 WHERE graph_id = ?",
        graphId,
      );
    }
  }

  /** What steps said of the graph's files, before any renaming, and without entities: all that `link` sees. */
  *triplesForLink(graphId: number, reads: string[] | undefined): Generator<Triple[]> {
    const fragments = paged<{ sha256: string; id: number }>((last) =>
      this.db.all(
        "SELECT sha256, result_id AS id FROM fragments WHERE graph_id = ? AND (sha256, result_id) > (?, ?) ORDER BY 1, 2 LIMIT 1000",
        graphId,
        last?.sha256 ?? "",
        last?.id ?? 0,
      ),
    );
    for (const { id } of fragments) yield* this.#seenByLink(id, reads);
  }

  *#seenByLink(resultId: number, reads: string[] | undefined): Generator<Triple[]> {
    for (const kind of ["shared", "nodes"] as const) {
      for (const batch of fragmentParts(this.db, resultId, kind, undefined)) {
        yield batch.filter((statement) => {
          const [subject, predicate, object] = splitTriple(statement);
          const ofEntity = subject.startsWith(ENTITY_PREFIX) || object.startsWith(ENTITY_PREFIX);
          return (
            !ofEntity && (reads?.includes(predicate) ?? true) && splitStatement(statement).graph === undefined
          );
        });
      }
    }
  }

  enqueue(graphId: number, stage: Stage, item: string): void {
    this.db.run("INSERT OR IGNORE INTO resolve_queue VALUES (?, ?, ?)", graphId, STAGES.indexOf(stage), item);
  }

  /** Takes the next item off the queue. */
  dequeue(graphId: number): { stage: Stage; item: string } | undefined {
    const next = this.db.get<{ stage: number; item: string }>(
      "SELECT stage, item FROM resolve_queue WHERE graph_id = ? ORDER BY stage, item LIMIT 1",
      graphId,
    );
    if (next) this.skip(graphId, STAGES[next.stage]!, next.item);
    return next && { stage: STAGES[next.stage]!, item: next.item };
  }

  skip(graphId: number, stage: Stage, item: string): void {
    this.db.run(
      "DELETE FROM resolve_queue WHERE graph_id = ? AND stage = ? AND item = ?",
      graphId,
      STAGES.indexOf(stage),
      item,
    );
  }

  hasQueued(graphId: number): boolean {
    return this.db.value("SELECT 1 FROM resolve_queue WHERE graph_id = ?", graphId) !== undefined;
  }

  /** The results of resolve steps that the file has in the graph, in an order that history does not change. */
  evidenceResults(graphId: number, sha256: string): number[] {
    return this.db.values(
      `SELECT result_id FROM fragments JOIN results ON results.id = result_id JOIN resolve_steps USING (node) ${FILE} ORDER BY value_sha256`,
      graphId,
      sha256,
    );
  }

  /** As JSON. */
  countedEvidence(graphId: number, sha256: string): string | null {
    return (
      this.db.value<string | null>(`SELECT evidence FROM resolved_files ${FILE}`, graphId, sha256) ?? null
    );
  }

  setCountedEvidence(graphId: number, sha256: string, evidence: string | null): void {
    const sql =
      "INSERT INTO resolved_files VALUES (?, ?, ?, NULL) ON CONFLICT DO UPDATE SET evidence = excluded.evidence";
    this.db.run(sql, graphId, sha256, evidence);
    this.#dropIfEmpty(graphId, sha256);
  }

  /** Only a commit may call this and the next. */
  setRenames(graphId: number, sha256: string, renames: Renames | undefined): void {
    this.db.run(`UPDATE resolved_files SET renames = ? ${FILE}`, toJson(renames), graphId, sha256);
    this.#dropIfEmpty(graphId, sha256);
  }

  /** Gives the triples that it had before. */
  swapEntity(graphId: number, head: string, triples: Triple[]): Triple[] {
    const sql = "DELETE FROM resolved_entities WHERE graph_id = ? AND head = ? RETURNING triples";
    const before = this.db.value<string>(sql, graphId, head);
    if (triples.length > 0)
      this.db.run("INSERT INTO resolved_entities VALUES (?, ?, ?)", graphId, head, triples.join("\n"));
    return before?.split("\n") ?? [];
  }

  /** The fragments of the resolved entities that a file names. */
  entitiesOfFile(graphId: number, sha256: string): Triple[] {
    const sql = `SELECT DISTINCT triples FROM json_each(?, '$.names') named
      CROSS JOIN names ON names.graph_id = ? AND name = named.value ->> 'name' JOIN resolved_entities USING (graph_id, head)`;
    const fragments = this.db.values<string>(sql, this.countedEvidence(graphId, sha256), graphId);
    return fragments.flatMap((triples) => triples.split("\n"));
  }

  #dropIfEmpty(graphId: number, sha256: string): void {
    this.db.run(
      `DELETE FROM resolved_files ${FILE} AND evidence IS NULL AND renames IS NULL`,
      graphId,
      sha256,
    );
  }
}
