import { execFile } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import fc from "fast-check";
import { Store as Oxigraph } from "oxigraph";
import { describe, expect, onTestFinished, test } from "vitest";
import { openView } from "../../src/ledger/graph/open-view.js";
import { EmbeddedStore } from "../../src/store/embedded/embedded-store.js";
import { Mirror } from "../../src/store/embedded/mirror.js";
import { prepareQuery } from "../../src/store/query-text.js";
import { EMBEDDED_LIMIT, sizeWarning } from "../../src/store/size-limit.js";
import { ledgerSource } from "../support/ledger.js";
import { scratch } from "../support/scratch.js";
import { failure, GRAPH, ledgerQuads, many, open, SAID, says, wrap } from "./fixture.js";

const RUNAWAY = `SELECT (COUNT(*) AS ?n) { ${[..."abcdefgh"].map((name) => `?${name} ?${name}p ?${name}o .`).join(" ")} }`;

async function setUp(query = {}) {
  const dataDir = scratch();
  const source = ledgerSource(dataDir);
  await source.put("a", many(50));
  return { dataDir, source, ...open(dataDir, { query }) };
}

describe("a query that goes wrong costs that query only:", () => {
  test("one that runs too long", async () => {
    const { query, column } = await setUp({ timeout: "1500ms" });
    const [runaway, next] = [query(RUNAWAY), column(SAID)];
    await expect(runaway).rejects.toMatchObject(failure("query_timeout", /query\.timeout/));
    expect(await next).toHaveLength(50);
  });

  test("one whose caller leaves, while it runs or while it waits", async () => {
    const { query, column } = await setUp({ timeout: "1h" });
    await column(SAID);
    const leaving = new AbortController();
    const left = [RUNAWAY, RUNAWAY].map((sparql) =>
      query(sparql, { signal: leaving.signal }).catch((reason) => reason),
    );
    const next = column(SAID);
    setTimeout(() => leaving.abort("gone"), 100);
    expect(await Promise.all(left)).toEqual(["gone", "gone"]);
    expect(await next).toHaveLength(50);
  });

  test("one that overflows the engine's stack", async () => {
    const { query, column } = await setUp();
    const [deep, next] = [query(`ASK ${"{".repeat(50_000)}${"}".repeat(50_000)}`), column(SAID)];
    await expect(deep).rejects.toMatchObject(failure("query_crashed"));
    expect(await next).toHaveLength(50);
  });

  test("one that finds the queue full", async () => {
    const { query, column } = await setUp({ max_queue: 2 });
    const admitted = [column(SAID), column(SAID)];
    await expect(query(SAID)).rejects.toMatchObject(failure("store_busy"));
    expect((await Promise.all(admitted)).flat()).toHaveLength(100);
    expect(await column(SAID)).toHaveLength(50);
  });
});

test("closing ends the running query and refuses the rest", async () => {
  const { store, query } = await setUp();
  const codes = Promise.all([query(RUNAWAY), query(SAID)].map((answer) => answer.catch(({ code }) => code)));
  await store.close();
  expect(await codes).toEqual(["store_closed", "store_closed"]);
  await expect(query(SAID)).rejects.toMatchObject(failure("store_closed"));
});

test("relative IRIs have a base, and XML keeps a carriage return", async () => {
  const { query } = await setUp();
  expect((await query("CONSTRUCT { <s> <p> 1 } WHERE {}")).body).toContain("<quadmill://query/s>");
  const resultsType = "application/sparql-results+xml";
  expect((await query('SELECT ("a\\rb" AS ?x) {}', { resultsType })).body).toContain("a&#13;b");
});

test("a ledger that was replaced is loaded afresh", async () => {
  const { dataDir, source, column } = await setUp();
  await column(SAID);
  source.ledger.close();
  for (const name of readdirSync(dataDir)) rmSync(join(dataDir, name), { recursive: true });
  await ledgerSource(dataDir).put("b", [says("new")]);
  expect(await column(SAID)).toEqual(["new"]);
});

test("near its limit it warns once; over it, it refuses queries and still exports", async () => {
  const dataDir = scratch();
  const source = ledgerSource(dataDir);
  await source.put("a", many(150));
  const warnings = [];
  const { query, column, exported } = wrap(
    new EmbeddedStore({
      dataDir,
      limits: { timeoutMs: 30_000, maxResultBytes: 1e6, maxQueue: 4, maxWaitMs: 30_000 },
      sizeLimit: { quads: 200, chars: 1e9 },
      warn: (message) => warnings.push(message),
    }),
  );
  await column(SAID);
  await column(SAID);
  expect(warnings).toEqual([expect.stringMatching(/at 8\d% of the embedded store's limit/)]);
  await source.put("b", many(50, "more"));
  await expect(query(SAID)).rejects.toMatchObject(failure("store_too_large", /store\.query_url/));
  expect(await exported()).toEqual(ledgerQuads(dataDir));
  source.remove("b");
  expect(await column(SAID)).toHaveLength(150);
});

test("the limit counts both quads and text", () => {
  expect(sizeWarning({ quads: 6_000_000, chars: 1e9 })).toBeUndefined();
  expect(sizeWarning({ quads: 7_200_000, chars: 1e9 })).toMatch(/at 90%/);
  expect(sizeWarning({ quads: 1000, chars: 3e9 })).toMatch(/queries are refused/);
});

test("only a query loads the engine, and an idle store lets the process end", async () => {
  const { dataDir } = await setUp();
  const dist = new URL("../../dist/", import.meta.url);
  const script = `
    import { createRequire } from "node:module";
    import { configSchema } from "${dist}config/schema.js";
    import { openStore } from "${dist}store/open.js";
    let workers = 0;
    process.on("worker", () => workers++);
    const { store } = openStore({ dataDir: process.argv[1], config: configSchema.parse({}) });
    for await (const _ of store.export());
    const loaded = Object.keys(createRequire(import.meta.url).cache).some((path) => path.includes("oxigraph"));
    console.log(loaded, workers);
    await store.query({ sparql: "ASK {}", resultsType: "text/csv" });
    console.log(workers);`;
  const args = ["--input-type=module", "-e", script, dataDir];
  const { stdout } = await promisify(execFile)(process.execPath, args, { timeout: 60_000, env: {} });
  expect(stdout).toBe("false 0\n1\n");
});

describe("the copy in Oxigraph", () => {
  const viewOf = (dataDir) => {
    const view = openView(dataDir);
    onTestFinished(() => view.close());
    return view;
  };
  const column = (mirror, sparql) =>
    mirror
      .query(prepareQuery({ sparql, resultsType: "text/csv", graphType: "" }))
      .split("\r\n")
      .slice(1, -1)
      .sort();

  test("needs its own default graph, as Oxigraph repeats a triple for each graph that has it", () => {
    const store = new Oxigraph();
    store.update(`INSERT DATA { GRAPH <urn:a> { ${says("x")} } GRAPH <urn:b> { ${says("x")} } }`);
    expect(store.query(SAID, { use_default_graph_as_union: true })).toHaveLength(2);
  });

  test("gives each triple once, whichever graphs gain and lose it, as a fresh load does", async () => {
    const dataDir = scratch();
    const sources = [GRAPH, "urn:ex:b", "urn:ex:c"].map((graph, n) =>
      ledgerSource(dataDir, { name: `s${n}`, graph }),
    );
    const view = viewOf(dataDir);
    const mirror = new Mirror(view, EMBEDDED_LIMIT);
    const held = [[], [], []];
    const steps = fc.tuple(fc.nat(2), fc.subarray(["x", "y", "z"]));
    for (const [n, texts] of fc.sample(steps, { seed: 3, numRuns: 60 })) {
      await sources[n].put(
        "a",
        (held[n] = texts).map((text) => says(text)),
      );
      expect(mirror.follow(view)).toBe(true);
      const expected = [...new Set(held.flat())].sort();
      expect(column(mirror, SAID)).toEqual(expected);
      expect(column(new Mirror(view, EMBEDDED_LIMIT), SAID)).toEqual(expected);
      expect(column(mirror, "SELECT ?run { ?run a qm:Run }")).toEqual([]);
    }
  });

  test("forgets the name of a graph that was emptied", async () => {
    const { dataDir, source } = await setUp();
    await source.put("b", [`${says("x")}\turn:ex:named`]);
    const view = viewOf(dataDir);
    const mirror = new Mirror(view, EMBEDDED_LIMIT);
    expect(column(mirror, "SELECT ?g { GRAPH ?g {} }")).toContain("urn:ex:named");
    source.remove("b");
    mirror.follow(view);
    expect(column(mirror, "SELECT ?g { GRAPH ?g {} }")).toEqual([GRAPH, `${GRAPH}/provenance`]);
  });

  test("asks to be replaced once much of it was deleted, or the log no longer reaches it", async () => {
    const { dataDir, source } = await setUp();
    const view = viewOf(dataDir);
    const mirror = new Mirror(view, EMBEDDED_LIMIT);
    expect(
      mirror.follow({ ...view, head: () => ({ seq: 99, token: "" }), changesAfter: () => undefined }),
    ).toBe(false);
    await source.put("b", many(51_000, "more"));
    expect(mirror.follow(view)).toBe(true);
    source.remove("b");
    expect(mirror.follow(view)).toBe(false);
  });
});
