/** Format 2's tables for `resolve`. All but the first two are worked out from the results of its step. */
export const RESOLVED_ENTITIES = `
  -- The identities of resolve steps, whose results are the files' evidence.
  CREATE TABLE resolve_steps (node TEXT PRIMARY KEY) STRICT;
  -- "link_reads" lists the predicates that the link query reads, or is NULL for any. Its answer is current while
  -- the two counters are equal.
  CREATE TABLE resolve_settings (
    graph_id INTEGER PRIMARY KEY,
    decisions TEXT NOT NULL,
    link TEXT,
    link_reads TEXT,
    link_changes INTEGER NOT NULL,
    link_answered INTEGER NOT NULL
  ) STRICT;

  -- The files, forms and names that each stage has yet to look at.
  CREATE TABLE resolve_queue (
    graph_id INTEGER NOT NULL,
    stage INTEGER NOT NULL,
    item TEXT NOT NULL,
    PRIMARY KEY (graph_id, stage, item)
  ) STRICT, WITHOUT ROWID;

  -- The evidence that has been counted for a file, and the IRIs that are replaced in its fragments.
  CREATE TABLE resolved_files (
    graph_id INTEGER NOT NULL,
    sha256 TEXT NOT NULL,
    evidence TEXT,
    renames TEXT,
    PRIMARY KEY (graph_id, sha256)
  ) STRICT;
  CREATE TABLE name_files (
    graph_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    sha256 TEXT NOT NULL,
    PRIMARY KEY (graph_id, name, sha256)
  ) STRICT, WITHOUT ROWID;
  -- Sums over files, such as the weight of each class of a name.
  CREATE TABLE name_tallies (
    graph_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    topic TEXT NOT NULL,
    value TEXT NOT NULL,
    amount INTEGER NOT NULL,
    PRIMARY KEY (graph_id, name, topic, value)
  ) STRICT, WITHOUT ROWID;

  -- A name is joined to its "parent". "head" is the fullest name of its entity, and "node" that entity's IRI.
  CREATE TABLE names (
    graph_id INTEGER NOT NULL,
    name TEXT NOT NULL,
    form TEXT,
    parent TEXT,
    reason TEXT,
    head TEXT,
    node TEXT,
    PRIMARY KEY (graph_id, name)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX names_by_form ON names (graph_id, form);
  CREATE INDEX names_by_parent ON names (graph_id, parent) WHERE parent IS NOT NULL;
  CREATE INDEX names_by_head ON names (graph_id, head);
  -- The shorter forms by which a name may be known.
  CREATE TABLE short_forms (
    graph_id INTEGER NOT NULL,
    form TEXT NOT NULL,
    name TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (graph_id, form, name)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX short_forms_by_name ON short_forms (graph_id, name);
  -- What the link query gave: the one resource that has a label of this form.
  CREATE TABLE link_targets (
    graph_id INTEGER NOT NULL,
    form TEXT NOT NULL,
    iri TEXT NOT NULL,
    PRIMARY KEY (graph_id, form)
  ) STRICT, WITHOUT ROWID;
  -- The fragment of each resolved entity.
  CREATE TABLE resolved_entities (
    graph_id INTEGER NOT NULL,
    head TEXT NOT NULL,
    triples TEXT NOT NULL,
    PRIMARY KEY (graph_id, head)
  ) STRICT;
  `;
