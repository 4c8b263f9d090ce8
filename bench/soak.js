// Whether the daemon levels off. At each tick of a one-second schedule, files come, change and go, and clients ask.
// Usage: node bench/soak.js [TICKS]. It reads /proc, so it needs Linux.
import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { createHash } from "node:crypto";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { median, treeMegabytes } from "./support/measure.js";
import { benchFolder, noteText, startDaemon } from "./support/daemon.js";

const TICKS = Number(process.argv[2] ?? 1000);
const LIVE = 100;
const TURNOVER = 5;
const SAMPLE_EVERY = 5;
/** The last quarter against the second. The first is left for warming up, and for the run history to fill. */
const TOLERANCE = 1.1;

const folder = benchFolder();
const data = join(folder, ".quadmill");
const pathOf = (n) => join(folder, "in", `${n}.md`);
for (let n = 0; n < LIVE; n++) writeFileSync(pathOf(n), noteText(n));
const daemon = await startDaemon(folder, {
  sources: [{ name: "in", input_path: "in", schedule: "* * * * * *" }],
});

const childrenOf = (pid) =>
  readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
const family = (pid) => [pid, ...childrenOf(pid).flatMap(family)];
const total = (values) => values.reduce((sum, value) => sum + value, 0);

function sample() {
  const pids = family(daemon.pid);
  const ledger = new Sqlite(join(data, "ledger.sqlite"), { readonly: true });
  const ledgerBytes =
    ledger.pragma("page_count", { simple: true }) * ledger.pragma("page_size", { simple: true });
  ledger.close();
  const sizes = readdirSync(data, { recursive: true }).map(
    (name) => statSync(join(data, name), { throwIfNoEntry: false })?.size ?? 0,
  );
  return {
    processes: pids.length,
    "daemon MB": treeMegabytes(daemon.pid) - total(childrenOf(daemon.pid).map(treeMegabytes)),
    "all processes MB": treeMegabytes(daemon.pid),
    descriptors: total(pids.map((pid) => readdirSync(`/proc/${pid}/fd`).length)),
    "ledger MB": ledgerBytes / 1e6,
    "data folder MB": total(sizes) / 1e6,
  };
}

const COUNT = `/sparql?${new URLSearchParams({ query: "SELECT (COUNT(*) AS ?n) { ?file a doc:File }" })}`;
const filesInGraph = async () => Number(JSON.parse(await daemon.request(COUNT)).results.bindings[0].n.value);

const samples = [];
await daemon.nextRun();
for (let tick = 0; tick < TICKS; tick++) {
  const ended = daemon.nextRun();
  const first = tick * TURNOVER;
  for (let n = first; n < first + TURNOVER; n++) {
    rmSync(pathOf(n));
    writeFileSync(pathOf(n + LIVE), noteText(n + LIVE));
  }
  writeFileSync(pathOf(first + TURNOVER), `${noteText(first + TURNOVER)}\nRevised.\n`);
  await ended;

  // This one has been there for some ticks, and stays for some more.
  const hash = createHash("sha256")
    .update(noteText(first + LIVE / 2))
    .digest("hex");
  const paths = [COUNT, "/metrics", "/api/runs", "/api/search?q=harbour", `/api/files/${hash}/content`];
  await Promise.all(paths.map((path) => daemon.request(path)));
  if (tick % SAMPLE_EVERY === 0) samples.push(sample());
  if (tick % 100 === 0) console.error(`tick ${tick}: ${JSON.stringify(samples.at(-1))}`);
}
await daemon.nextRun();
await daemon.nextRun();
const files = await filesInGraph();
await daemon.stop();
if (files !== LIVE) throw new Error(`the graph has ${files} files, and the folder ${LIVE}`);

function quarters(name) {
  const size = Math.floor(samples.length / 4);
  return [0, 1, 2, 3].map((quarter) => {
    const values = samples.slice(quarter * size, (quarter + 1) * size).map((taken) => taken[name]);
    return median(values);
  });
}

console.log(`${TICKS} ticks; the median of each quarter`);
for (const name of Object.keys(samples[0])) {
  const medians = quarters(name);
  const flat = medians[3] <= medians[1] * TOLERANCE;
  console.log(
    name.padEnd(18) + medians.map((value) => value.toFixed(1).padStart(8)).join(""),
    flat ? " flat" : " GROWS",
  );
  if (!flat) process.exitCode = 1;
}
