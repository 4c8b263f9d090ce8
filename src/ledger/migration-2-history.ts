// Format 2: the change log says when each entry was made, and by which run.
export const HISTORY = `
  -- Both are null in entries from before format 2. "run" is a run's uuid, and null for a commit outside any run.
  ALTER TABLE changes ADD COLUMN run TEXT;
  ALTER TABLE changes ADD COLUMN time_ms INTEGER;
  `;
