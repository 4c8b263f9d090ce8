// nDCG@10 of search, through the real steps. Alone: node bench/score/search.js FOLDER
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { defaultPipeline, open } from "../../dist/index.js";

const DEPTH = 10;

async function jsonLines(path) {
  const lines = (await readFile(path, "utf8")).split("\n").filter((line) => line.trim());
  return lines.map((line) => JSON.parse(line));
}

const gain = (grades) =>
  grades.slice(0, DEPTH).reduce((sum, grade, rank) => sum + grade / Math.log2(rank + 2), 0);

/**
 * `folder` holds docs.jsonl {id, text}, queries.jsonl {id, text} and qrels.jsonl {query, doc, rel}. Each document is
 * a file, and ranks where its best chunk does. With `embed`, the default local model is fused in.
 */
export async function scoreSearch(folder, { embed = false } = {}) {
  const [docs, queries, qrels] = await Promise.all(
    ["docs", "queries", "qrels"].map((name) => jsonLines(join(folder, `${name}.jsonl`))),
  );
  const dir = await mkdtemp(join(tmpdir(), "quadmill-score-"));
  const mill = await open(
    {
      data_dir: join(dir, "data"),
      sources: [{ name: "docs", input_path: join(dir, "docs"), pipeline: "search" }],
      pipelines: {
        search: defaultPipeline({ steps: embed ? { embed: { type: "embed", after: ["chunk"] } } : {} }),
      },
    },
    {
      // A search that fell back on words alone would be scored as fused.
      warn(message) {
        throw new Error(message);
      },
    },
  );
  try {
    await mkdir(join(dir, "docs"));
    for (const [index, { text }] of docs.entries()) await writeFile(join(dir, "docs", `${index}.txt`), text);
    const { status, errors } = await mill.ingest();
    if (status !== "succeeded") throw new Error(`the documents were not ingested: ${errors[0]?.message}`);

    const scores = [];
    for (const { id, text } of queries) {
      const grades = new Map(
        qrels.filter(({ query, rel }) => query === id && rel > 0).map(({ doc, rel }) => [doc, rel]),
      );
      if (grades.size === 0) continue;
      const hits = await mill.search(text, { limit: 2 * DEPTH });
      const ranked = new Set(hits.map(({ name }) => docs[parseInt(name)].id));
      const ideal = gain([...grades.values()].sort((a, b) => b - a));
      scores.push(gain([...ranked].map((doc) => grades.get(doc) ?? 0)) / ideal);
    }
    return { ndcg: scores.reduce((sum, score) => sum + score, 0) / scores.length, queries: scores.length };
  } finally {
    await mill.close();
    await rm(dir, { recursive: true, force: true });
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const folder =
    process.argv[2] ?? join(process.env.QUADMILL_TEST_DATA ?? "../shared/data", "gold", "ir-xquad");
  for (const embed of [false, true]) {
    const { ndcg, queries } = await scoreSearch(folder, { embed });
    console.log(`${embed ? "fused" : "BM25 "} nDCG@10 ${ndcg.toFixed(3)} over ${queries} queries`);
  }
}
