// Search among 500,000 vectors, with their index and without. Needs QUADMILL_TEST_DATA and @huggingface/transformers.
import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { open } from "../dist/index.js";
import { hashText } from "../dist/ledger/search/chunk-index.js";
import { dropVectorIndex, vectorIndexes } from "../dist/ledger/search/vector-index.js";
import { Ledger } from "../dist/ledger/ledger.js";
import { nearest } from "../dist/search/nearest.js";
import { embedLocally } from "../dist/steps/embed/local.js";
import { dot, unpackVector } from "../dist/steps/embed/vector.js";
import { ingest, inTurn, measure, median, QUADMILL } from "./support/measure.js";
import { figure, row, shown } from "./support/rows.js";
import { goldTexts, MODEL, sentenceVectors } from "./support/sentences.js";
import { fresh } from "./support/tools.js";
import { chunkOf, vectorLedger } from "./support/vector-ledger.js";

const COUNT = 500_000;
/** Reading every vector is slow, so few searches are made both ways. */
const [SEARCHED_BOTH_WAYS, SEARCHED_FOR_RECALL] = [9, 100];

const spread = (items, count) =>
  Array.from({ length: count }, (_, n) => items[Math.floor((n * items.length) / count)]);
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);

async function timed(work) {
  const start = performance.now();
  const value = await work();
  return { value, seconds: (performance.now() - start) / 1000 };
}

/** Each question in a process that has the model loaded, as the daemon's has, and one as a command of its own. */
async function searches(dataDir, questions, rounds) {
  const mill = await open({ data_dir: dataDir }, { warn: (message) => assert.fail(message) });
  await mill.search("warm up");
  const each = [];
  for (const question of questions) each.push(await timed(() => mill.search(question)));
  await mill.close();
  const [command] = await inTurn(rounds, [
    () => measure([...QUADMILL, "search", "--data-dir", dataDir, questions[0]]),
  ]);
  return {
    command,
    warm: { seconds: median(each.map(({ seconds }) => seconds)), megabytes: 0 },
    hits: each.map(({ value }) => value.map(({ chunk }) => chunk)),
  };
}

/** The rows with the ten nearest vectors, as a search finds them before it weighs in the words. */
async function nearestTen(ledger, text) {
  const wanted = { text, among: {}, count: 200, others: new Set() };
  const [near] = await nearest(
    { ledger, pipelines: {}, warn: assert.fail },
    wanted,
    new AbortController().signal,
  );
  return [...near].sort((a, b) => b[1] - a[1]).slice(0, 10);
}

async function vectorTime(ledger, questions) {
  const each = [];
  for (const question of questions) each.push(await timed(() => nearestTen(ledger, question)));
  return { seconds: median(each.map(({ seconds }) => seconds)), megabytes: 0 };
}

/** The exact ten are worked out from the sentences, without the ledger. */
async function recall(ledger, questions) {
  const sentences = await sentenceVectors();
  const [texts, vectors] = [[...sentences.keys()], [...sentences.values()]];
  const pairs = Array.from({ length: COUNT }, (_, n) => chunkOf(n, texts).pair);
  const lengths = pairs.map(([a, b]) => Math.sqrt(2 + 2 * dot(vectors[a], vectors[b])));
  let found = 0;
  for (const question of questions) {
    const query = unpackVector(await embedLocally(MODEL, question));
    const alone = vectors.map((vector) => dot(query, vector));
    let best = [];
    pairs.forEach(([a, b], n) => {
      const cosine = (alone[a] + alone[b]) / lengths[n];
      if (best.length < 10 || cosine > best[9].cosine)
        best = [...best, { n, cosine }].sort((x, y) => y.cosine - x.cosine).slice(0, 10);
    });
    const exact = best.map(({ n }) => hashText(chunkOf(n, texts).text));
    for (const [id] of await nearestTen(ledger, question)) {
      const hash = ledger.db.value("SELECT hash FROM chunks WHERE id = ?", id);
      if (exact.some((each) => each.equals(hash))) found++;
    }
  }
  return found / (10 * questions.length);
}

export async function vectors(rounds) {
  const [dataDir, nothing] = [fresh("vector-data"), fresh("vector-nothing")];
  for (const folder of [dataDir, nothing]) mkdirSync(folder);
  copyFileSync(join(await vectorLedger(COUNT), "ledger.sqlite"), join(dataDir, "ledger.sqlite"));
  const ledger = Ledger.open(dataDir);
  ledger.write(() => vectorIndexes(ledger.db).forEach(({ topicId }) => dropVectorIndex(ledger.db, topicId)));

  const all = goldTexts("ir-xquad/queries");
  const questions = spread(all, SEARCHED_BOTH_WAYS);
  const without = await searches(dataDir, questions, rounds);
  const scan = await vectorTime(ledger, questions.slice(0, 3));
  // Any run makes the index.
  const indexing = await ingest([nothing, "--data-dir", dataDir]);
  const indexed = await searches(dataDir, questions, rounds);
  const lookUp = await vectorTime(ledger, questions);
  const share = await recall(ledger, spread(all, SEARCHED_FOR_RECALL));
  const same = indexed.hits.map((hits, n) => hits.filter((hit) => without.hits[n].includes(hit)).length);
  ledger.close();
  rmSync(dataDir, { recursive: true });

  const beside = "reading every vector";
  const verdict = `at least 95%: ${share >= 0.95 ? "met" : "missed"}`;
  return [
    row("the nearest of 500,000 vectors", lookUp, beside, scan, { atMost: 1 / 20 }),
    row("a whole search among them, with its words", indexed.warm, beside, without.warm, { atMost: 1 / 20 }),
    figure(
      "the same as a command, which loads the model",
      `${shown(indexed.command)}; ${beside}: ${shown(without.command)}`,
    ),
    [`the exact ten nearest, for ${SEARCHED_FOR_RECALL} questions`, percent(share), "", "", verdict],
    figure(
      `the ten hits of a whole search, for ${questions.length}`,
      percent(sum(same) / (10 * same.length)),
    ),
    figure("a run that makes the index", shown(indexing)),
  ];
}
