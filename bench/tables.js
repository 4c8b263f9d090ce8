// Large tables, JSON Lines and pages: how memory grows with the file, and a mapping beside Morph-KGC.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { crc32 } from "node:zlib";
import { ingest, inTurn, measure, QUADMILL } from "./support/measure.js";
import { orders } from "./support/records.js";
import { figure, row, shown } from "./support/rows.js";
import { fresh, fromPypi } from "./support/tools.js";

const NAMESPACE = "https://example.org/bench/";
const TRIPLES_PER_ROW = 5;
/** To try the benchmark itself, QUADMILL_BENCH_SCALE=0.01 gives it a hundredth of the rows. */
const SCALE = Number(process.env.QUADMILL_BENCH_SCALE ?? 1);

const peerFile = (name) => fileURLToPath(new URL(`peers/${name}`, import.meta.url));
const spelled = (count) => count.toLocaleString("en");

function saved(name, content) {
  const path = fresh(name);
  writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
  return path;
}

const MAPPED = { type: "table", params: { mapping: peerFile("orders.rq") } };

/** Without a step, by the default pipeline. */
async function ingestOrders(folder, rows, step, dataDir = fresh("tables-data")) {
  const config = saved("tables.yaml", {
    sources: [{ name: "in", input_path: folder, pipeline: step ? "p" : "default" }],
    pipelines: step && { p: { steps: [{ id: "read", ...step }] } },
  });
  const result = await ingest(["--config", config, "--data-dir", dataDir]);
  assert(result.manifest.counts.quads_added >= (step ? rows * TRIPLES_PER_ROW : rows / 10));
  return result;
}

async function atTwoSizes(rounds, format, rows, step) {
  const sides = [];
  for (const count of [rows, 10 * rows]) {
    const folder = await orders(format, count);
    sides.push(() => ingestOrders(folder, count, step));
  }
  return inTurn(rounds, sides);
}

function memoryRow(work, [small, large], atMost) {
  const ratio = large.megabytes / small.megabytes;
  return row(`${work}: memory`, large, "a tenth of it", small, { ratio, atMost });
}

export async function tables(rounds) {
  const context = saved("orders.jsonld", { "@context": { "@vocab": NAMESPACE } });
  const [rows, results] = [50_000 * SCALE, []];
  for (const [name, format, step] of [
    ["CSV, by `table`", "csv", { type: "table" }],
    ["JSON Lines, by `json`", "jsonl", { type: "json", params: { context } }],
    ["XLSX, with a mapping", "xlsx", MAPPED],
  ])
    results.push(
      memoryRow(`${spelled(10 * rows)} rows of ${name}`, await atTwoSizes(rounds, format, rows, step), 1.3),
    );
  return results;
}

/** The default pipeline makes one text of a file, so its memory grows with that text. */
export async function tablesAsText(rounds) {
  const [rows, sections, results] = [50_000 * SCALE, 22_000 * SCALE, []];
  for (const format of ["csv", "xlsx"]) {
    const work = `${spelled(10 * rows)} rows of ${format.toUpperCase()}, by \`default\``;
    results.push(memoryRow(work, await atTwoSizes(rounds, format, rows), 1.3));
  }
  const [small, large] = await atTwoSizes(rounds, "html", sections);
  const { size } = statSync(join(await orders("html", 10 * sections), "orders.html"));
  const work = `HTML of ${Math.round(size / 1e6)} MB, by \`default\`: time`;
  return [...results, row(work, large, "a tenth of it", small, { atMost: 10 })];
}

/** The number of the orders' triples, and a checksum of them that does not depend on their order. */
async function digestOf(input) {
  let [count, sum] = [0, 0];
  const subject = `<${NAMESPACE}order/`;
  const lines = createInterface({ input }).on("line", (line) => {
    if (!line.startsWith(subject)) return;
    const [triple] = /^\S+ \S+ (?:"[^"]*")?\S*/.exec(line);
    sum = (sum + crc32(triple)) % 2 ** 48;
    count++;
  });
  await once(lines, "close");
  return { count, sum };
}

export async function mapping(rounds) {
  const rows = 1_000_000 * SCALE;
  const folder = await orders("csv", rows);
  const python = join(await fromPypi("morph-kgc", ["morph-kgc==2.10.0"]), "python");
  const output = fresh("orders.nt");
  const ini = `[CONFIGURATION]\noutput_file=${output}\n[orders]\nmappings=${peerFile("orders.rml.ttl")}\n`;
  const morph = [python, "-m", "morph_kgc", saved("morph.ini", ini)];
  let dataDir, manifest;
  const [ours, theirs] = await inTurn(rounds, [
    async () => {
      const result = await ingestOrders(folder, rows, MAPPED, (dataDir = fresh("tables-data")));
      manifest = result.manifest;
      return result;
    },
    () => measure(morph, { cwd: folder }),
  ]);

  const [node, ...args] = [...QUADMILL, "export", "--data-dir", dataDir];
  const exported = await digestOf(spawn(node, args, { stdio: ["ignore", "pipe", "inherit"] }).stdout);
  assert.equal(exported.count, rows * TRIPLES_PER_ROW);
  assert.deepEqual(await digestOf(createReadStream(output)), exported);
  for (const name of ["tables-data", "orders.nt"]) fresh(name);
  return [
    row(`a CSV of ${spelled(rows)} rows, with a mapping`, ours, "Morph-KGC", theirs, { atMost: 1 }),
    figure("of that, the step that maps the rows", shown({ seconds: manifest.steps.read.ms / 1000 })),
  ];
}
