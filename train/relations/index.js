// Makes models/relations.bin. A fifth of each set's documents is held out for `npm run score`.
// With QUADMILL_TRAIN_FOLD=1, 2, 3 or 4, it leaves out that fifth of Re-DocRED too, and scores thresholds on it.
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { factsReport, isHeldOut, judgeFacts } from "../../bench/score/facts.js";
import { readLines } from "../../bench/score/harness.js";
import { modelUrl, packWeights } from "../../dist/steps/learned/weights.js";
import { GENDERS_FILE } from "../../dist/steps/relations/learned/lexicon.js";
import { findByLearning, THRESHOLDS } from "../../dist/steps/relations/learned/find.js";
import { MODEL_FILE } from "../../dist/steps/relations/learned/model.js";
import { seeded } from "../random.js";
import { fromCore, fromInvented, fromKnowledgeNet, fromRedocred } from "./data-sets.js";
import { tagged } from "./examples.js";
import { inventedTexts } from "./invented.js";
import { learn } from "./learn.js";

const SEED = 15;
const SENTENCES_PER_TEMPLATE = 70;

function writeGenders() {
  const words = Object.entries(createRequire(import.meta.url)("compromise/two").model().one.lexicon);
  const named = (tag) =>
    words
      .flatMap(([word, tags]) => (tags === tag && !word.includes(" ") ? [word] : []))
      .sort()
      .join(" ");
  writeFileSync(
    modelUrl(GENDERS_FILE),
    `${JSON.stringify({ he: named("MaleName"), she: named("FemaleName") }, null, 2)}\n`,
  );
}

async function tryThresholds(records) {
  const values = await Promise.all(records.map(({ text }) => tagged(text)));
  for (const article of [0.35, 0.45, 0.55]) {
    const judged = records.map((record, index) => {
      const found = findByLearning(values[index], { ...THRESHOLDS, article });
      return judgeFacts(
        record,
        found.map(({ subject, property, object }) => [
          subject.label,
          property,
          object.label ?? object.literal,
        ]),
      );
    });
    console.log(`${article}: ${factsReport(judged)}`);
  }
}

export default async function train({ data }) {
  const fold = Number(process.env.QUADMILL_TRAIN_FOLD ?? NaN);
  writeGenders();
  const random = seeded(SEED);
  const articles = readLines(join(data, "rel-redocred.jsonl"));
  const sets = [
    [fromRedocred, articles.filter((_, index) => !isHeldOut(index) && index % 5 !== fold)],
    [fromKnowledgeNet, readLines(join(data, "rel-knowledgenet.jsonl")).filter(({ doc }) => !isHeldOut(doc))],
    [fromCore, readLines(join(data, "rel-core.jsonl")).filter((_, index) => !isHeldOut(index))],
    [fromInvented, inventedTexts(SENTENCES_PER_TEMPLATE, random)],
  ];
  const examples = [];
  for (const [from, records] of sets) for (const record of records) examples.push(...(await from(record)));
  console.log(`${examples.length} examples, ${examples.filter(({ isTrue }) => isTrue).length} of them facts`);

  const weights = learn(examples, random);
  writeFileSync(modelUrl(MODEL_FILE), packWeights(weights, 1));
  if (fold) await tryThresholds(articles.filter((_, index) => index % 5 === fold));
}
