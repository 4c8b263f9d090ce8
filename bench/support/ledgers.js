// Large data folders for the benchmarks of the stores. Each is made once.
import { cpSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { smallFiles } from "../folders.js";
import { measure, QUADMILL } from "./measure.js";
import { fresh, kept } from "./tools.js";

const ITEMS_IN_A_FILE = 20_000;

/** Five triples. */
const itemOf = (n) =>
  `<urn:item:${n}> a <urn:Item> ; <http://www.w3.org/2000/01/rdf-schema#label> "Item number ${n}" ; <urn:rank> ${n} ; <urn:group> <urn:group:${Math.floor(n / 100)}> ; <urn:next> <urn:item:${n + 1}> .\n`;

/** Ingests Turtle files with this many millions of triples. */
async function addTurtle(millions, dataDir) {
  const folder = fresh(`turtle-${millions}m`);
  mkdirSync(folder);
  for (let file = 0; file < Math.round(millions * 10); file++) {
    const items = Array.from({ length: ITEMS_IN_A_FILE }, (_, n) => itemOf(file * ITEMS_IN_A_FILE + n));
    writeFileSync(join(folder, `${file}.ttl`), items.join(""));
  }
  await measure([...QUADMILL, "ingest", folder, "--data-dir", dataDir]);
}

export const turtleLedger = (millions) =>
  kept(`turtle-ledger-${millions}m`, (dataDir) => addTurtle(millions, dataDir));

/** 1.4 million quads: 100,000 files with no steps, as `command` ingests them. */
export const filesLedger = (name = "ledger-100k-files", command = QUADMILL) =>
  kept(name, async (dataDir) =>
    measure([...command, "ingest", await smallFiles(100_000), "--pipeline", "none", "--data-dir", dataDir]),
  );

/** 30 million quads: the same files, and Turtle for the rest. */
export const largeLedger = () =>
  kept("ledger-30m", async (dataDir) => {
    cpSync(await filesLedger(), dataDir, { recursive: true });
    rmSync(join(dataDir, "store"), { recursive: true, force: true });
    await addTurtle(28.6, dataDir);
  });
