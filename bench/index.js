// npm run bench -- [--rounds N] [NAME…]   Prints a Markdown table. Needs Linux, micromamba and Python 3.
import { availableParallelism, cpus, totalmem } from "node:os";
import { parseArgs } from "node:util";
import { huge, large, small, unchanged } from "./buckets.js";
import { documents } from "./documents.js";
import { scale } from "./folders.js";
import { growth } from "./growth.js";
import { history } from "./history.js";
import { consolePages, disk, disk30m, lookup } from "./lookups.js";
import { idle, smallNotes, text } from "./notes.js";
import { outputs } from "./outputs.js";
import { resolve } from "./resolve.js";
import { mariadbRows, postgresRows } from "./rows.js";
import { help, seven } from "./start-up.js";
import { embedded, remote } from "./stores.js";
import { mapping, tables, tablesAsText } from "./tables.js";
import { turtle } from "./turtle.js";
import { vectors } from "./vectors.js";

const usual = {
  notes: smallNotes,
  text,
  idle,
  small,
  large,
  unchanged,
  documents,
  scale,
  help,
  seven,
  turtle,
  tables,
  tablesAsText,
  mapping,
  remote,
  embedded,
  lookup,
  disk,
};
const all = {
  ...usual,
  outputs,
  huge,
  resolve,
  history,
  vectors,
  growth,
  disk30m,
  pages: consolePages,
  postgresRows,
  mariadbRows,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { rounds: { type: "string", default: "5" } },
});
if (positionals.some((name) => !all[name]) || !(values.rounds >= 1)) {
  console.error(`Usage: npm run bench -- [--rounds N] [${Object.keys(all).join(" | ")}]…`);
  process.exit(2);
}
// So that the servers are stopped.
process.on("SIGINT", () => process.exit(130));

const print = (cells) => console.log(`| ${cells.join(" | ")} |`);
console.log(
  `${availableParallelism()} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GiB, Node ${process.version}\n`,
);
print(["Work", "Quadmill", "Beside", "Ratio", "Target"]);
print(Array(5).fill("---"));
for (const name of positionals.length > 0 ? positionals : Object.keys(usual)) {
  (await all[name](Number(values.rounds))).forEach(print);
}
