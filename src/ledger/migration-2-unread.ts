// Format 2: a result says what its step left out.
export const UNREAD = `
  ALTER TABLE results ADD COLUMN unread TEXT;
  CREATE INDEX results_unread ON results (id) WHERE unread IS NOT NULL;

  -- Objects that no step read are looked at again, so that the graph says so. The id is that of a pipeline with no steps.
  UPDATE objects SET due_ms = 1 WHERE due_ms IS NULL AND linked_to IS NULL AND failure IS NULL
    AND id NOT IN (SELECT object_id FROM links)
    AND profile_id IN (SELECT id FROM profiles WHERE pipeline_id != 'plid-98199aa9d56b2f1cffd20b99cafaddf52b1760a7aa11af0c13e3ed68693e6351');

  -- Objects of these profiles are read again because of the upgrade, and not because their owner asked.
  ALTER TABLE profiles ADD COLUMN of_format1 INTEGER NOT NULL DEFAULT 0;
  UPDATE profiles SET of_format1 = 1;
  `;
