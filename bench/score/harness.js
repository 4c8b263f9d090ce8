// Runs gold texts through a real pipeline: each is a file, ingested into a ledger and read back by SPARQL.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { open } from "../../dist/index.js";

export const readLines = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));

/** One chunk holds any gold text. */
export const chunkAfter = (id) => ({
  id: "chunk",
  type: "chunk",
  after: [id],
  params: { max_chars: 100_000 },
});

/** For each text, the rows of a SPARQL pattern about its ?chunk. */
export async function rowsThrough(steps, texts, pattern) {
  const folder = mkdtempSync(join(tmpdir(), "quadmill-score-"));
  mkdirSync(join(folder, "in"));
  texts.forEach((text, index) => writeFileSync(join(folder, "in", `${index}.txt`), text));
  const mill = await open({
    data_dir: join(folder, "data"),
    sources: [{ name: "gold", input_path: join(folder, "in"), pipeline: "scored" }],
    pipelines: { scored: { steps: [{ id: "text", type: "text" }, ...steps] } },
  });
  try {
    const manifest = await mill.ingest();
    if (manifest.status !== "succeeded")
      throw new Error(`the run failed: ${JSON.stringify(manifest.errors[0])}`);
    const select = async (where) => {
      const { results } = JSON.parse((await mill.query(`SELECT * { ${where} }`)).body);
      return results.bindings.map((row) =>
        Object.fromEntries(Object.entries(row).map(([name, { value }]) => [name, value])),
      );
    };
    const files = new Map(
      (await select("?object qm:key ?key ; qm:content ?file")).map(({ key, file }) => [key, file]),
    );
    const rows = await select(`${pattern} ?chunk doc:isChunkOf ?file ; doc:content ?content .`);
    return texts.map((_, index) => rows.filter(({ file }) => file === files.get(`${index}.txt`)));
  } finally {
    await mill.close();
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Micro-averaged, in per cent, over records that each have a set of what was `found` and of what is `right`. */
export function measure(records) {
  const total = (count) => records.reduce((sum, record) => sum + count(record), 0);
  const hits = total(({ found, right }) => [...found].filter((item) => right.has(item)).length);
  const [found, right] = [total((record) => record.found.size), total((record) => record.right.size)];
  const share = (part, whole) => (whole === 0 ? 0 : (100 * part) / whole);
  return {
    precision: share(hits, found),
    recall: share(hits, right),
    f1: share(2 * hits, found + right),
    found,
  };
}

/** The rules were developed on the even-numbered documents and templates alone. */
export const measureParts = (records) => ({
  whole: measure(records),
  heldOut: measure(records.filter(({ number }) => number % 2 === 1)),
});
