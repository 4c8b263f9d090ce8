// Format 2: sources and archives have ids, and the versions of a key have an order.
import { createHash } from "node:crypto";
import type Sqlite from "better-sqlite3";
import { pack } from "./packing.js";

/**
 * When a version of format 1 was written, which is all that tells its place among its key's versions. In a folder
 * that is the ctime in its version, since a copy can keep an old mtime.
 */
export function format1Sequence(version: string, modifiedMs: number): number {
  const changedMs = /^\d+:-?\d+:(\d+)\d{6}$/.exec(version)?.[1];
  return changedMs === undefined ? modifiedMs : Number(changedMs);
}

export function defineMigrationFunctions(sqlite: Sqlite.Database): void {
  sqlite.function("pack", pack);
  sqlite.function("format1_sequence", format1Sequence);
  sqlite.function("short_hash", (text: string) =>
    createHash("sha256").update(text).digest("hex").slice(0, 16),
  );
}

export const IDENTITIES_AND_VERSIONS = `
  ALTER TABLE archives ADD COLUMN id TEXT;

  ALTER TABLE sources ADD COLUMN uid TEXT NOT NULL DEFAULT '';
  ALTER TABLE sources ADD COLUMN continues TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE sources ADD COLUMN rebuild_from TEXT;
  ALTER TABLE sources ADD COLUMN reserved_graphs TEXT;
  ALTER TABLE sources ADD COLUMN held_removals INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE sources ADD COLUMN outside_filters INTEGER NOT NULL DEFAULT 0;
  -- Not random: a backup of format 1 that is restored later must come to the same ids.
  UPDATE sources SET uid = short_hash((SELECT id FROM ledger) || ' ' || id);
  CREATE TABLE forgotten_sources (uid TEXT PRIMARY KEY) STRICT;

  -- How far the ledger knows a source's records in an archive.
  CREATE TABLE record_positions (
    source_id INTEGER NOT NULL,
    archive TEXT NOT NULL,
    last_record INTEGER NOT NULL DEFAULT 0,
    description TEXT,
    compared INTEGER NOT NULL DEFAULT 0,
    in_use INTEGER NOT NULL DEFAULT 1,
    format1_ms INTEGER,
    PRIMARY KEY (source_id, archive)
  ) STRICT;
  INSERT INTO record_positions (source_id, archive, format1_ms)
    SELECT source_id, archive, last_record_ms FROM (
      SELECT source_id, archive FROM objects UNION SELECT source_id, archive FROM profiles
      UNION SELECT source_id, archive FROM origins) JOIN sources ON sources.id = source_id
    WHERE archive != '';

  ALTER TABLE objects ADD COLUMN sequence INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE objects ADD COLUMN replaced_by TEXT;
  ALTER TABLE objects ADD COLUMN surfaced INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE objects ADD COLUMN stand_in INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE objects ADD COLUMN withdrawn INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX objects_past ON objects (source_id, key) WHERE state != 'present';
  CREATE INDEX objects_replaced ON objects (source_id, key) WHERE replaced_by IS NOT NULL OR surfaced;

  -- Keys whose versions have changed since a run last decided which of them have their facts in the graph.
  CREATE TABLE unsettled_keys (
    source_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (source_id, key)
  ) STRICT, WITHOUT ROWID;

  UPDATE objects SET sequence = format1_sequence(version, modified_ms);
  UPDATE objects SET sequence = max(sequence, 1 + ifnull((
      SELECT max(sequence) FROM objects past INDEXED BY objects_past
      WHERE past.source_id = objects.source_id AND past.key = objects.key AND past.state != 'present'), 0))
    WHERE state = 'present';
  UPDATE objects SET replaced_by = newest.iri FROM (
      SELECT id, first_value(iri) OVER (PARTITION BY source_id, key ORDER BY sequence DESC, iri DESC) AS iri
      FROM objects) newest
    WHERE newest.id = objects.id AND newest.iri != objects.iri;

  -- The graph gains qm:replacedBy, so the change log must say so.
  CREATE TEMP TABLE gained AS SELECT DISTINCT triple || ' <' || graph || '> .' AS quad FROM (
      SELECT '<' || iri || '> <urn:quadmill:ns#replacedBy> <' || replaced_by || '>' AS triple, graph
      FROM objects JOIN profiles ON profiles.id = profile_id WHERE replaced_by IS NOT NULL) derived
    WHERE NOT EXISTS (SELECT 1 FROM shared WHERE triple = derived.triple
      AND graph_id = (SELECT id FROM graphs WHERE iri = derived.graph));
  INSERT INTO changes (token, added)
    SELECT lower(hex(randomblob(16))), pack(group_concat(quad, char(10))) FROM gained GROUP BY rowid / 2000;
  UPDATE ledger SET quads = quads + (SELECT count(*) FROM gained),
    chars = chars + (SELECT ifnull(sum(length(quad)), 0) FROM gained);
  DROP TABLE gained;

  -- Format 1 took a step's first timeout for permanent.
  UPDATE results SET key = NULL WHERE failure ->> 'code' = 'timeout';
  UPDATE objects SET failure = json_set(failure, '$.retryAtMs', 0) WHERE failure IS NOT NULL
    AND EXISTS (SELECT 1 FROM json_each(failure, '$.causes') WHERE value ->> 'code' = 'timeout');

  -- The last entry of the change log that each follower is known to have. The log is kept for the slowest.
  CREATE TABLE followers (name TEXT PRIMARY KEY, seq INTEGER NOT NULL) STRICT;
  INSERT INTO followers SELECT 'store', published FROM ledger WHERE published IS NOT NULL;
  ALTER TABLE ledger DROP COLUMN published;
  `;
