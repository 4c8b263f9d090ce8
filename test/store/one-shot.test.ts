import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { openView } from "../../src/ledger/graph/open-view.js";
import { splitNquad, splitTriple } from "../../src/rdf/statement.js";
import { EmbeddedStore } from "../../src/store/embedded/embedded-store.js";
import { Mirror } from "../../src/store/embedded/mirror.js";
import { quadsOfPart } from "../../src/store/embedded/part.js";
import { readsOfQuery } from "../../src/store/query-reads.js";
import { prepareQuery } from "../../src/store/query-text.js";
import { EMBEDDED_LIMIT } from "../../src/store/size-limit.js";
import { ledgerSource } from "../support/ledger.js";
import { scratch } from "../support/scratch.js";
import { failure, many, SAID, says, wrap } from "./fixture.js";
import { anyQuery, dataset, EASILY_MISREAD, variedLedger } from "./varied-queries.js";

async function setUp() {
  const { dataDir } = await variedLedger();
  const view = openView(dataDir);
  onTestFinished(() => view.close());
  const whole = new Mirror(view, EMBEDDED_LIMIT);
  const total = [...view.quads()].flat().length;

  /** Expects the same answer both ways. Tells whether it had rows although quads were left out. */
  function compare(sparql: string, dataset = {}): boolean {
    const types = { resultsType: "text/tab-separated-values", graphType: "application/n-triples" };
    const query = prepareQuery({ sparql, ...types, ...dataset });
    const quads = [...quadsOfPart(view, readsOfQuery(query))];
    const part = new Mirror({ ...view, quads: () => quads }, EMBEDDED_LIMIT);
    const [actual, expected] = [part, whole].map((mirror) => mirror.query(query).split("\n").sort());
    expect(actual, sparql).toEqual(expected);
    return quads.flat().length < total / 2 && expected.length > 2;
  }
  return { view, compare };
}

test("a generated query gets the same answer from its part as from the whole graph", async () => {
  const { compare } = await setUp();
  let telling = 0;
  fc.assert(
    fc.property(anyQuery, dataset, (sparql, graphs) => {
      if (compare(sparql, graphs)) telling++;
    }),
    { seed: 1, numRuns: 600 },
  );
  expect(telling).toBeGreaterThan(60);
});

test("so does a query that is easily misread", async () => {
  const { compare } = await setUp();
  for (const sparql of EASILY_MISREAD) compare(sparql);
});

test("no quad is missed when owners are skipped", async () => {
  const { view } = await setUp();
  const quads = [...view.quads()].flat();
  const termsOf = (line: string) => splitTriple(splitNquad(line).triple);
  for (const terms of quads.map(termsOf))
    for (const given of [[0], [1], [2], [1, 2]]) {
      const [subject, predicate, object] = terms.map((term, at) => (given.includes(at) ? term : undefined));
      expect([...view.quads(undefined, [{ subject, predicate, object }])].flat()).toEqual(
        quads.filter((line) => given.every((at) => termsOf(line)[at] === terms[at])),
      );
    }
});

test("the size limit applies to what a one-shot query reads", async () => {
  const dataDir = scratch();
  await ledgerSource(dataDir).put("a", [...many(150), says("rare", "t")]);
  const limits = { timeoutMs: 30_000, maxResultBytes: 1e6, maxQueue: 4 };
  const { query, column } = wrap(
    new EmbeddedStore({ dataDir, limits, sizeLimit: { quads: 100, chars: 1e9 }, oneShot: {} }),
  );
  expect(await column('SELECT ?s { ?s <urn:ex:says> "rare" }')).toEqual(["urn:ex:t"]);
  expect(await column("SELECT ?name { ?file doc:name ?name }")).toEqual(["a"]);
  await expect(query(SAID)).rejects.toMatchObject(failure("store_too_large", /What this query reads/));
  await expect(query("ASK { ?s ?p ?o }")).rejects.toMatchObject(
    failure("store_too_large", /The graph, with/),
  );
});
