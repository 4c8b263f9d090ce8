import { expect, test } from "vitest";
import { checkQuery } from "../../src/rules/query-check.js";

test.each([
  ["SELECT * { ?s ?p ?o FILTER (?o < NOW()) }", /NOW\(\) is refused/],
  ["SELECT (rand() AS ?r) {}", /RAND\(\) is refused/],
  ["SELECT * { { SELECT ?s { ?s ?p ?o } ORDER BY UUID() } }", /UUID\(\) is refused/],
  ["SELECT * { FILTER NOT EXISTS { BIND (STRUUID() AS ?u) } }", /STRUUID\(\) is refused/],
  ["SELECT * { BIND (BNODE() AS ?b) }", /BNODE\(\) is refused/],
  ["SELECT * { OPTIONAL { SERVICE <urn:elsewhere> { ?s ?p ?o } } }", /SERVICE is refused/],
  ["ASK {}", /expected a SELECT/],
  ["", /expected a SELECT/],
  ["DELETE WHERE { ?s ?p ?o }", /expected a SELECT/],
  ["SELECT *\n{ ?s ?p }", /line 2, column 6: .* Add a value/],
  ["SELECT * { ?s ex:p ?o }", /prefix "ex:" is not declared/],
])("%s is refused", (text, message) => expect(() => checkQuery(text, "SELECT")).toThrow(message));

test.each([
  ['?now <urn:p> "NOW() SERVICE"', ["<urn:p>"]],
  ["?s <urn:p> <urn:o> FILTER NOT EXISTS { ?s <urn:q> [] }", ["<urn:p> <urn:o>", "<urn:q>"]],
  ["?s <urn:p>/^<urn:q>* <urn:o>", ["<urn:p>", "<urn:q>"]],
  ["?s <urn:p> ?c . ?c <urn:q>* <urn:o>", ["<urn:p>", "<urn:q>"]],
  ["GRAPH ?g { ?s <urn:p> ?o }", ["<urn:p>"]],
  ["?s <urn:q>* ?o", "all"],
  ["?s !<urn:q> ?o", "all"],
  ["?s ?p ?o", "all"],
  ["GRAPH ?g { }", "all"],
])("{ %s } reads %j", (where, reads) => expect(checkQuery(`SELECT * { ${where} }`, "SELECT")).toEqual(reads));

test("a SELECT must give the variables that are asked for", () => {
  const check = (head) => () => checkQuery(`SELECT ${head} { ?a <urn:p> ?b }`, "SELECT", ["a", "b"]);
  for (const head of ["*", "?b ?a"]) expect(check(head)).not.toThrow();
  expect(check("?a (?b AS ?c)")).toThrow("it must select ?b");
  expect(() => checkQuery("SELECT * { ?a <urn:p> ?c }", "SELECT", ["a", "b"])).toThrow("it must select ?b");
});
