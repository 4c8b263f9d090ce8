// Real sentences with their real vectors, from which the benchmark of vectors makes its chunks.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { embedLocally } from "../../dist/steps/embed/local.js";
import { packVector, unpackVector } from "../../dist/steps/embed/vector.js";
import { kept } from "./tools.js";

export const MODEL = "Xenova/all-MiniLM-L6-v2";
const GOLD = join(process.env.QUADMILL_TEST_DATA ?? "../shared/data", "gold");
const SETS = ["ir-xquad/docs", "ner-ewt", "ner-wikigold", "rel-core", "rel-knowledgenet", "rel-redocred"];

export const goldTexts = (set) =>
  readFileSync(join(GOLD, `${set}.jsonl`), "utf8")
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line).text.replace(/\s+/g, " ").trim());

/** The vector of each distinct sentence of the gold data, by its text. */
export async function sentenceVectors() {
  const folder = await kept("sentence-vectors", async (folder) => {
    const sentences = SETS.flatMap(goldTexts).flatMap((text) => text.split(/(?<=[a-z]{3}[.?!]) (?=[A-Z])/));
    const texts = [...new Set(sentences)].filter((text) => /^[A-Za-z].{30,400}$/.test(text));
    const vectors = [];
    for (const text of texts) vectors.push(await embedLocally(MODEL, text));
    mkdirSync(folder);
    writeFileSync(join(folder, "texts"), texts.join("\n"));
    writeFileSync(join(folder, "vectors"), Buffer.concat(vectors));
  });
  const texts = readFileSync(join(folder, "texts"), "utf8").split("\n");
  const all = unpackVector(readFileSync(join(folder, "vectors")));
  const length = all.length / texts.length;
  return new Map(texts.map((text, n) => [text, all.subarray(n * length, (n + 1) * length)]));
}

export const meanVector = ([first, second]) => packVector(first.map((value, at) => value + second[at]));
