import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { openView } from "../../src/ledger/graph/open-view.js";
import { provenanceGraph } from "../../src/rdf/iri.js";
import { splitNquad, splitTriple } from "../../src/rdf/statement.js";
import { xsd } from "../../src/rdf/vocabulary.js";
import { EmbeddedStore } from "../../src/store/embedded/embedded-store.js";
import { Mirror } from "../../src/store/embedded/mirror.js";
import { quadsOfPart } from "../../src/store/embedded/part.js";
import { readsOfQuery } from "../../src/store/query-reads.js";
import { prepareQuery } from "../../src/store/query-text.js";
import { EMBEDDED_LIMIT } from "../../src/store/size-limit.js";
import { ledgerSource, sha256Of } from "../support/ledger.js";
import { scratch } from "../support/scratch.js";
import { failure, GRAPH, many, SAID, says, wrap } from "./fixture.js";

const FILE = `<urn:sha256:${sha256Of("one")}>`;
const NODE = `<urn:sha256:${sha256Of("one")}#step/1>`;
const GRAPHS = [GRAPH, provenanceGraph(GRAPH), "urn:g:second", "urn:g:named", "urn:g:lone", "urn:g:none"];

async function setUp() {
  const dataDir = scratch();
  const first = ledgerSource(dataDir);
  const second = ledgerSource(dataDir, { name: "second", graph: "urn:g:second" });
  const statements = [
    "<urn:a> <urn:p> <urn:b>",
    "<urn:b> <urn:p> <urn:c>",
    "<urn:c> <urn:q> <urn:a>",
    `<urn:a> <urn:q> "1"^^<${xsd("integer")}>`,
    `<urn:b> <urn:q> "1.5"^^<${xsd("decimal")}>`,
    '<urn:b> <urn:r> "x"@en-gb',
    '<urn:c> <urn:r> "é \\"q\\"\\n"',
    "<urn:d> <urn:r> <http://ex.org/a/b>",
    "<urn:d> <urn:r> <http://ex.org/a/../b>",
    "<urn:d> <urn:r> <urn:a-b>",
    "<urn:d> <urn:r> <quadmill://query/b>",
    `${NODE} <urn:p> ${FILE}`,
    `${NODE} <http://ontology.naas.ai/abi/document/name> "one.txt"`,
    `${FILE} <urn:q> <urn:a>`,
    "<urn:a> <urn:p> <urn:b>\turn:g:named",
    "<urn:b> <urn:q> <urn:d>\turn:g:named",
    "<urn:e> <urn:lone> <urn:e>\turn:g:lone",
  ];
  await first.put("one.txt", statements, "one");
  await second.put("two.txt", ["<urn:a> <urn:p> <urn:b>", "<urn:c> <urn:p> <urn:d>"]);
  first.ledger.db.run("UPDATE objects SET replaced_by = 's3://lake/later' WHERE key = 'two.txt'");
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

const one = fc.constantFrom;
const mostly = <T>(usual: fc.Arbitrary<T>, rare: fc.Arbitrary<T>) =>
  fc.oneof({ weight: 3, arbitrary: usual }, rare);
const text = (parts: TemplateStringsArray, ...holes: fc.Arbitrary<unknown>[]) =>
  fc.tuple(...holes).map((values) => String.raw(parts, ...values));

const variable = one("?a", "?b", "?c");
const iri = one("<urn:a>", "<urn:b>", "<urn:e>", "<urn:absent>", FILE, NODE, "doc:File", "qm:Result");
const literal = one("01", "1.50", '"x"@EN-gb', '"one.txt"', '"one.txt"^^xsd:string');
const property = mostly(
  one("<urn:p>", "<urn:q>", "<urn:r>"),
  one("a", "doc:name", "doc:path", "qm:content", "prov:wasGeneratedBy"),
);
const graphName = one(...GRAPHS.map((graph) => `<${graph}>`));
const { group } = fc.letrec((tie) => {
  const [path, group] = [tie("path"), tie("group")];
  const verb = mostly(fc.oneof(property, path), one("?p", "<urn:p>", "<urn:q>"));
  const triple = text`${mostly(variable, iri)} ${verb} ${mostly(variable, fc.oneof(iri, literal, one("[]")))} .`;
  return {
    path: fc.oneof(
      { maxDepth: 2 },
      property,
      text`(${path})${one("*", "+", "?")}`,
      text`(${path}${one("/", "|")}${path})`,
      text`(${one("^", "^", "!", "!^")}${property})`,
    ),
    group: fc.oneof(
      { maxDepth: 3 },
      mostly(triple, text`${triple} ${triple}`),
      text`${group} ${one("OPTIONAL", "MINUS", "FILTER NOT EXISTS", "FILTER EXISTS", "")} { ${group} }`,
      text`{ ${group} } UNION { ${group} }`,
      text`GRAPH ${fc.oneof(one("?g"), graphName)} { ${mostly(group, one(""))} }`,
      text`{ SELECT ${one("?a", "(COUNT(*) AS ?n)")} { ${group} } }`,
      text`VALUES ${variable} { ${iri} } ${group}`,
    ),
  };
});
const head = mostly(
  one("SELECT *"),
  fc.oneof(one("ASK", "CONSTRUCT { ?a <urn:x> ?b }", "DESCRIBE ?a"), text`DESCRIBE ${iri}`),
);
const from = mostly(one(""), text`FROM ${one("", "NAMED")} ${graphName} FROM ${graphName}`);
const dataset = mostly<object>(
  one({}),
  fc.record({ defaultGraphs: fc.subarray(GRAPHS), namedGraphs: fc.subarray(GRAPHS) }),
);

test("a generated query gets the same answer from its part as from the whole graph", async () => {
  const { compare } = await setUp();
  let telling = 0;
  fc.assert(
    fc.property(text`${head} ${from} { ${group} }`, dataset, (sparql, graphs) => {
      if (compare(sparql, graphs)) telling++;
    }),
    { seed: 1, numRuns: 600 },
  );
  expect(telling).toBeGreaterThan(60);
});

test("so does a query that is easily misread", async () => {
  const { compare } = await setUp();
  for (const sparql of [
    "SELECT * { <urn:e> <urn:p>* ?o }",
    "SELECT * { <urn:e> <urn:p>? <urn:e> }",
    "SELECT * { VALUES ?s { <urn:e> } ?s <urn:p>* ?o }",
    "SELECT * { GRAPH ?g {} }",
    "SELECT * { GRAPH <urn:g:lone> {} }",
    "SELECT * { GRAPH ?g { OPTIONAL { ?s <urn:p> ?o } } }",
    "SELECT * { GRAPH ?g { ?s <urn:p> ?o { SELECT (COUNT(*) AS ?n) {} } } }",
    "SELECT * FROM NAMED <urn:g:lone> { GRAPH ?g { ?s ?p ?o } }",
    "SELECT * FROM <urn:g:lone> { GRAPH <urn:g:named> { ?s ?p ?o } }",
    "SELECT * FROM<urn:g:lone>{ ?s ?p ?o }",
    "DESCRIBE <urn:a> <urn:e>",
    "DESCRIBE * { ?s <urn:lone> ?o }",
    "CONSTRUCT WHERE { ?s <urn:p> ?o }",
    "CONSTRUCT WHERE {}",
    'SELECT * { ?s <urn:q> "01"^^xsd:int }',
    String.raw`SELECT * { ?s <urn:r> "\u00e9 \"q\"\n" }`,
    `SELECT * { ?s <urn:r> '''é "q"\n''' }`,
    String.raw`PREFIX u: <urn:> SELECT * { ?s u:r u:a\-b }`,
    "BASE <http://ex.org/a/c/d> SELECT * { ?s <urn:r> <../b> }",
    "SELECT * { ?s <urn:r> <http://ex.org/a/../b> }",
    "SELECT * { ?s <urn:r> <x/../b> }",
    "PREFIX doc: <urn:> SELECT * { ?s doc:p ?o }",
    "SELECT * { ?s <urn:p> ?o LATERAL { ?o <urn:q> ?x } }",
    "SELECT (EXISTS { ?s <urn:lone> ?o } AS ?found) {}",
  ])
    compare(sparql);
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
