// Format 4: what keeps the work on one object or one source from growing with the number of the others.
export const GROWTH = `
  -- For a file that many objects have: a row for each of them, by graph. "kind" is 'own', 'linked' or 'member'.
  CREATE TABLE duplicates (
    sha256 TEXT NOT NULL,
    graph_id INTEGER NOT NULL,
    kind TEXT NOT NULL,
    iri TEXT NOT NULL,
    object_id INTEGER NOT NULL,
    processor TEXT NOT NULL,
    archived INTEGER NOT NULL,
    PRIMARY KEY (sha256, graph_id, kind, iri, object_id)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX duplicates_by_object ON duplicates (object_id);
  CREATE INDEX duplicates_by_processor ON duplicates (sha256, graph_id, kind, processor);
  CREATE INDEX duplicates_archived ON duplicates (sha256, graph_id, kind, iri) WHERE archived;
  WITH many AS (
    SELECT sha256 FROM objects GROUP BY sha256 HAVING count(*) > 16
    UNION SELECT sha256 FROM members GROUP BY sha256 HAVING count(*) > 16)
  INSERT OR IGNORE INTO duplicates
    SELECT held.sha256, g.id, kind, o.iri, o.id, p.processor, kind != 'member' AND o.archive IS NOT NULL FROM (
      SELECT sha256, id, iif(linked_to IS NULL, 'own', 'linked') AS kind FROM objects WHERE sha256 IN many
      UNION ALL SELECT sha256, object_id, 'member' FROM members WHERE sha256 IN many) held
    JOIN objects o ON o.id = held.id JOIN profiles p ON p.id = o.profile_id JOIN graphs g ON g.iri = p.graph;

  CREATE INDEX profiles_by_graph ON profiles (graph, processor);

  -- One row. It changes whenever a source comes, goes or gets other settings.
  CREATE TABLE sources_stamp (stamp BLOB NOT NULL) STRICT;
  INSERT INTO sources_stamp VALUES (randomblob(16));
  CREATE TRIGGER source_added AFTER INSERT ON sources BEGIN UPDATE sources_stamp SET stamp = randomblob(16); END;
  CREATE TRIGGER source_removed AFTER DELETE ON sources BEGIN UPDATE sources_stamp SET stamp = randomblob(16); END;
  CREATE TRIGGER source_changed AFTER UPDATE OF uid, name, only, settings ON sources
    WHEN (old.uid, old.name, old.only, old.settings) IS NOT (new.uid, new.name, new.only, new.settings)
    BEGIN UPDATE sources_stamp SET stamp = randomblob(16); END;

  -- The lists of reserved graphs, as JSON. A source's row has only the name of its list, which most sources share.
  CREATE TABLE graph_lists (name TEXT PRIMARY KEY, graphs TEXT NOT NULL) STRICT;
  INSERT OR IGNORE INTO graph_lists
    SELECT short_hash(reserved_graphs), reserved_graphs FROM sources WHERE reserved_graphs IS NOT NULL;
  UPDATE sources SET reserved_graphs = short_hash(reserved_graphs) WHERE reserved_graphs IS NOT NULL;
  CREATE INDEX sources_by_graph_list ON sources (reserved_graphs);
  `;
