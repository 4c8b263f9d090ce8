// Asks a topic's index which vectors are worth comparing with a search's.
import type { Database } from "../database.js";
import type { Among } from "./chunk-search.js";
import { loadVectorExtension } from "./vector-extension.js";
import { codeOf, SHARDS, vectorIndexOf } from "./vector-index.js";
import { countAmong } from "./vectors.js";

/** About 2,000 in all. */
const MIN_FROM_A_SHARD = 64;
const CANDIDATES_FOR_A_ROW = 4;
/** A filter that few candidates pass is given this many times more. If it is narrower still, the index does not pay. */
const WIDENINGS = [1, 4];
/** sqlite-vec's limit. */
const MAX_K = 4096;

export interface Candidates {
  /** Answers that may be among the nearest, some of the farthest, and those whose code is out of date. */
  answerIds: number[];
  /** The index knows nothing of later answers. */
  throughId: number;
}

/** Undefined if every vector has to be read. `count` is how many of the nearest rows are wanted. */
export function candidatesFor(
  db: Database,
  topicId: number,
  query: Buffer,
  among: Among,
  count: number,
): Candidates | undefined {
  if (!vectorIndexOf(db, topicId) || loadVectorExtension(db) !== undefined) return undefined;
  return db.read(() => {
    const index = vectorIndexOf(db, topicId);
    if (index?.centre.length !== query.length) return undefined;
    const code = db.value<Buffer>(`SELECT ${codeOf(":query")}`, { query, centre: index.centre })!;
    const nearest = (to: Uint8Array, shard: number, k: number, radius = 8 * code.length) =>
      db.all<{ id: number; distance: number }>(
        `SELECT rowid AS id, distance FROM ${index.table}
         WHERE code MATCH vec_bit(?) AND shard = ? AND k = ? AND distance <= ? ORDER BY distance`,
        ...[to, BigInt(shard), BigInt(Math.min(Math.ceil(k), MAX_K)), radius],
      );
    const idsOf = (rows: { id: number }[]) => rows.map(({ id }) => id);

    const share = Math.max(MIN_FROM_A_SHARD, Math.ceil((CANDIDATES_FOR_A_ROW * count) / SHARDS));
    for (const k of WIDENINGS.map((times) => times * share)) {
      // sqlite-vec takes k steps for each code that it may return. So one shard shows how far the k nearest reach,
      // and the others are asked only for what is within that.
      const sample = nearest(code, 0, k);
      if (countAmong(db, idsOf(sample), among) < share / 2) continue;
      const found = [sample];
      for (let shard = 1; shard < SHARDS; shard++)
        found.push(nearest(code, shard, 3 * k, sample.at(-1)!.distance));
      const opposite = code.map((byte) => ~byte);
      found.push(nearest(opposite, 0, k / 4));
      const stale = db.values<number>("SELECT answer_id FROM stale_vectors WHERE topic_id = ?", topicId);
      return { answerIds: [...idsOf(found.flat()), ...stale], throughId: index.throughId };
    }
    return undefined;
  });
}
