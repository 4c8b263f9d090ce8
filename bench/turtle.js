// One Turtle file of a million triples: the memory that it takes, and that removing it retracts them all.
import assert from "node:assert/strict";
import { mkdirSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { ingest, measure, QUADMILL } from "./support/measure.js";
import { shown } from "./support/rows.js";
import { fresh } from "./support/tools.js";

const TARGET_MB = 500;
const NAMESPACE = "https://example.org/bench/";
/** Of ten triples each. */
const RECORDS = 100_000;

function* text() {
  yield `@prefix : <${NAMESPACE}> .\n@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n`;
  for (let n = 0; n < RECORDS; n++) {
    yield `:item${n} a :Item ; :name "Item ${n}"@en ; :note "Stock item number ${n}, as counted in the spring." ;
  :count ${n} ; :price ${n}.25 ; :added "${2000 + (n % 25)}-01-15"^^xsd:date ; :after :item${(n * 7919) % RECORDS} ;
  :shelf [ :aisle ${n % 40} ; :label "S-${n}" ] .\n`;
  }
}

export async function turtle() {
  const [folder, dataDir] = [fresh("turtle"), fresh("data")];
  const file = join(folder, "large.ttl");
  mkdirSync(folder);
  await writeFile(file, text());
  const run = async (work, triples) => {
    const result = await ingest([folder, "--data-dir", dataDir]);
    const { stdout } = await measure([...QUADMILL, "export", "--data-dir", dataDir]);
    assert.equal(stdout.split("\n").filter((line) => line.includes(`<${NAMESPACE}`)).length, triples);
    const verdict = result.megabytes < TARGET_MB ? "met" : "missed";
    return [work, shown(result), "", "", `under ${TARGET_MB} MB: ${verdict}`];
  };
  const added = await run("a Turtle file of a million triples", RECORDS * 10);
  rmSync(file);
  return [added, await run("retracting it", 0)];
}
