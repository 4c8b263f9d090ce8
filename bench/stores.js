// How fast quads reach an Oxigraph server, and what the embedded store costs as it grows.
import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "../dist/index.js";
import { smallFiles } from "./folders.js";
import { ingest, inTurn, measure, median, QUADMILL, treeMegabytes } from "./support/measure.js";
import { figure, row } from "./support/rows.js";
import { startOxigraph } from "./support/servers.js";
import { fresh, kept } from "./support/tools.js";

const QUERIES = {
  "one subject": "SELECT * { <urn:item:77> ?p ?o }",
  "a join of 100 rows": "SELECT * { ?item <urn:group> <urn:group:7> ; <urn:label> ?label }",
  "a count of all": "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }",
};

const itemOf = (n) =>
  `<urn:item:${n}> a <urn:Item> ; <urn:label> "Item number ${n}" ; <urn:rank> ${n} ; <urn:group> <urn:group:${Math.floor(n / 100)}> ; <urn:next> <urn:item:${n + 1}> .\n`;

/** A data folder whose graph has this many millions of quads, from Turtle files. */
const ledgerOf = (millions) =>
  kept(`ledger-${millions}m`, async (dataDir) => {
    const folder = fresh(`turtle-${millions}m`);
    mkdirSync(folder);
    for (let file = 0; file < millions * 10; file++) {
      writeFileSync(
        join(folder, `${file}.ttl`),
        Array.from({ length: 20_000 }, (_, n) => itemOf(file * 20_000 + n)).join(""),
      );
    }
    const mill = await open({}, { dataDir });
    assert.equal((await mill.ingest({ input_path: folder })).status, "succeeded");
    await mill.close();
  });

async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export async function remote() {
  const dataDir = await ledgerOf(1);
  const { url, stop } = await startOxigraph();
  const mill = await open({ store: { query_url: `${url}/query`, update_url: `${url}/update` } }, { dataDir });
  const { quads, sources } = mill.status();
  const seconds = await secondsOf(async () =>
    assert.equal((await mill.ingest({ source: sources[0].name })).status, "succeeded"),
  );
  await mill.close().finally(stop);
  return [
    figure(
      "filling an Oxigraph server with a million quads",
      `${Math.round(quads / seconds).toLocaleString("en")} quads a second`,
    ),
  ];
}

export async function embedded(rounds) {
  const rows = [];
  for (const millions of [1, 5]) {
    const mill = await open({ query: { timeout: "10m" } }, { dataDir: await ledgerOf(millions) });
    const load = await secondsOf(() => mill.query("ASK {}"));
    const said = [`loads in ${load.toFixed(1)} s, ${Math.round(treeMegabytes(process.pid))} MB`];
    for (const [name, sparql] of Object.entries(QUERIES)) {
      const times = [];
      while (times.length < rounds) times.push(await secondsOf(() => mill.query(sparql)));
      said.push(`${name} ${(median(times) * 1000).toFixed(1)} ms`);
    }
    rows.push(figure(`the embedded store at ${millions} million quads`, said.join("; ")));
    await mill.close();
  }
  return rows;
}

/** One lookup by the command, beside the same by the library, which loads the whole graph. */
export async function lookup(rounds) {
  const dataDir = await kept("ledger-100k-files", async (folder) =>
    ingest([await smallFiles(100_000), "--pipeline", "none", "--data-dir", folder]),
  );
  const sparql = 'SELECT ?file { ?file doc:name "note-777.txt" }';
  const script = `
    import { open } from "${new URL("../dist/index.js", import.meta.url)}";
    const mill = await open({}, { dataDir: process.argv[1] });
    console.log((await mill.query(process.argv[2])).body);
    await mill.close();`;
  const side = (command) => async () => {
    const run = await measure(command);
    assert.equal(JSON.parse(run.stdout).results.bindings.length, 1);
    return run;
  };
  const [part, whole] = await inTurn(rounds, [
    side([...QUADMILL, "query", "--data-dir", dataDir, "--format", "json", sparql]),
    side([process.execPath, "--input-type=module", "-e", script, dataDir, sparql]),
  ]);
  return [
    row("`quadmill query`, one name among 100,000 files", part, "loading it all", whole, { atMost: 0.2 }),
  ];
}
