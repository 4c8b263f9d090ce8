import { RESOLVED_ENTITIES } from "./migration-2-resolve.js";
import { IDENTITIES_AND_VERSIONS } from "./migration-2.js";
import { HISTORY } from "./migration-2-history.js";
import { MEMBERS } from "./migration-2-members.js";
import { RULES } from "./migration-2-rules.js";
import { UNREAD } from "./migration-2-unread.js";
import { CURSORS } from "./migration-3-cursors.js";
import { PAST } from "./migration-3-history.js";
import { OUTPUTS } from "./migration-3-outputs.js";
import { REFUSALS } from "./migration-3-refusals.js";
import { SETTLED_PAGES } from "./migration-3-rows.js";
import { BASES, HASHES_AS_BYTES } from "./migration-4-parts.js";
import { GROWTH } from "./migration-4-growth.js";
import { VECTOR_INDEXES } from "./migration-4-vectors.js";

/**
 * Entry n takes a ledger from format n to format n + 1. Never edit one that was released: add another,
 * and a fixture (test/ledger/format.test.ts).
 */
export const MIGRATIONS: readonly string[] = [
  `
  -- One row. "published" is the last change that a remote store is known to hold.
  CREATE TABLE ledger (id TEXT NOT NULL, quads INTEGER NOT NULL, chars INTEGER NOT NULL, published INTEGER) STRICT;
  INSERT INTO ledger VALUES (lower(hex(randomblob(16))), 0, 0, NULL);

  CREATE TABLE changes (seq INTEGER PRIMARY KEY, token TEXT NOT NULL, added BLOB, removed BLOB) STRICT;
  INSERT INTO changes VALUES (0, lower(hex(randomblob(16))), NULL, NULL);

  CREATE TABLE graphs (iri TEXT PRIMARY KEY, id INTEGER NOT NULL UNIQUE, role TEXT NOT NULL) STRICT;

  CREATE TABLE sources (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    name TEXT NOT NULL UNIQUE,
    root TEXT NOT NULL,
    only TEXT,
    settings TEXT NOT NULL,
    device TEXT,
    present_before INTEGER,
    rebuilding INTEGER NOT NULL DEFAULT 0,
    last_success_ms INTEGER,
    last_record_ms INTEGER NOT NULL DEFAULT 0
  ) STRICT;

  -- The settings that an object was committed under. An object under any but its source's current one is stale.
  CREATE TABLE profiles (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL,
    graph TEXT NOT NULL,
    processor TEXT NOT NULL,
    pipeline_id TEXT NOT NULL,
    archive TEXT NOT NULL,
    UNIQUE (source_id, graph, processor, pipeline_id, archive)
  ) STRICT;

  CREATE TABLE objects (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    source_id INTEGER NOT NULL,
    profile_id INTEGER NOT NULL,
    run_id INTEGER,
    key TEXT NOT NULL,
    iri TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    size INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    modified_ms INTEGER NOT NULL,
    version TEXT NOT NULL,
    metadata TEXT,
    state TEXT NOT NULL,
    deleting INTEGER NOT NULL,
    consumed_before INTEGER NOT NULL,
    archive TEXT,
    linked_to TEXT,
    due_ms INTEGER,
    failure TEXT
  ) STRICT;
  CREATE UNIQUE INDEX objects_by_file ON objects (sha256, iri, source_id);
  CREATE INDEX objects_present ON objects (source_id, key) WHERE state = 'present';
  CREATE INDEX objects_by_profile ON objects (profile_id);
  CREATE INDEX objects_watched ON objects (source_id)
    WHERE due_ms IS NOT NULL OR failure IS NOT NULL OR linked_to IS NOT NULL OR deleting;

  -- Keys whose current version could not be committed.
  CREATE TABLE stalls (
    source_id INTEGER NOT NULL,
    key TEXT NOT NULL,
    version TEXT NOT NULL,
    failure TEXT NOT NULL,
    PRIMARY KEY (source_id, key)
  ) STRICT;

  CREATE TABLE files (
    graph_id INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    run_id INTEGER NOT NULL,
    PRIMARY KEY (graph_id, sha256)
  ) STRICT, WITHOUT ROWID;

  -- "idle_since" is the newest run at the time when no object referred to the result any more.
  CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    key TEXT,
    node TEXT NOT NULL,
    created_ms INTEGER NOT NULL,
    expires_ms INTEGER,
    idle_since INTEGER,
    statements INTEGER NOT NULL,
    failure TEXT,
    value_hash TEXT,
    has_chunks INTEGER NOT NULL DEFAULT 0
  ) STRICT;
  CREATE INDEX results_by_key ON results (key);
  CREATE INDEX results_idle ON results (idle_since) WHERE idle_since IS NOT NULL;

  CREATE TABLE parts (id INTEGER PRIMARY KEY, result_id INTEGER NOT NULL, kind TEXT NOT NULL, data BLOB NOT NULL) STRICT;
  CREATE INDEX parts_by_result ON parts (result_id, kind);

  -- What a step ("node") keeps by the SHA-256 of a text: vectors, and a language model's replies.
  CREATE TABLE topics (id INTEGER PRIMARY KEY AUTOINCREMENT, node TEXT NOT NULL, name TEXT NOT NULL, UNIQUE (node, name)) STRICT;
  CREATE TABLE answers (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    topic_id INTEGER NOT NULL,
    hash BLOB NOT NULL,
    created_ms INTEGER NOT NULL,
    idle_since INTEGER,
    data BLOB NOT NULL,
    UNIQUE (topic_id, hash)
  ) STRICT;
  CREATE INDEX answers_idle ON answers (idle_since) WHERE idle_since IS NOT NULL;
  CREATE TABLE answer_holds (
    result_id INTEGER NOT NULL,
    answer_id INTEGER NOT NULL,
    PRIMARY KEY (result_id, answer_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX answer_holds_by_answer ON answer_holds (answer_id);

  CREATE TABLE links (
    object_id INTEGER NOT NULL,
    result_id INTEGER NOT NULL,
    step_id TEXT NOT NULL,
    published INTEGER NOT NULL,
    PRIMARY KEY (object_id, result_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX links_by_result ON links (result_id);

  -- A result whose quads are in a graph, for as long as "holders" objects publish it there.
  CREATE TABLE fragments (
    graph_id INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    result_id INTEGER NOT NULL,
    step_id TEXT NOT NULL,
    run_id INTEGER NOT NULL,
    holders INTEGER NOT NULL,
    PRIMARY KEY (graph_id, sha256, result_id)
  ) STRICT, WITHOUT ROWID;

  -- The chunks of the results that have a fragment. "name" follows the "#" of the IRI, "hash" is the SHA-256
  -- of the text, and the text itself is only in the result's parts.
  CREATE TABLE chunks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    result_id INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    name TEXT NOT NULL,
    hash BLOB NOT NULL,
    first_part INTEGER NOT NULL,
    last_part INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX chunks_by_result ON chunks (result_id);
  CREATE VIRTUAL TABLE chunk_words USING fts5 (
    words, content = '', tokenize = "porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'"
  );

  -- One row: how many chunks the index holds, and how many have left since it was last merged.
  CREATE TABLE chunk_counts (held INTEGER NOT NULL, removed INTEGER NOT NULL) STRICT;
  INSERT INTO chunk_counts VALUES (0, 0);

  CREATE TABLE shared (
    graph_id INTEGER NOT NULL,
    triple TEXT NOT NULL,
    holders INTEGER NOT NULL,
    PRIMARY KEY (graph_id, triple)
  ) STRICT, WITHOUT ROWID;

  -- "made" counts the files and fragments that name this run. Its provenance is in the graph while there are any.
  CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    uuid TEXT NOT NULL UNIQUE,
    source_id INTEGER NOT NULL,
    running INTEGER NOT NULL,
    made INTEGER NOT NULL DEFAULT 0,
    graph TEXT NOT NULL,
    provenance TEXT NOT NULL,
    manifest TEXT
  ) STRICT;
  CREATE INDEX runs_kept ON runs (source_id) WHERE manifest IS NOT NULL;
  CREATE INDEX runs_running ON runs (running) WHERE running;

  CREATE TABLE events (run_id INTEGER NOT NULL, key TEXT NOT NULL, before TEXT, after TEXT) STRICT;
  CREATE INDEX events_by_run ON events (run_id);

  CREATE TABLE archives (root TEXT PRIMARY KEY) STRICT;

  CREATE TABLE copies (
    sha256 TEXT NOT NULL,
    archive TEXT NOT NULL,
    key TEXT NOT NULL,
    PRIMARY KEY (sha256, archive)
  ) STRICT, WITHOUT ROWID;

  -- Origins that have yet to be written to their archive.
  CREATE TABLE origins (id INTEGER PRIMARY KEY, source_id INTEGER NOT NULL, archive TEXT NOT NULL, origin TEXT NOT NULL) STRICT;
  `,
  IDENTITIES_AND_VERSIONS + RESOLVED_ENTITIES + RULES + UNREAD + MEMBERS + HISTORY,
  OUTPUTS + PAST + CURSORS + REFUSALS + SETTLED_PAGES,
  BASES + HASHES_AS_BYTES + VECTOR_INDEXES + GROWTH,
];
