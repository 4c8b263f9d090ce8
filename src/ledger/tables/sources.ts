import { createHash, randomBytes } from "node:crypto";
import type { SourceConfig } from "../../config/schema.js";
import { provenanceGraph } from "../../rdf/iri.js";
import type { Database } from "../database.js";
import { logFiles } from "../graph/change-log.js";
import { ensureGraph } from "../graph/graphs.js";

/** What is remembered of a source's settings: no credentials, and never `delete_from_input`. */
export type Settings = Omit<
  SourceConfig,
  | "s3"
  | "output_s3"
  | "azure"
  | "output_azure"
  | "secret_location"
  | "delete_from_input"
  | "allow_unguarded_delete"
>;

export interface NewSource {
  name: string;
  root: string;
  /** The key, if the source is a single file. */
  only: string | null;
  settings: Settings;
}

export interface StoredSource extends NewSource {
  id: number;
  /** What archives know it by, whatever its name, location or graph. */
  uid: string;
  /** The ids of sources in archives whose objects it has taken over. */
  continues: string[];
  /** The file system that its folder was on at the last listing that was trusted. */
  device: string | null;
  /** How many objects were present after that listing, or at the peak since. Null unless a run has begun since. */
  presentBefore: number | null;
  /** 1 from the start of a rebuild until one reaches its end. */
  rebuilding: number;
  /** The id that the rebuild was told to take from the archive. */
  rebuildFrom: string | null;
  /** The graphs that no step could write into at its last run: the name of their list. */
  reservedGraphs: string | null;
  /**
   * From the last complete listing: how many removals were held back, and how many objects the filters did not cover.
   */
  heldRemovals: number;
  outsideFilters: number;
  lastSuccessMs: number | null;
}

/** The part of a source's row that an ordinary run does not change. */
export type SourceIdentity = Pick<StoredSource, "id" | "uid" | "name" | "only" | "settings">;

/** The settings that shape what the graph says of an object. */
export interface Profile {
  id: number;
  sourceId: number;
  graph: string;
  processor: string;
  pipelineId: string;
  /** The archive's root, or "". */
  archive: string;
}

const PROFILES =
  "SELECT id, source_id AS sourceId, graph, processor, pipeline_id AS pipelineId, archive FROM profiles";

const SOURCES = `SELECT id, uid, continues, name, root, only, settings, device, present_before AS presentBefore,
  rebuilding, rebuild_from AS rebuildFrom, reserved_graphs AS reservedGraphs, held_removals AS heldRemovals,
  outside_filters AS outsideFilters, last_success_ms AS lastSuccessMs FROM sources`;

type Row = Omit<StoredSource, "settings" | "continues"> & { settings: string; continues: string };

const parse = (row: Row): StoredSource => ({
  ...row,
  settings: JSON.parse(row.settings) as Settings,
  continues: JSON.parse(row.continues) as string[],
});

const newUid = () => randomBytes(8).toString("hex");

const listNames = new WeakMap<readonly string[], string>();

/** The name of a list of reserved graphs, which must not change afterwards. */
export function nameOfGraphList(graphs: readonly string[]): string {
  if (!listNames.has(graphs))
    listNames.set(graphs, createHash("sha256").update(JSON.stringify(graphs)).digest("hex").slice(0, 16));
  return listNames.get(graphs)!;
}

export class Sources {
  #identities?: { stamp: Buffer; all: SourceIdentity[]; byJson: Map<string, Settings> };

  constructor(private readonly db: Database) {}

  /** It gives the same array until any process changes one of them, and the same `settings` until those change. */
  identities(): readonly SourceIdentity[] {
    const last = this.#identities;
    const stamp = this.db.value<Buffer>("SELECT stamp FROM sources_stamp")!;
    if (last?.stamp.equals(stamp)) return last.all;
    const byJson = new Map<string, Settings>();
    const all = this.db
      .all<Pick<Row, keyof SourceIdentity>>("SELECT id, uid, name, only, settings FROM sources ORDER BY name")
      .map((row) => {
        const settings = last?.byJson.get(row.settings) ?? (JSON.parse(row.settings) as Settings);
        byJson.set(row.settings, settings);
        return { ...row, settings };
      });
    this.#identities = { stamp, all, byJson };
    return all;
  }

  all(): StoredSource[] {
    return this.db.all<Row>(`${SOURCES} ORDER BY name`).map(parse);
  }

  byId(id: number): StoredSource | undefined {
    const row = this.db.get<Row>(`${SOURCES} WHERE id = ?`, id);
    return row && parse(row);
  }

  /** The id of the source of that name, which is added if there is none. */
  add({ name, root, only, settings }: NewSource): number {
    return this.db.write(
      () =>
        this.db.value<number>("SELECT id FROM sources WHERE name = ?", name) ??
        this.db.run(
          "INSERT INTO sources (uid, name, root, only, settings) VALUES (?, ?, ?, ?, ?)",
          newUid(),
          name,
          root,
          only,
          JSON.stringify(settings),
        ).id,
    );
  }

  update(id: number, { name, root, only, settings }: NewSource): void {
    this.db.run(
      "UPDATE sources SET name = ?, root = ?, only = ?, settings = ? WHERE id = ?",
      name,
      root,
      only,
      JSON.stringify(settings),
      id,
    );
  }

  /** All at once, since one may take the name that another gives up. */
  rename(sources: { id: number; name: string }[]): void {
    if (sources.length === 0) return;
    this.db.write(() => {
      for (const { id, name } of sources) {
        const hashes = this.db.values<string>(
          `SELECT sha256 FROM objects WHERE source_id = :id
           UNION SELECT m.sha256 FROM objects o JOIN members m ON m.object_id = o.id WHERE source_id = :id`,
          { id },
        );
        // A file's description names its sources, and an output may be limited to either name.
        for (const source of [this.byId(id)!.name, name])
          logFiles(
            this.db,
            hashes.map((sha256) => ({ sha256, source })),
          );
      }
      for (const { id } of sources) this.db.run("UPDATE sources SET name = ' ' || id WHERE id = ?", id);
      const sql =
        "UPDATE sources SET name = @name, settings = json_set(settings, '$.name', @name) WHERE id = @id";
      for (const { id, name } of sources) this.db.run(sql, { id, name });
    });
  }

  listingBegun(id: number, present: number): void {
    const sql = "UPDATE sources SET present_before = ? WHERE id = ? AND present_before IS NULL";
    this.db.write(() => this.db.run(sql, present, id));
  }

  /** What runs add between listings counts towards the total that a mass removal is measured against. */
  notePeak(id: number): void {
    const sql = `UPDATE sources SET present_before = max(present_before,
      (SELECT count(*) FROM objects WHERE source_id = @id AND state = 'present')) WHERE id = @id AND held_removals = 0`;
    this.db.write(() => this.db.run(sql, { id }));
  }

  listingBelieved(id: number, device: string | undefined): void {
    const sql = "UPDATE sources SET device = ?, present_before = NULL WHERE id = ?";
    this.db.write(() => this.db.run(sql, device ?? null, id));
  }

  setUnlisted(id: number, { refused, outside }: { refused: number; outside: number }): void {
    const sql = "UPDATE sources SET held_removals = ?, outside_filters = ? WHERE id = ?";
    this.db.write(() => this.db.run(sql, refused, outside, id));
  }

  setRebuilding(id: number, rebuilding: boolean, from: string | null = null): void {
    const sql = "UPDATE sources SET rebuilding = ?, rebuild_from = ? WHERE id = ?";
    this.db.write(() => this.db.run(sql, Number(rebuilding), from, id));
  }

  setReservedGraphs(id: number, graphs: readonly string[]): void {
    const [before, name] = [this.byId(id)!.reservedGraphs, nameOfGraphList(graphs)];
    if (!this.db.value("SELECT 1 FROM graph_lists WHERE name = ?", name))
      this.db.run("INSERT INTO graph_lists VALUES (?, ?)", name, JSON.stringify(graphs));
    this.db.run("UPDATE sources SET reserved_graphs = ? WHERE id = ?", name, id);
    this.#releaseGraphList(before);
  }

  graphList(name: string | null): string[] {
    return JSON.parse(
      this.db.value("SELECT graphs FROM graph_lists WHERE name = ?", name) ?? "[]",
    ) as string[];
  }

  #releaseGraphList(name: string | null): void {
    const sql =
      "DELETE FROM graph_lists WHERE name = :name AND NOT EXISTS (SELECT 1 FROM sources WHERE reserved_graphs = :name)";
    this.db.run(sql, { name });
  }

  setUid(id: number, uid = newUid()): string {
    this.db.write(() => this.db.run("UPDATE sources SET uid = ? WHERE id = ?", uid, id));
    return uid;
  }

  addContinued(id: number, uids: readonly string[]): void {
    const all = [...new Set([...this.byId(id)!.continues, ...uids])].sort();
    this.db.write(() =>
      this.db.run("UPDATE sources SET continues = ? WHERE id = ?", JSON.stringify(all), id),
    );
  }

  forgottenUids(): string[] {
    return this.db.values("SELECT uid FROM forgotten_sources");
  }

  /** Its objects must have been dropped first. */
  remove(id: number): void {
    for (const table of ["profiles", "stalls", "origins", "record_positions", "unsettled_keys"])
      this.db.run(`DELETE FROM ${table} WHERE source_id = ?`, id);
    const { uid, continues, reservedGraphs } = this.byId(id)!;
    for (const each of [uid, ...continues])
      this.db.run("INSERT OR IGNORE INTO forgotten_sources VALUES (?)", each);
    this.db.run("DELETE FROM sources WHERE id = ?", id);
    this.#releaseGraphList(reservedGraphs);
  }

  ensureProfile(profile: Omit<Profile, "id">): Profile {
    const { sourceId, graph, processor, pipelineId, archive } = profile;
    return this.db.write(() => {
      ensureGraph(this.db, graph, "source");
      ensureGraph(this.db, provenanceGraph(graph), "provenance");
      const id =
        this.findProfile(profile)?.id ??
        this.db.run(
          "INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?, ?, 0)",
          sourceId,
          graph,
          processor,
          pipelineId,
          archive,
        ).id;
      return { ...profile, id };
    });
  }

  findProfile({ sourceId, graph, processor, pipelineId, archive }: Omit<Profile, "id">): Profile | undefined {
    return this.db.get(
      `${PROFILES} WHERE source_id = ? AND graph = ? AND processor = ? AND pipeline_id = ? AND archive = ?`,
      sourceId,
      graph,
      processor,
      pipelineId,
      archive,
    );
  }

  profile(id: number): Profile {
    return this.db.get<Profile>(`${PROFILES} WHERE id = ?`, id)!;
  }

  isOfFormat1(profileId: number): boolean {
    return this.db.value("SELECT of_format1 FROM profiles WHERE id = ?", profileId) === 1;
  }

  profiles(sourceId: number): Profile[] {
    return this.db.all(`${PROFILES} WHERE source_id = ?`, sourceId);
  }

  dropUnusedProfiles({ id, sourceId }: Profile): void {
    this.db.run(
      "DELETE FROM profiles WHERE source_id = ? AND id != ? AND NOT EXISTS (SELECT 1 FROM objects WHERE profile_id = profiles.id)",
      sourceId,
      id,
    );
  }
}
