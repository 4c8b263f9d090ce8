// How soon a first answer comes: from the embedded store, and from the store on disk.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "playwright-core";
import { benchFolder, startDaemon } from "./support/daemon.js";
import { filesLedger, largeLedger } from "./support/ledgers.js";
import { inTurn, measure, QUADMILL } from "./support/measure.js";
import { RELEASE, releaseCommand } from "./support/release.js";
import { figure, row } from "./support/rows.js";
import { oxigraphProgram } from "./support/servers.js";
import { fresh } from "./support/tools.js";

const BY_NAME = 'SELECT ?file { ?file doc:name "note-777.txt" }';

const lookUp = (command, options) => async () => {
  const run = await measure([...command, "query", ...options, "--format", "json", BY_NAME]);
  assert.equal(JSON.parse(run.stdout).results.bindings.length, 1);
  return run;
};

export async function lookup(rounds) {
  const release = await releaseCommand();
  const [ours, theirs] = await inTurn(rounds, [
    lookUp(QUADMILL, ["--data-dir", await filesLedger()]),
    lookUp(release, ["--data-dir", await filesLedger(`ledger-100k-files-${RELEASE}`, release)]),
  ]);
  return [row("one name among 1.4 million quads, in memory", ours, RELEASE, theirs, { atMost: 0.2 })];
}

const onDisk = async (dataDir) => ({
  data_dir: dataDir,
  store: { on_disk: true, command: await oxigraphProgram() },
});

async function diskRows(size, dataDir, rounds, fills) {
  const config = fresh("on-disk.json");
  writeFileSync(config, JSON.stringify(await onDisk(dataDir)));
  const query = lookUp(QUADMILL, ["--config", config]);
  const [fill, byHand] = await inTurn(fills, [
    () => (rmSync(join(dataDir, "store"), { recursive: true, force: true }), query()),
    async () => {
      const script = '"$1" "$2" export --data-dir "$3" > "$4" && "$5" load --location "$6" --file "$4"';
      const [quads, database] = [fresh("export.nq"), fresh("loaded")];
      const run = await measure([
        "sh",
        "-c",
        script,
        "sh",
        ...QUADMILL,
        dataDir,
        quads,
        await oxigraphProgram(),
        database,
      ]);
      for (const path of [quads, database]) rmSync(path, { recursive: true });
      return run;
    },
  ]);
  const [ours, status] = await inTurn(rounds, [
    query,
    () => measure([...QUADMILL, "status", "--data-dir", fresh("empty")]),
  ]);
  return [
    row(`the first fill on disk, ${size} quads`, fill, "`export`, then `oxigraph load`", byHand, {
      atMost: 1.5,
    }),
    row(`one name among ${size} quads, on disk`, ours, "`status` with no data", status, {
      atMost: 2,
      underMegabytes: 200,
    }),
  ];
}

export const disk = async (rounds) => diskRows("1.4 million", await filesLedger(), rounds, rounds);

export async function disk30m(rounds) {
  const dataDir = await largeLedger();
  return [...(await diskRows("30 million", dataDir, rounds, 1)), ...(await consolePages())];
}

/** From the request for a page until its last answer, for some parts appear with no sign that they are loading. */
export async function consolePages() {
  const daemon = await startDaemon(benchFolder(), await onDisk(await largeLedger()));
  const ask = async (path) => JSON.parse(await daemon.request(path));
  const [{ file }] = (await ask(`/sparql?${new URLSearchParams({ query: BY_NAME })}`)).results.bindings;
  const [run] = (await ask("/api/runs")).runs;
  const pages = {
    sources: "sources",
    "search, before any word": "search",
    "search for a name": "search?q=Item+number+5000777",
    "a class of 5.7 million": "kind?iri=urn:Item",
    "a resource": "resource?iri=urn:item:77",
    "a file": `resource?${new URLSearchParams({ iri: file.value })}`,
    files: "files",
    failures: "failures",
    runs: "runs",
    "a run": `run?id=${run.run_id}`,
    SPARQL: "sparql",
  };
  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking"] });
  const rows = [];
  for (const [name, route] of Object.entries(pages)) {
    const page = await browser.newPage();
    const start = performance.now();
    let end = start;
    for (const event of ["requestfinished", "requestfailed"]) page.on(event, () => (end = performance.now()));
    await page.goto(`${daemon.url}/#/${route}`, { waitUntil: "networkidle", timeout: 300_000 });
    const seconds = ((end - start) / 1000).toFixed(1);
    const problems = await page.getByRole("alert").allInnerTexts();
    // This name is one of 5.7 million.
    if (route.startsWith("search?") && problems.length === 0)
      assert.match(await page.getByRole("main").innerText(), /Too many to read[^]*Item number 5000777/);
    rows.push(
      figure(
        `the console at 30 million quads: ${name}`,
        problems.length > 0 ? `failed: ${problems[0].replace(/\s+/g, " ")}` : `${seconds} s`,
      ),
    );
    await page.close();
  }
  await browser.close();
  await daemon.stop();
  return rows;
}
