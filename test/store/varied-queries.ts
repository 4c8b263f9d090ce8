// A small ledger with several graphs, and queries on it that two stores must answer alike.
import fc from "fast-check";
import { provenanceGraph } from "../../src/rdf/iri.js";
import { xsd } from "../../src/rdf/vocabulary.js";
import { ledgerSource, sha256Of } from "../support/ledger.js";
import { scratch } from "../support/scratch.js";
import { GRAPH } from "./fixture.js";

const FILE = `<urn:sha256:${sha256Of("one")}>`;
const NODE = `<urn:sha256:${sha256Of("one")}#step/1>`;
const GRAPHS = [GRAPH, provenanceGraph(GRAPH), "urn:g:second", "urn:g:named", "urn:g:lone", "urn:g:none"];

export async function variedLedger() {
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
  return { dataDir, first, second };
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
export const dataset = mostly<object>(
  one({}),
  fc.record({ defaultGraphs: fc.subarray(GRAPHS), namedGraphs: fc.subarray(GRAPHS) }),
);

export const anyQuery = text`${head} ${from} { ${group} }`;

export const EASILY_MISREAD = [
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
];
