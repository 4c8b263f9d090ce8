// A runaway query on the embedded store costs only its sender.
import { expect, onTestFinished, test } from "vitest";
import { ledgerSource } from "../support/ledger.js";
import { scratch } from "../support/scratch.js";
import { failure, many, open, SAID, says } from "./fixture.js";

const RUNAWAY = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }";

/** Starts runaways that never time out. `ended` has the errors of those that have ended. */
async function setUp(count: number, limits = {}) {
  const dataDir = scratch();
  const source = ledgerSource(dataDir);
  await source.put("a", many(500));
  const opened = open(dataDir, { query: { timeout: "1h", max_wait: "1h", ...limits } });
  await opened.column(SAID);
  const sender = new AbortController();
  onTestFinished(() => sender.abort());
  const ended = [];
  for (let n = 0; n < count; n++)
    void opened.query(RUNAWAY, { signal: sender.signal }).catch((error) => ended.push(error));
  return { ...opened, source, ended };
}

test("short queries pass three runaways, and see the newest commit", async () => {
  const { source, column, ended } = await setUp(3);
  expect(await column(SAID)).toHaveLength(500);
  await source.put("b", [says("new")]);
  expect(await column(SAID)).toContain("new");
  expect(await column('SELECT ?s { ?s ?p ?o FILTER (?o = "new") }')).toEqual(["urn:ex:s"]);
  expect(ended).toEqual([]);
});

test("a long query waits behind a runaway for max_wait, and no longer", async () => {
  const { ended } = await setUp(2, { max_wait: "1s" });
  await expect.poll(() => ended, { timeout: 20_000 }).toMatchObject([failure("store_busy", /max_wait/)]);
});

test("a runaway gives up its place in a full queue to a short query", async () => {
  const { column, ended } = await setUp(2, { max_queue: 2 });
  await expect.poll(() => column(SAID), { timeout: 20_000 }).toHaveLength(500);
  expect(ended).toMatchObject([failure("store_busy", /max_queue/)]);
});
