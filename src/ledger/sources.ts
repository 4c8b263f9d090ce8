import type { SourceConfig } from "../config/schema.js";
import { provenanceGraph } from "../rdf/iri.js";
import type { Database } from "./database.js";
import { ensureGraph } from "./graphs.js";

/** What is remembered of a source's settings: no credentials, and never the wish to delete. */
export type Settings = Omit<
  SourceConfig,
  "s3" | "output_s3" | "delete_from_input" | "allow_unguarded_delete"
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
  /** The file system that its folder was on at the last listing that was believed. */
  device: string | null;
  /** How many objects were present after that listing. Null unless a run has begun since. */
  presentBefore: number | null;
  /** 1 from the start of a rebuild until one reaches its end. */
  rebuilding: number;
  lastSuccessMs: number | null;
}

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

export class Sources {
  constructor(private readonly db: Database) {}

  all(): StoredSource[] {
    return this.db
      .all<Omit<StoredSource, "settings"> & { settings: string }>(
        `SELECT id, name, root, only, settings, device, present_before AS presentBefore, rebuilding,
           last_success_ms AS lastSuccessMs FROM sources ORDER BY name`,
      )
      .map((row) => ({ ...row, settings: JSON.parse(row.settings) as Settings }));
  }

  /** The id of the source of that name, which is added if there is none. */
  add({ name, root, only, settings }: NewSource): number {
    return this.db.write(
      () =>
        this.db.value<number>("SELECT id FROM sources WHERE name = ?", name) ??
        this.db.run(
          "INSERT INTO sources (name, root, only, settings) VALUES (?, ?, ?, ?)",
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

  listingBegun(id: number, present: number): void {
    const sql = "UPDATE sources SET present_before = ? WHERE id = ? AND present_before IS NULL";
    this.db.write(() => this.db.run(sql, present, id));
  }

  listingBelieved(id: number, device: string | undefined): void {
    const sql = "UPDATE sources SET device = ?, present_before = NULL WHERE id = ?";
    this.db.write(() => this.db.run(sql, device ?? null, id));
  }

  setRebuilding(id: number, rebuilding: boolean): void {
    this.db.write(() =>
      this.db.run("UPDATE sources SET rebuilding = ? WHERE id = ?", Number(rebuilding), id),
    );
  }

  /** Its objects must have been dropped first. */
  remove(id: number): void {
    for (const table of ["profiles", "stalls", "origins"])
      this.db.run(`DELETE FROM ${table} WHERE source_id = ?`, id);
    this.db.run("DELETE FROM sources WHERE id = ?", id);
  }

  ensureProfile(profile: Omit<Profile, "id">): Profile {
    const { sourceId, graph, processor, pipelineId, archive } = profile;
    return this.db.write(() => {
      ensureGraph(this.db, graph, "source");
      ensureGraph(this.db, provenanceGraph(graph), "provenance");
      const id =
        this.findProfile(profile)?.id ??
        this.db.run(
          "INSERT INTO profiles VALUES (NULL, ?, ?, ?, ?, ?)",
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
