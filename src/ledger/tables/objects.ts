import { type Database, paged } from "../database.js";
import { fromJson, toJson } from "../packing.js";
import { columnsOf, type ObjectState, type Phase, type PhaseColumns, phaseOf } from "./phases.js";
import { SettledPages } from "./settled-pages.js";

/**
 * Why a run must look at an object although nothing changed. A number: one of its results expires at that time.
 * "now": its steps must run again. "ask_store": the store has yet to be asked whether another program has a File for
 * it.
 */
export type Due = number | "now" | "ask_store" | null;

export interface Cause {
  step: string | null;
  node?: string;
  code: string;
  class?: string;
  message: string;
  permanent: boolean;
  /** The key of the member that failed. */
  key?: string;
  /** The file is reported as unread or stale, and not as failed. */
  tolerated?: boolean;
  /** Its step was stopped for the whole run, through no fault of this object. */
  halts?: true;
}

export interface Failure {
  causes: Cause[];
  attempts: number;
  sinceMs: number;
  /** Not set if every cause is permanent. */
  retryAtMs?: number;
  /** Identifies the pipeline and limits under which it failed. If they change, it is tried again at once. */
  settings: string;
  /** Set if the earlier facts of a step that failed are still in the graph. */
  keptFacts?: boolean;
}

export interface NewObject {
  sourceId: number;
  profileId: number;
  key: string;
  iri: string;
  sha256: string;
  size: number;
  mediaType: string;
  modifiedMs: number;
  version: string;
  metadata: Record<string, string>;
  phase: Phase;
  /** The root of the archive that has its copy. */
  archive: string | null;
  /** Another program's File that stands for its content. */
  linkedTo: string | null;
  due: Due;
  failure?: Failure;
  /** Its place among the versions of its key; the highest is the newest. Left out, it becomes the newest. */
  sequence?: number;
  /** The IRI of its key's newest version, unless it is the newest itself. Each commit updates this. */
  replacedBy?: string | null;
  /** An older version that a versioned bucket showed only once a newer one had been deleted. */
  surfaced?: boolean;
  /** It was replaced, so what steps said of it is not in the graph, and no step runs for it. */
  withdrawn?: boolean;
}

export interface StoredObject extends Required<Omit<NewObject, "failure">> {
  id: number;
  failure?: Failure;
}

/** An object's reference to a step's result. If it is published, the result's quads are in the object's graph. */
export interface Link {
  resultId: number;
  stepId: string;
  published: boolean;
  /** The hash of the member that the result is about. Not set for the object's own file. */
  member?: string;
}

export function linksByMember(links: Link[]): Map<Link["member"], Link[]> {
  const groups = new Map<Link["member"], Link[]>();
  for (const link of links)
    (groups.get(link.member) ?? groups.set(link.member, []).get(link.member)!).push(link);
  return groups;
}

type Row = Omit<StoredObject, "phase" | "due" | "surfaced" | "withdrawn" | "metadata" | "failure"> &
  PhaseColumns & { dueMs: number | null; surfaced: number; withdrawn: number } & Record<
    "metadata" | "failure",
    string | null
  >;

const SELECT = `SELECT id, source_id AS sourceId, profile_id AS profileId, key, iri, sha256, size,
  media_type AS mediaType, modified_ms AS modifiedMs, version, metadata, state, deleting, archive,
  consumed_before AS consumedBefore, linked_to AS linkedTo, due_ms AS dueMs, failure, sequence,
  replaced_by AS replacedBy, surfaced, stand_in AS standIn, withdrawn FROM objects`;

/** Word for word the condition of the index objects_watched. */
const WATCHED = "(due_ms IS NOT NULL OR failure IS NOT NULL OR linked_to IS NOT NULL OR deleting)";
const PAGE = 1000;

/** In the column due_ms, these are stored as the two earliest times. */
const DUE_WORDS = ["ask_store", "now"] as const;

const parse = ({ state, deleting, consumedBefore, standIn, dueMs, ...row }: Row): StoredObject => ({
  ...row,
  phase: phaseOf({ state, deleting, consumedBefore, standIn }),
  due: dueMs === null ? null : (DUE_WORDS[dueMs] ?? dueMs),
  metadata: fromJson(row.metadata) ?? {},
  surfaced: row.surfaced === 1,
  withdrawn: row.withdrawn === 1,
  failure: fromJson(row.failure),
});

/** The rows of objects. Only a commit may call `save`, `setReplacedBy` and `delete`, since quads are derived from these rows. */
export class Objects {
  readonly pages: SettledPages;

  constructor(private readonly db: Database) {
    this.pages = new SettledPages(db);
  }

  byId(id: number): StoredObject | undefined {
    return this.#one("id = ?", id);
  }

  byIri({ sourceId, sha256, iri }: Pick<NewObject, "sourceId" | "sha256" | "iri">): StoredObject | undefined {
    return this.#one("sha256 = ? AND iri = ? AND source_id = ?", sha256, iri, sourceId);
  }

  present(sourceId: number, key: string): StoredObject | undefined {
    return this.#one("source_id = ? AND key = ? AND state = 'present'", sourceId, key);
  }

  /** The consumed and gone objects of a key. */
  past(sourceId: number, key: string): StoredObject[] {
    const sql = `${SELECT} INDEXED BY objects_past WHERE source_id = ? AND key = ? AND state != 'present'`;
    return this.db.all<Row>(sql, sourceId, key).map(parse);
  }

  /** Every object of a key, newest first. */
  versions(sourceId: number, key: string): StoredObject[] {
    const sql = `${SELECT} INDEXED BY objects_present WHERE source_id = ? AND key = ? AND state = 'present'`;
    return [...this.db.all<Row>(sql, sourceId, key).map(parse), ...this.past(sourceId, key)].sort(
      (a, b) => b.sequence - a.sequence || (a.iri < b.iri ? 1 : -1),
    );
  }

  /** The id of the present object at that key, if it is just as listed and nothing else is to be done about it. */
  upToDate(
    profile: { id: number; sourceId: number },
    location: string,
    listed: { key: string; version?: string; modifiedMs?: number },
  ): number | undefined {
    if (listed.version === undefined) return undefined;
    // Left to itself, SQLite may take the index by profile, and so read every object for each key.
    return this.db.value<number>(
      `SELECT id FROM objects INDEXED BY objects_present WHERE source_id = ? AND key = ? AND state = 'present' AND version = ?
         AND modified_ms = ifnull(?, modified_ms) AND profile_id = ? AND iri = ? || '#' || substr(sha256, 1, 16) AND NOT ${WATCHED}`,
      profile.sourceId,
      listed.key,
      listed.version,
      listed.modifiedMs ?? null,
      profile.id,
      location,
    );
  }

  /** Every object that is added from now on has a higher id. */
  highestId(): number {
    return this.db.value<number>("SELECT ifnull(max(id), 0) FROM objects")!;
  }

  countPresent(sourceId: number): number {
    return this.db.value<number>(
      "SELECT count(*) FROM objects WHERE source_id = ? AND state = 'present'",
      sourceId,
    )!;
  }

  presentKeys(sourceId: number): Iterable<{ id: number; key: string }> {
    return paged<{ id: number; key: string }>((last) =>
      this.db.all(
        `SELECT id, key FROM objects WHERE source_id = ? AND state = 'present' AND key > ? ORDER BY key LIMIT ${PAGE}`,
        sourceId,
        last?.key ?? "",
      ),
    );
  }

  /** Objects that have a failure, an expiry, an intent to delete or another program's File. */
  watched(sourceId: number): Iterable<StoredObject> {
    return this.#many(`source_id = ? AND ${WATCHED}`, sourceId);
  }

  ofProfile(profileId: number): Iterable<StoredObject> {
    return this.#many("profile_id = ?", profileId);
  }

  /** How many there are, and the key of one. */
  countOfProfile(profileId: number): { count: number; key?: string } {
    return this.db.get(
      "SELECT count(*) AS count, min(key) AS key FROM objects WHERE profile_id = ?",
      profileId,
    )!;
  }

  *ofSource(sourceId: number): Iterable<StoredObject> {
    for (const id of this.#profilesOf(sourceId)) yield* this.ofProfile(id);
  }

  /** The objects with a result whose quads name a graph. Where such quads go depends on which graphs are reserved. */
  *namingGraphs(sourceId: number): Iterable<StoredObject> {
    const naming = `EXISTS (SELECT 1 FROM links CROSS JOIN results r ON r.id = result_id
      WHERE object_id = objects.id AND instr(r.key, ' reserved='))`;
    for (const id of this.#profilesOf(sourceId)) yield* this.#many(`profile_id = ? AND ${naming}`, id);
  }

  ofRun(profileId: number, runId: number): Iterable<StoredObject> {
    return this.#many("profile_id = ? AND run_id = ?", profileId, runId);
  }

  /** One object for each archived copy that the source's objects name. */
  *oneForEachCopy(sourceId: number): Iterable<StoredObject> {
    // SQLite takes the id from the row that has the least IRI.
    const ids = this.db.values<number>(
      `SELECT id FROM (SELECT id, min(iri) FROM objects INDEXED BY objects_by_profile
         WHERE profile_id IN (SELECT id FROM profiles WHERE source_id = ?) AND archive IS NOT NULL
         GROUP BY sha256, archive) ORDER BY id`,
      sourceId,
    );
    for (const id of ids) yield this.byId(id)!;
  }

  ofFile(sha256: string, limit = -1): StoredObject[] {
    return this.db.all<Row>(`${SELECT} WHERE sha256 = ? ORDER BY iri LIMIT ?`, sha256, limit).map(parse);
  }

  /** The distinct hashes that start with these digits; at most two, which is enough to see an ambiguity. */
  hashesStarting(digits: string): string[] {
    return this.db.values(
      "SELECT DISTINCT sha256 FROM objects WHERE sha256 >= ? AND sha256 < ? LIMIT 2",
      digits,
      `${digits}g`,
    );
  }

  hashesAt(location: string): string[] {
    return this.db.values(
      "SELECT DISTINCT sha256 FROM objects WHERE iri > ? AND iri < ?",
      `${location}#`,
      `${location}$`,
    );
  }

  tally(sourceId: number): Record<ObjectState | "files", number> {
    return this.db.get(
      `SELECT count(*) FILTER (WHERE state = 'present') AS present, count(*) FILTER (WHERE state = 'consumed') AS consumed,
         count(*) FILTER (WHERE state = 'gone') AS gone, count(DISTINCT sha256) AS files
       FROM objects WHERE profile_id IN (SELECT id FROM profiles WHERE source_id = ?)`,
      sourceId,
    )!;
  }

  links(objectId: number): Link[] {
    return this.db
      .all<Omit<Link, "published" | "member"> & { published: number; member: string | null }>(
        "SELECT result_id AS resultId, step_id AS stepId, published, member FROM links WHERE object_id = ?",
        objectId,
      )
      .map(({ member, ...link }) => ({
        ...link,
        published: link.published === 1,
        ...(member && { member }),
      }));
  }

  hasFacts(objectId: number): boolean {
    return this.db.value("SELECT 1 FROM links WHERE object_id = ? AND published", objectId) !== undefined;
  }

  setReplacedBy(id: number, iri: string | null): void {
    this.db.run("UPDATE objects SET replaced_by = ? WHERE id = ?", iri, id);
  }

  save(id: number | undefined, object: NewObject & { sequence: number }, runId: number | undefined): number {
    const { state, deleting, consumedBefore, standIn } = columnsOf(object.phase);
    if (id !== undefined) this.pages.dropPageOf(id);
    return this.db.run(
      "INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      id ?? null,
      object.sourceId,
      object.profileId,
      runId ?? null,
      object.key,
      object.iri,
      object.sha256,
      object.size,
      object.mediaType,
      object.modifiedMs,
      object.version,
      Object.keys(object.metadata).length > 0 ? toJson(object.metadata) : null,
      state,
      deleting,
      consumedBefore,
      object.archive,
      object.linkedTo,
      typeof object.due === "string" ? DUE_WORDS.indexOf(object.due) : object.due,
      toJson(object.failure),
      object.sequence,
      object.replacedBy ?? null,
      Number(object.surfaced ?? false),
      standIn,
      Number(object.withdrawn ?? false),
    ).id;
  }

  delete(id: number): void {
    this.db.run("DELETE FROM objects WHERE id = ?", id);
  }

  #profilesOf(sourceId: number): number[] {
    return this.db.values("SELECT id FROM profiles WHERE source_id = ?", sourceId);
  }

  #one(where: string, ...params: unknown[]): StoredObject | undefined {
    const row = this.db.get<Row>(`${SELECT} WHERE ${where}`, ...params);
    return row && parse(row);
  }

  #many(where: string, ...params: unknown[]): Iterable<StoredObject> {
    return paged<StoredObject>((last) =>
      this.db
        .all<Row>(`${SELECT} WHERE ${where} AND id > ? ORDER BY id LIMIT ${PAGE}`, ...params, last?.id ?? 0)
        .map(parse),
    );
  }
}
