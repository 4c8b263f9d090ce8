// Whether the cost of a file stays the same as a source grows.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ingest, inTurn } from "./support/measure.js";
import { row } from "./support/rows.js";
import { fresh, kept } from "./support/tools.js";

/** `count` distinct files of about 100 bytes, 1,000 to a subfolder. */
export const smallFiles = (count) =>
  kept(`files-${count}`, (folder) => {
    for (let n = 0; n < count; n++) {
      const subfolder = join(folder, String(Math.floor(n / 1000)));
      if (n % 1000 === 0) mkdirSync(subfolder, { recursive: true });
      writeFileSync(join(subfolder, `note-${n}.txt`), `Note ${n}. `.padEnd(100, "text "));
    }
  });

export async function scale(rounds) {
  const side = async (count) => {
    const folder = await smallFiles(count);
    return async () => {
      const run = await ingest([folder, "--pipeline", "none", "--data-dir", fresh("data")]);
      assert.equal(run.manifest.counts.ingested, count);
      return run;
    };
  };
  const [million, tenth] = await inTurn(Math.min(rounds, 3), [await side(1_000_000), await side(100_000)]);
  const target = { ratio: million.seconds / 10 / tenth.seconds, atMost: 1.5, underMegabytes: 400 };
  return [
    row(
      "first run, 1,000,000 small files in a folder; ratio for each file",
      million,
      "100,000",
      tenth,
      target,
    ),
  ];
}
