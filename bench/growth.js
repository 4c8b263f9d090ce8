// Work that must grow no faster than its input: each at one size, and at ten times that, in CPU seconds.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { childrenCpuSeconds, measure, median, QUADMILL } from "./support/measure.js";
import { row } from "./support/rows.js";
import { fresh, kept } from "./support/tools.js";

/** Ten times, with room for noise and for deeper indexes. */
const AT_MOST = 12;

async function cpuOf(args) {
  const before = childrenCpuSeconds();
  const { stdout } = await measure([...QUADMILL, ...args]);
  return { stdout, seconds: childrenCpuSeconds() - before };
}

function configured(sources, dataDir) {
  const config = fresh("growth.yaml");
  writeFileSync(config, JSON.stringify({ data_dir: dataDir, sources }));
  return ["--config", config];
}

async function duplicates(count) {
  const input_path = await kept(`duplicates-${count}`, (folder) => {
    mkdirSync(folder);
    for (let n = 0; n < count; n++)
      writeFileSync(join(folder, `${n}.txt`), "The same words in every file.\n");
  });
  const dataDir = fresh("growth-data");
  const into = (graph_name) =>
    cpuOf(["ingest", "--json", ...configured([{ name: "in", input_path, graph_name }], dataDir)]);
  await into("urn:first");
  const changed = await into("urn:second");
  assert.equal(JSON.parse(changed.stdout).counts.updated, count);
  return { "a change of `graph_name`": changed };
}

/** Each has a file of its own, and every second one a graph of its own. */
async function sources(count) {
  const folder = await kept(`sources-${count}`, (folder) => {
    for (let n = 0; n < count; n++) {
      mkdirSync(join(folder, String(n)), { recursive: true });
      writeFileSync(join(folder, String(n), "note.txt"), `The note of source ${n}.\n`);
    }
  });
  const all = Array.from({ length: count }, (_, n) => ({
    name: `s${n}`,
    input_path: join(folder, String(n)),
    graph_name: `urn:graph:${n % 2 ? n : 0}`,
  }));
  const flags = configured(all, fresh("growth-data"));
  return {
    "a first run": await cpuOf(["ingest", ...flags]),
    "an unchanged run": await cpuOf(["ingest", ...flags]),
    "`status`": await cpuOf(["status", ...flags]),
  };
}

export async function growth(rounds) {
  const rows = [];
  for (const [things, work, count] of [
    ["duplicates of one file", duplicates, 1200],
    ["sources", sources, 100],
  ]) {
    const [few, many] = [[], []];
    for (let round = 0; round < rounds; round++) {
      few.push(await work(count));
      many.push(await work(10 * count));
    }
    for (const name of Object.keys(few[0])) {
      const of = (runs) => ({ seconds: median(runs.map((run) => run[name].seconds)), megabytes: 0 });
      const what = `${(10 * count).toLocaleString("en")} ${things}: ${name}, CPU`;
      rows.push(row(what, of(many), count.toLocaleString("en"), of(few), { atMost: AT_MOST }));
    }
  }
  return rows;
}
