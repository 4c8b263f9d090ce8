// Prints the scores of entities, personal data, search and relations. Exits with 1 if one misses its target.
//   npm run score -- [--data FOLDER] [--model NAME_OR_FOLDER] [--no-model] [--every N] [TASK...]
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { scoreCompanies, scoreEntities } from "./entities.js";
import { isHeldOut, scoreFacts } from "./facts.js";
import { readLines } from "./harness.js";
import { scorePrivacy } from "./privacy.js";
import { scoreBuiltIn, scoreOwnPatterns } from "./relations.js";
import { articlesOf, measurePairs, passagesOf, resolvedNames } from "./resolve.js";
import { scoreSearch } from "./search.js";

const { values: options, positionals: tasks } = parseArgs({
  allowPositionals: true,
  options: {
    data: { type: "string", default: join(process.env.QUADMILL_TEST_DATA ?? "../shared/data", "gold") },
    model: { type: "string", default: process.env.QUADMILL_TEST_NER_MODEL },
    "no-model": { type: "boolean" },
    every: { type: "string", default: "1" },
  },
});

const gold = (name) =>
  readLines(join(options.data, name)).filter((_, index) => index % Number(options.every) === 0);
const byModel = {
  method: "model",
  model: options.model?.startsWith(".") ? resolve(options.model) : options.model,
};
const figures = ({ precision, recall }) => `precision ${precision.toFixed(1)}, recall ${recall.toFixed(1)}`;

async function entities(source, params, target) {
  const result = await scoreEntities(options.data, source, params);
  return [`F1 ${result.f1.toFixed(1)} (${figures(result)})`, "", `F1 ${target}`, result.f1 >= target];
}

async function companies(params, target) {
  const linked = await scoreCompanies(options.data, params);
  return [`${linked.toFixed(1)}% linked`, "", `${target}%`, linked >= target];
}

async function privacy(params, target) {
  const { whole, heldOut } = await scorePrivacy(gold("pii-presidio.jsonl"), params);
  return [
    figures(whole),
    figures(heldOut),
    `precision 85, recall ${target}`,
    whole.precision >= 85 && whole.recall >= target,
  ];
}

async function search(embed) {
  const { ndcg } = await scoreSearch(join(options.data, "ir-xquad"), { embed });
  return [`nDCG@10 ${ndcg.toFixed(3)}`, "", "0.95", ndcg >= 0.95];
}

async function relations(score) {
  const result = await score(gold("rel-text2kg.jsonl"));
  return [`F1 ${result.f1.toFixed(1)} (${figures(result)}; ${result.found} facts)`, "", "", true];
}

async function facts(entities, target) {
  const all = readLines(join(options.data, "rel-redocred.jsonl"));
  const heldOut = all.filter((_, index) => isHeldOut(index));
  const { f1, precision, report } = await scoreFacts(heldOut, entities);
  return [report, "", `F1 ${target}, precision 65`, f1 >= target && precision >= 65];
}

async function pairs(files) {
  const { precision, unlike, recall, missed } = measurePairs(await resolvedNames(files));
  return [
    `precision ${precision.toFixed(1)} (${unlike.toFixed(1)} where the names differ); joins ${recall.toFixed(1)}% of the ${missed} pairs that exact names miss`,
    "",
    "precision 97, joins 50",
    precision >= 97 && recall >= 50,
  ];
}

const ROWS = [
  ["entities", "rules", () => entities("wikigold", { method: "rules" }, 48)],
  ["entities", "default", () => entities("wikigold", {}, 70)],
  ["entities", "model", () => entities("wikigold", byModel, 78)],
  ["web-entities", "rules", () => entities("ewt", { method: "rules" }, 48)],
  ["web-entities", "default", () => entities("ewt", {}, 70)],
  ["web-entities", "model", () => entities("ewt", byModel, 70)],
  ["companies", "rules", () => companies({ method: "rules" }, 0)],
  ["companies", "default", () => companies({}, 85)],
  ["privacy", "default", () => privacy({}, 60)],
  ["privacy", "rules", () => privacy({ method: "rules" }, 60)],
  ["privacy", "model", () => privacy(byModel, 80)],
  ["search", "default", () => search(false)],
  ["search", "model", () => search(true)],
  ["relations", "default", () => facts({}, 45)],
  ["relations", "model", () => facts(byModel, 50)],
  ["relations", "built-in patterns", () => relations(scoreBuiltIn)],
  ["relations", "a user's patterns", () => relations(scoreOwnPatterns)],
  ["resolve", "KnowledgeNet", () => pairs(articlesOf(gold("rel-knowledgenet.jsonl")))],
  ["resolve", "CORE", () => pairs(passagesOf(gold("rel-core.jsonl")))],
];

const unknown = tasks.find((task) => !ROWS.some(([name]) => name === task));
if (unknown) {
  console.error(
    `There is no task "${unknown}". The tasks are ${[...new Set(ROWS.map(([name]) => name))].join(", ")}.`,
  );
  process.exit(2);
}

const print = (...cells) => console.log(`| ${cells.join(" | ")} |`);
print("task", "method", "score", "on the held-out half", "at least");
print(...Array(5).fill("---"));
for (const [task, method, run] of ROWS) {
  if ((tasks.length > 0 && !tasks.includes(task)) || (method === "model" && options["no-model"])) continue;
  try {
    const [score, heldOut, target, met] = await run();
    print(task, method, score, heldOut, met ? target : `${target}: MISSED`);
    if (!met) process.exitCode = 1;
  } catch (error) {
    print(task, method, "not measured", "", "");
    console.error(error.message);
    process.exitCode = 1;
  }
}
