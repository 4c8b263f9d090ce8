// The examples in config/, run with the commands that their comments give.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { quadmill } from "../support/cli.js";
import { scratch } from "../support/scratch.js";

/** Ingests the example, and gives a function that asks it a query. */
async function example(name: string) {
  const dataDir = scratch();
  const run = async (...args: string[]) => {
    const { code, stdout, stderr } = await quadmill([
      ...args,
      "--config",
      `config/${name}.yaml`,
      "--data-dir",
      dataDir,
    ]);
    expect(code, stderr).toBe(0);
    return stdout;
  };
  await run("ingest");
  return async (...query: string[]) =>
    (await run("query", ...query, "--format", "csv")).trim().split(/\r?\n/).slice(1);
}

test("the STIX example follows references from one bundle into another", async () => {
  const ask = await example("stix");
  expect(await ask("--file", "config/stix/indicators.rq")).toEqual([
    "[domain-name:value = 'updates.reedpipe.example'],Reedpipe,Paper Heron",
    "[ipv4-addr:value = '203.0.113.24'],Reedpipe,Paper Heron",
  ]);
});

test("the clinical example joins notes to events by encounter, or by a window that can be changed", async () => {
  const ask = await example("clinical");
  const path = "config/clinical/note-events.rq";
  const short = (rows: string[]) => rows.map((row) => row.replace("https://example.org/clinical/note/", ""));
  // Not the event of patient 7, the one a minute before the window, or the one after the note.
  const rows = [
    "n1,007,Temperature at home,2025-02-02T21:15:00,39.1,Cel,time",
    "n1,007,C-reactive protein,2025-02-03T08:40:00,112,mg/L,encounter",
    "n1,007,C-reactive protein,2025-02-06T07:30:00,31,mg/L,encounter",
    "n2,012,Amlodipine given,2025-02-09T09:00:00,10,mg,time",
    "n3,031,,,,,",
  ];
  expect(short(await ask("--file", path))).toEqual(rows);
  const sixHours = readFileSync(path, "utf8").replace("PT24H", "PT6H");
  expect(short(await ask(sixHours))).toEqual([rows[1], rows[2], "n2,012,,,,,", rows[4]]);
});

test("the airlines example joins two tables and the news, and reports the row that does not fit", async () => {
  const ask = await example("airlines");
  expect(await ask("--file", "config/airlines/owners.rq")).toEqual([
    "KS,EUR,Halden Transport Group,Marit Oyen",
    "NV,NOK,Halden Transport Group,Marit Oyen",
  ]);
  expect(
    await ask("SELECT ?airline ?problem { [] sh:focusNode ?airline ; sh:resultMessage ?problem }"),
  ).toEqual(["https://example.org/airline/TM,No known country"]);
});

test("the transit example joins the tables of a zipped feed", async () => {
  const ask = await example("transit");
  // Not the weekend's trip, or the call at stop 1.
  expect(await ask("--file", "config/transit/departures.rq")).toEqual([
    "07:09:00,Harbour Lines,7,Ferry Pier",
    "24:35:00,Harbour Lines,N2,Sjøgata",
  ]);
  const members =
    'SELECT (COUNT(*) AS ?n) { ?file dcterms:isPartOf/doc:name "harbour.zip" MINUS { ?file qm:unread ?why } }';
  expect(await ask(members)).toEqual(["6"]);
});

test("the manual's pipeline, mapping and context work as it says", async () => {
  const page = readFileSync("docs/structured-data.md", "utf8");
  const block = (language: string) => page.split(`\`\`\`${language}\n`)[1].split("```")[0];
  const cwd = scratch({
    "quadmill.yaml": `sources: [{ name: in, input_path: in, pipeline: lake }]\n${block("yaml")}`,
    "people.rq": block("sparql"),
    "orders.rq": "CONSTRUCT { [] <https://example.org/order> ?id } WHERE {}",
    "tickets.jsonld": block("json"),
    "in/hr/people.csv": "id,full name,age,skills\n007,Zoë,41,a;b",
    "in/orders/1.csv": "id\no1",
    "in/orders/2-draft.csv": "id\no2",
    "in/tickets/all.jsonl": '{"id": 2, "blocked_by": 1}',
  });
  expect(await quadmill(["ingest"], { cwd })).toMatchObject({ code: 0 });
  const query = 'SELECT ?o { ?s ?p ?o FILTER(STRSTARTS(STR(?p), "https://example.org/")) } ORDER BY STR(?o)';
  const { stdout } = await quadmill(["query", query, "--format", "csv"], { cwd });
  expect(stdout.trim().split(/\r?\n/)).toEqual(["o", "41", "a", "b", "https://example.org/ticket/1", "o1"]);
});
