// How fast quads reach an Oxigraph server, and what the embedded store costs as it grows.
import assert from "node:assert/strict";
import { open } from "../dist/index.js";
import { turtleLedger } from "./support/ledgers.js";
import { median, treeMegabytes } from "./support/measure.js";
import { figure } from "./support/rows.js";
import { startOxigraph } from "./support/servers.js";

const QUERIES = {
  "one subject": "SELECT * { <urn:item:77> ?p ?o }",
  "a join of 100 rows": "SELECT * { ?item <urn:group> <urn:group:7> ; rdfs:label ?label }",
  "a count of all": "SELECT (COUNT(*) AS ?n) { ?s ?p ?o }",
};

async function secondsOf(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export async function remote() {
  const dataDir = await turtleLedger(1);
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
    const mill = await open({ query: { timeout: "10m" } }, { dataDir: await turtleLedger(millions) });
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
