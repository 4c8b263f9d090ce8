// Compares the text of a search with the chunks that have a vector: with all, or with those that an index proposes.
import { setImmediate as breathe } from "node:timers/promises";
import { messageOf } from "../errors.js";
import { type Database, paged } from "../ledger/database.js";
import type { Among } from "../ledger/search/chunk-search.js";
import { candidatesFor } from "../ledger/search/vector-candidates.js";
import {
  answersAfter,
  hasVectors,
  type Topic,
  topicsStarting,
  VECTOR_PAGE,
  type VectorRow,
  vectorsAfter,
  vectorsOfAnswers,
  vectorsOfRows,
} from "../ledger/search/vectors.js";
import { toPipelineConfig } from "../pipeline/define/builder.js";
import { embedLocally } from "../steps/embed/local.js";
import { embedParams, isRemote, paramsOfTopic, topicOf, VECTOR_TOPIC } from "../steps/embed/params.js";
import { remoteEmbedder } from "../steps/embed/remote.js";
import { dot, unpackVector } from "../steps/embed/vector.js";
import { post } from "../steps/openai/request.js";
import { inBatches } from "../workspace/in-parallel.js";
import type { Workspace } from "../workspace/workspace.js";

/** The default length of a chunk, so any model that embedded chunks can take this much. */
const MAX_CHARS = 2000;
/** Someone is waiting, and the words alone give an answer. */
const TIMEOUT = "10s";

export interface Wanted {
  text: string;
  among: Among;
  /** How many of the nearest rows to score, and which other rows to score as well. */
  count: number;
  others: ReadonlySet<number>;
}

/**
 * For each model that has vectors: how near rows of the index are, by id, from 0 for the farthest to 1. A model
 * that cannot be asked is left out, with a warning.
 */
export async function nearest(
  workspace: Workspace,
  wanted: Wanted,
  signal: AbortSignal,
): Promise<Map<number, number>[]> {
  const found = [];
  for (const topic of topicsStarting(workspace.ledger.db, VECTOR_TOPIC)) {
    try {
      found.push(await compare(workspace, topic, wanted, signal));
    } catch (error) {
      signal.throwIfAborted();
      workspace.warn?.(
        `the search left out the vectors of ${paramsOfTopic(topic.name).model}: ${messageOf(error)}`,
      );
    }
  }
  return found;
}

async function compare(workspace: Workspace, topic: Topic, wanted: Wanted, signal: AbortSignal) {
  const { db } = workspace.ledger;
  const { text, among, count, others } = wanted;
  if (!hasVectors(db, topic, among)) return new Map<number, number>();
  const packed = await embed(workspace, topic, text.slice(0, MAX_CHARS).toWellFormed(), signal);
  const query = unpackVector(packed);
  const kept: [id: number, cosine: number][] = [];
  let best: typeof kept = [];
  let lowest = Infinity;
  for (const page of rowsToCompare(db, topic, packed, wanted)) {
    for (const { id, data } of page) {
      if (data.length !== packed.length)
        throw new Error("the model now gives vectors of another length. Ingest with --rerun for its step.");
      const cosine = dot(query, unpackVector(data));
      lowest = Math.min(lowest, cosine);
      (others.has(id) ? kept : best).push([id, cosine]);
    }
    best = [...new Map(best)].sort((a, b) => b[1] - a[1] || a[0] - b[0]).slice(0, count);
    // A daemon has other requests to answer.
    await breathe(undefined, { signal });
  }
  const all = [...kept, ...best];
  const range = Math.max(...all.map(([, cosine]) => cosine)) - lowest;
  return new Map(all.map(([id, cosine]) => [id, range > 0 ? (cosine - lowest) / range : 1]));
}

/** In pages. A row may come twice. Each is read from the ledger as it is now, so none has been retracted. */
function* rowsToCompare(
  db: Database,
  topic: Topic,
  query: Buffer,
  { among, count, others }: Wanted,
): Generator<VectorRow[]> {
  if (among.ids) {
    for (const ids of inBatches(among.ids, VECTOR_PAGE)) yield vectorsOfRows(db, topic, among, ids);
    return;
  }
  const candidates = candidatesFor(db, topic.id, query, among, count);
  if (!candidates) {
    for (
      let page, after = 0;
      (page = vectorsAfter(db, topic, among, after)).length > 0;
      after = page.at(-1)!.id
    )
      yield page;
    return;
  }
  yield vectorsOfRows(db, topic, among, [...others]);
  const later = paged<number>((last) => answersAfter(db, topic.id, last ?? candidates.throughId));
  for (const answerIds of [candidates.answerIds, later])
    for (const ids of inBatches(answerIds, VECTOR_PAGE)) yield vectorsOfAnswers(db, ids, among, count);
}

async function embed(
  { pipelines }: Workspace,
  topic: Topic,
  text: string,
  signal: AbortSignal,
): Promise<Buffer> {
  // API keys are never in the ledger, so take it from the configured step that names the same server and model.
  const configured = Object.values(pipelines)
    .flatMap((pipeline) => toPipelineConfig(pipeline).steps)
    .flatMap(({ type, params = {} }) => (type === "embed" && embedParams.safeParse(params).data) || [])
    .find((params) => topicOf(params) === topic.name);
  const params = configured ?? paramsOfTopic(topic.name);
  if (!isRemote(params)) return embedLocally(params.model, text);
  const server = { ...params, request_timeout: TIMEOUT };
  return (await remoteEmbedder(params.model)([text], (request) => post(server, request, signal)))[0]!;
}
