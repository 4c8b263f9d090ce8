// Format 4: a text is stored once, although several results repeat it.
export const BASES = `
  -- The result whose value this part was packed against. Null if it can be unpacked by itself.
  ALTER TABLE parts ADD COLUMN base_id INTEGER;
  CREATE INDEX parts_by_base ON parts (base_id) WHERE base_id IS NOT NULL;
  `;
