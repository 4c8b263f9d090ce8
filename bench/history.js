// What `history` adds to a run. The paragraphs need QUADMILL_TEST_DATA.
import assert from "node:assert/strict";
import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { smallFiles } from "./folders.js";
import { childrenCpuSeconds, ingest, median } from "./support/measure.js";
import { row } from "./support/rows.js";
import { fresh } from "./support/tools.js";

const TRIPLES = 100_000;

function turtleFiles() {
  const folder = fresh("history-turtle");
  mkdirSync(folder);
  for (let file = 0; file < 200; file++) {
    const records = Array.from({ length: TRIPLES / 200 / 2 }, (_, n) => {
      return `<urn:item:${file}-${n}> <urn:name> "Item ${n} of list ${file}" ; <urn:count> ${n} .\n`;
    });
    writeFileSync(join(folder, `${file}.ttl`), records.join(""));
  }
  return folder;
}

function paragraphs() {
  assert(process.env.QUADMILL_TEST_DATA, "Set QUADMILL_TEST_DATA to the folder of the public test data.");
  const folder = fresh("history-paragraphs");
  mkdirSync(folder);
  const lines = readFileSync(join(process.env.QUADMILL_TEST_DATA, "gold/ir-xquad/docs.jsonl"), "utf8");
  for (const [n, line] of lines.trimEnd().split("\n").entries())
    writeFileSync(join(folder, `${n}.txt`), JSON.parse(line).text);
  return folder;
}

async function firstRun(folder, pipeline, history) {
  const [config, dataDir] = [fresh("history.yaml"), fresh("data")];
  writeFileSync(config, JSON.stringify({ history, sources: [{ name: "in", input_path: folder, pipeline }] }));
  const cpuBefore = childrenCpuSeconds();
  const { seconds, manifest } = await ingest(["--config", config, "--data-dir", dataDir]);
  assert(manifest.counts.quads_added > 0);
  return {
    seconds,
    cpu: childrenCpuSeconds() - cpuBefore,
    bytes: statSync(join(dataDir, "ledger.sqlite")).size,
  };
}

export async function history(rounds) {
  const rows = [];
  for (const [work, folder, pipeline] of [
    ["500 small text files", await smallFiles(500), "default"],
    ["100,000 triples in 200 Turtle files", turtleFiles(), "default"],
    ["240 paragraphs, resolved", paragraphs(), "resolved"],
  ]) {
    const [on, off] = [[], []];
    // In turn, and each goes first as often as the other.
    for (let round = 0; round < 2 * rounds; round++) {
      const isOn = [true, false, false, true][round % 4];
      (isOn ? on : off).push(await firstRun(folder, pipeline, isOn ? "30d" : undefined));
    }
    const sides = (field) => [on, off].map((runs) => median(runs.map((run) => run[field])));
    for (const [field, name] of Object.entries({ seconds: "wall time", cpu: "CPU time" })) {
      const [ours, theirs] = sides(field).map((seconds) => ({ seconds, megabytes: 0 }));
      rows.push(row(`history: ${work}, ${name}`, ours, "without", theirs, { atMost: 1.1 }));
    }
    const [ours, theirs] = sides("bytes");
    const megabytes = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;
    rows.push([
      `history: ${work}, ledger`,
      megabytes(ours),
      `without: ${megabytes(theirs)}`,
      (ours / theirs).toFixed(2),
      "",
    ]);
  }
  return rows;
}
