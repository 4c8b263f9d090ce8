// A chunk's vector is the answer that an `embed` step keeps for its text. So it is found only while the chunk is in
// the index, and is collected with the last result that refers to it.
import { AMONG, type Among, amongParams } from "./chunk-search.js";
import type { Database } from "../database.js";

export interface Topic {
  id: number;
  name: string;
}

export function topicsStarting(db: Database, prefix: string): Topic[] {
  return db.all("SELECT id, name FROM topics WHERE instr(name, ?) = 1 ORDER BY name, node", prefix);
}

/** The next page of the index's rows that have a vector. */
export function vectorsAfter(
  db: Database,
  topic: Topic,
  among: Among,
  afterId: number,
): { id: number; data: Buffer }[] {
  return db.all(
    `SELECT c.id, a.data FROM chunks c CROSS JOIN answers a ON a.topic_id = :topic AND a.hash = c.hash
     WHERE c.id > :afterId AND ${AMONG} ORDER BY c.id LIMIT 2000`,
    { topic: topic.id, afterId, ...amongParams(among) },
  );
}
