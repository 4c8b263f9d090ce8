// Format 4: results take less room. A text is stored once, although several results repeat it.
export const BASES = `
  -- The result whose value this part was packed against. Null if it can be unpacked by itself.
  ALTER TABLE parts ADD COLUMN base_id INTEGER;
  CREATE INDEX parts_by_base ON parts (base_id) WHERE base_id IS NOT NULL;
  `;

export const HASHES_AS_BYTES = `
  ALTER TABLE results ADD COLUMN value_sha256 BLOB;
  -- The file or member that the result is about. Null for a result from before format 3.
  ALTER TABLE results ADD COLUMN file_sha256 BLOB;
  UPDATE results SET value_sha256 = unhex(value_hash), file_sha256 = unhex(about), value_hash = NULL, about = NULL;
  ALTER TABLE results DROP COLUMN value_hash;
  ALTER TABLE results DROP COLUMN about;
  `;
