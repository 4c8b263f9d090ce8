// Format 2: rules, and what they have derived.
export const RULES = `
  -- "graph" is null until the rule has claimed it. "failure" is that of its last attempt.
  CREATE TABLE rules (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    graph TEXT,
    triples INTEGER NOT NULL DEFAULT 0,
    violations INTEGER,
    failure TEXT
  ) STRICT;

  -- A rule's fragment. Each triple is also counted in "shared".
  CREATE TABLE rule_triples (
    rule_id INTEGER NOT NULL,
    triple TEXT NOT NULL,
    PRIMARY KEY (rule_id, triple)
  ) STRICT, WITHOUT ROWID;

  -- The place in the change log up to which a query over the graph is known to give its last answer.
  CREATE TABLE readings (
    name TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    reads TEXT NOT NULL,
    seq INTEGER NOT NULL,
    token TEXT NOT NULL
  ) STRICT;

  -- The head of the change log just before a file was last forgotten.
  ALTER TABLE ledger ADD COLUMN forgotten_seq INTEGER NOT NULL DEFAULT -1;
  `;
