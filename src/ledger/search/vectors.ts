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

/** A row of the search index, with its vector. */
export interface VectorRow {
  id: number;
  data: Buffer;
}

export const VECTOR_PAGE = 2000;

const OF_ROWS =
  "SELECT c.id, a.data FROM chunks c CROSS JOIN answers a ON a.topic_id = :topic AND a.hash = c.hash";
const LISTED = "IN (SELECT value FROM json_each(:listed))";
/** It needs chunks_by_hash, which a ledger has along with an index of vectors. */
const OF_ANSWER = `FROM chunks c WHERE c.hash = a.hash AND ${AMONG}`;

/** The next page of the index's rows that have a vector. */
export function vectorsAfter(
  db: Database,
  topic: Topic,
  among: Among,
  afterId: number,
  limit = VECTOR_PAGE,
): VectorRow[] {
  return db.all(`${OF_ROWS} WHERE c.id > :afterId AND ${AMONG} ORDER BY c.id LIMIT :limit`, {
    topic: topic.id,
    afterId,
    limit,
    ...amongParams(among),
  });
}

export const hasVectors = (db: Database, topic: Topic, among: Among): boolean =>
  vectorsAfter(db, topic, among, 0, 1).length > 0;

export function vectorsOfRows(db: Database, topic: Topic, among: Among, ids: number[]): VectorRow[] {
  const params = {
    topic: topic.id,
    listed: JSON.stringify(ids),
    ...amongParams({ ...among, ids: undefined }),
  };
  return db.all(`${OF_ROWS} WHERE c.id ${LISTED} AND ${AMONG}`, params);
}

/** The rows that have these answers for their vectors: the first `most` of each, since any number may share a text. */
export function vectorsOfAnswers(db: Database, answerIds: number[], among: Among, most: number): VectorRow[] {
  return db
    .all<{ ids: string; data: Buffer }>(
      `WITH found AS MATERIALIZED (
         SELECT a.id, (SELECT json_group_array(id) FROM (SELECT c.id ${OF_ANSWER} ORDER BY c.id LIMIT :most)) AS ids
         FROM answers a WHERE a.id ${LISTED})
       SELECT ids, data FROM found CROSS JOIN answers USING (id) WHERE ids != '[]'`,
      { listed: JSON.stringify(answerIds), most, ...amongParams(among) },
    )
    .flatMap(({ ids, data }) => (JSON.parse(ids) as number[]).map((id) => ({ id, data })));
}

/** How many of these answers are the vector of some row. */
export function countAmong(db: Database, answerIds: number[], among: Among): number {
  return db.value(`SELECT count(*) FROM answers a WHERE a.id ${LISTED} AND EXISTS (SELECT 1 ${OF_ANSWER})`, {
    listed: JSON.stringify(answerIds),
    ...amongParams(among),
  })!;
}

/** The next page of a topic's answers. The "+" makes SQLite go by id, and not through all of the topic. */
export function answersAfter(db: Database, topicId: number, afterId: number, limit = VECTOR_PAGE): number[] {
  return db.values(
    "SELECT id FROM answers WHERE id > ? AND +topic_id = ? ORDER BY id LIMIT ?",
    afterId,
    topicId,
    limit,
  );
}
