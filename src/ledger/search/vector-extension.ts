import { createRequire } from "node:module";
import { messageOf } from "../../errors.js";
import type { Database } from "../database.js";

const problems = new WeakMap<Database, string | undefined>();

/** Loads sqlite-vec into the connection, once. Says why if it cannot: it has no binary for musl or for Windows on Arm. */
export function loadVectorExtension(db: Database): string | undefined {
  if (!problems.has(db)) {
    try {
      (createRequire(import.meta.url)("sqlite-vec") as typeof import("sqlite-vec")).load(db.sqlite);
      problems.set(db, undefined);
    } catch (error) {
      problems.set(db, messageOf(error).split("\n")[0]);
    }
  }
  return problems.get(db);
}
