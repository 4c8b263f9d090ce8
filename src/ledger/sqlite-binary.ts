// better-sqlite3 gets its binary from an install script, for one major version of Node, and loads it on first use.
import { createRequire } from "node:module";
import { dirname } from "node:path";
import Sqlite from "better-sqlite3";
import { Refusal } from "../errors.js";

let loaded = false;

/** Tells a faulty installation from a faulty data folder, which the library's own error does not. */
export function requireSqlite(): void {
  if (loaded) return;
  try {
    new Sqlite(":memory:").close();
    loaded = true;
  } catch (cause) {
    const folder = dirname(createRequire(import.meta.url).resolve("better-sqlite3/package.json"));
    throw new Refusal(
      "sqlite_missing",
      `SQLite has no binary that Node ${process.versions.node} can load: the install script of better-sqlite3 ` +
        `was skipped, or ran under another version of Node. Your data is untouched. To mend it, run:\n` +
        `npm run install --prefix "${folder}"`,
      { cause },
    );
  }
}
