// Format 4: a topic with many vectors has an index. Its table, vector_codes_ID, and the index chunks_by_hash are made
// only then, by src/ledger/search/vector-index.ts. Only a connection that has loaded sqlite-vec can read that table.
export const VECTOR_INDEXES = `
  -- Every vector of the topic up to the answer "through_id" has its code, unless it is in stale_vectors. "centre" is
  -- the mean of the topic when it had "centred_on" vectors, and "coded" counts the codes that were made since.
  CREATE TABLE vector_indexes (
    topic_id INTEGER PRIMARY KEY,
    centre BLOB NOT NULL,
    centred_on INTEGER NOT NULL,
    coded INTEGER NOT NULL,
    through_id INTEGER NOT NULL
  ) STRICT;

  -- Answers that were changed or deleted after their code was made.
  CREATE TABLE stale_vectors (
    topic_id INTEGER NOT NULL,
    answer_id INTEGER NOT NULL,
    PRIMARY KEY (topic_id, answer_id)
  ) STRICT, WITHOUT ROWID;
  CREATE TRIGGER vector_changed AFTER UPDATE OF data ON answers WHEN old.data != new.data BEGIN
    INSERT INTO stale_vectors SELECT topic_id, old.id FROM vector_indexes
    WHERE topic_id = old.topic_id AND through_id >= old.id ON CONFLICT DO NOTHING;
  END;
  CREATE TRIGGER vector_deleted AFTER DELETE ON answers BEGIN
    INSERT INTO stale_vectors SELECT topic_id, old.id FROM vector_indexes
    WHERE topic_id = old.topic_id AND through_id >= old.id ON CONFLICT DO NOTHING;
  END;
  `;
