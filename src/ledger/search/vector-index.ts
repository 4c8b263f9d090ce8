// Keeps the index of a topic's vectors. A vector's code has a bit for each dimension: whether it is above the topic's
// mean there. Codes only propose candidates, so an index that lags, or is half made, makes a search slower but not wrong.
import type { Database } from "../database.js";
import { loadVectorExtension } from "./vector-extension.js";
import { answersAfter } from "./vectors.js";

/** Fewer are read whole in less than a tenth of a second. */
export const MIN_VECTORS = 10_000;
/** With fewer bits, codes tell too little. The most is sqlite-vec's. */
const [MIN_DIMENSIONS, MAX_DIMENSIONS] = [256, 8192];
/** Codes are dealt into shards by their id, so any one is a fair sample. A prime, since ids may come in a pattern. */
export const SHARDS = 31;
const CENTRE_SAMPLE = 4000;
/** The mean drifts as vectors come and go. Starting again at this growth keeps the work in proportion. */
const RECENTRE_GROWTH = 4;
/** Other processes wait for the write lock during a batch. */
const BATCH = 10_000;

export interface VectorIndex {
  topicId: number;
  table: string;
  centre: Buffer;
  centredOn: number;
  coded: number;
  throughId: number;
}

const INDEXES = `SELECT topic_id AS topicId, 'vector_codes_' || topic_id AS "table", centre, centred_on AS centredOn,
  coded, through_id AS throughId FROM vector_indexes`;

export const vectorIndexOf = (db: Database, topicId: number): VectorIndex | undefined =>
  db.get(`${INDEXES} WHERE topic_id = ?`, topicId);

export const vectorIndexes = (db: Database): VectorIndex[] => db.all(INDEXES);

/** Without the mean taken off, most bits would be the same in all the vectors of some models. */
export const codeOf = (vector: string): string => `vec_quantize_binary(vec_sub(${vector}, :centre))`;

/** Whether the topic has enough vectors, of a length that suits. */
export function deservesIndex(db: Database, topicId: number): boolean {
  const bytes = db.value<number>(
    `SELECT length(data) FROM answers WHERE id = (SELECT id FROM answers WHERE topic_id = ? LIMIT 1 OFFSET ${MIN_VECTORS - 1})`,
    topicId,
  );
  const dimensions = (bytes ?? 0) / 4;
  return dimensions >= MIN_DIMENSIONS && dimensions <= MAX_DIMENSIONS && dimensions % 8 === 0;
}

/**
 * Does one batch of what the topic's index needs, and says whether more may be left. Call it inside a transaction,
 * with the extension loaded.
 */
export function advanceVectorIndex(db: Database, topicId: number): boolean {
  const index = vectorIndexOf(db, topicId);
  if (!index || index.coded > RECENTRE_GROWTH * index.centredOn) return start(db, topicId);

  const stale = db.values<number>(
    `SELECT answer_id FROM stale_vectors WHERE topic_id = ? LIMIT ${BATCH}`,
    topicId,
  );
  for (const id of stale) {
    db.run(`DELETE FROM ${index.table} WHERE rowid = ?`, BigInt(id));
    db.run("DELETE FROM stale_vectors WHERE topic_id = ? AND answer_id = ?", topicId, id);
  }
  const newest = db.value<number>("SELECT ifnull(max(id), 0) FROM answers")!;
  const fresh = answersAfter(db, topicId, index.throughId, BATCH);
  const { centre } = index;
  const ids = JSON.stringify([...stale, ...fresh]);
  const { changes } = db.run(
    `INSERT INTO ${index.table} (rowid, shard, code) SELECT id, id % ${SHARDS}, ${codeOf("data")} FROM answers
     WHERE id IN (SELECT value FROM json_each(:ids)) AND length(data) = length(:centre)`,
    { ids, centre },
  );
  db.run(
    "UPDATE vector_indexes SET coded = coded + ?, through_id = max(through_id, ?) WHERE topic_id = ?",
    changes,
    fresh.length === BATCH ? fresh.at(-1) : newest,
    topicId,
  );
  return stale.length + fresh.length > 0;
}

export function isCurrent(db: Database, { topicId, throughId }: VectorIndex): boolean {
  return !db.value(
    "SELECT EXISTS (SELECT 1 FROM answers WHERE id > ?) OR EXISTS (SELECT 1 FROM stale_vectors WHERE topic_id = ?)",
    throughId,
    topicId,
  );
}

/** Whether the model has come to give vectors of another length. */
export function isOutgrown(db: Database, { topicId, centre }: VectorIndex): boolean {
  return db.value("SELECT length(data) FROM answers WHERE topic_id = ? LIMIT 1", topicId) !== centre.length;
}

function start(db: Database, topicId: number): boolean {
  dropVectorIndex(db, topicId);
  if (!deservesIndex(db, topicId)) return false;
  const centre = meanOf(
    db.values(`SELECT data FROM answers WHERE topic_id = ? ORDER BY hash LIMIT ${CENTRE_SAMPLE}`, topicId),
  );
  // Small blocks, since a deletion writes its block again.
  db.sqlite.exec(`CREATE INDEX IF NOT EXISTS chunks_by_hash ON chunks (hash);
    CREATE VIRTUAL TABLE vector_codes_${topicId}
    USING vec0 (shard INTEGER PARTITION KEY, code BIT[${centre.length}], chunk_size = 512)`);
  db.run(
    "INSERT INTO vector_indexes SELECT :topicId, :centre, count(*), 0, 0 FROM answers WHERE topic_id = :topicId",
    { topicId, centre: Buffer.from(centre.buffer) },
  );
  return true;
}

function meanOf(sample: Buffer[]): Float32Array {
  const vectors = sample.filter(({ length }) => length === sample[0]!.length);
  return Float32Array.from(
    { length: sample[0]!.length / 4 },
    (_, at) => vectors.reduce((sum, data) => sum + data.readFloatLE(4 * at), 0) / vectors.length,
  );
}

/** Leaves no code and no mean. Call it inside a transaction. */
export function dropVectorIndex(db: Database, topicId: number): void {
  db.run("DELETE FROM vector_indexes WHERE topic_id = ?", topicId);
  db.run("DELETE FROM stale_vectors WHERE topic_id = ?", topicId);
  const table = `vector_codes_${topicId}`;
  if (loadVectorExtension(db) === undefined) return void db.sqlite.exec(`DROP TABLE IF EXISTS ${table}`);
  // The ledger came from a machine that has the extension. Without it, the tables behind the index can only be emptied.
  const behind = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name GLOB ?";
  for (const name of db.values<string>(behind, `${table}_*`)) db.sqlite.exec(`DELETE FROM "${name}"`);
}

/** How many codes are missing, wrong or left over, of those that should be there. It needs the extension. */
export function wrongCodes(db: Database, topicId: number): number {
  return db.read(() => {
    const index = vectorIndexOf(db, topicId);
    if (!index) return 0;
    const { table, centre, throughId } = index;
    const settled = "NOT IN (SELECT answer_id FROM stale_vectors WHERE topic_id = :topicId)";
    const due = `FROM answers a WHERE a.id <= :throughId AND +topic_id = :topicId AND length(data) = length(:centre)
      AND a.id ${settled}`;
    const { wanted, right, held } = db.get<Record<"wanted" | "right" | "held", number>>(
      `SELECT count(*) AS wanted, (SELECT count(*) FROM ${table} WHERE +rowid ${settled}) AS held,
         count(*) FILTER (WHERE ${codeOf("data")} = (SELECT code FROM ${table} WHERE rowid = a.id)) AS "right" ${due}`,
      { topicId, throughId, centre },
    )!;
    return Math.max(wanted, held) - right;
  });
}
