import { setImmediate as breathe } from "node:timers/promises";
import { messageOf } from "../errors.js";
import { loadVectorExtension } from "../ledger/search/vector-extension.js";
import {
  advanceVectorIndex,
  deservesIndex,
  dropVectorIndex,
  isCurrent,
  isOutgrown,
  vectorIndexes,
  vectorIndexOf,
} from "../ledger/search/vector-index.js";
import { topicsStarting } from "../ledger/search/vectors.js";
import { VECTOR_TOPIC } from "../steps/embed/params.js";
import type { Workspace } from "./workspace.js";

/** Brings the indexes of vectors up to date. It never throws: searches are right without it, and a later run resumes. */
export async function indexVectors({ ledger: { db }, warn }: Workspace, signal: AbortSignal): Promise<void> {
  try {
    for (const index of vectorIndexes(db))
      if (!deservesIndex(db, index.topicId) || isOutgrown(db, index))
        db.write(() => dropVectorIndex(db, index.topicId));

    for (const { id } of topicsStarting(db, VECTOR_TOPIC)) {
      const index = vectorIndexOf(db, id);
      if (index ? isCurrent(db, index) : !deservesIndex(db, id)) continue;
      const problem = loadVectorExtension(db);
      if (problem !== undefined)
        return warn?.(
          `Each search reads every vector, since the package sqlite-vec does not load here: ${problem}`,
        );
      while (!signal.aborted && db.write(() => advanceVectorIndex(db, id))) await breathe();
    }
  } catch (error) {
    warn?.(`The index of vectors is behind, so searches may be slow until the next run: ${messageOf(error)}`);
  }
}
