// Format 2: an object holds the files that are inside its own.
export const MEMBERS = `
  -- "suffix" follows the object's key, as in "!/stops.txt". "container" is the file that the member is directly in,
  -- and "position" its place there. "iri" is the object's, so that a file's first holder is its first row.
  CREATE TABLE members (
    sha256 TEXT NOT NULL,
    iri TEXT NOT NULL,
    suffix TEXT NOT NULL,
    object_id INTEGER NOT NULL,
    container TEXT NOT NULL,
    position INTEGER NOT NULL,
    size INTEGER NOT NULL,
    media_type TEXT NOT NULL,
    PRIMARY KEY (sha256, iri, suffix, object_id, container)
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX members_by_object ON members (object_id);

  -- The hash of the member that the result is about. Null if it is about the object's own file.
  ALTER TABLE links ADD COLUMN member TEXT;
  `;
