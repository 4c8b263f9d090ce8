import { expect, onTestFinished, test } from "vitest";
import { checkQuery, selectIfChanged } from "../../src/rules/local-select.js";
import { Workspace } from "../../src/workspace/workspace.js";
import { project } from "../support/project.js";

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
  ["SELECT *\n{ ?s ?p }", /line 2: "}" is not expected/],
  ["SELECT * { ?s ex:p ?o }", /prefix: ex/],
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

test("a query is answered again only when a quad that it reads has changed", async () => {
  const { mill, ingest, write } = await project({ "in/a.txt": "acme secret" });
  const workspace = new Workspace(mill.config, {});
  onTestFinished(() => workspace.close());
  const query = {
    name: "labels",
    sparql: "SELECT ?label { ?word <urn:label> ?label } ORDER BY ?label",
    graph: mill.config.sources[0].graph_name,
    omit: (line) => line.includes("secret"),
  };
  const select = () => selectIfChanged(workspace, query, new AbortController().signal);

  await ingest();
  const first = await select();
  expect(first.rows).toEqual([{ label: "acme" }]);
  expect(await select()).toBeDefined();
  workspace.ledger.commit(undefined, () => first.done());

  write({ "in/b.txt": "acme secret2" });
  await ingest();
  expect(await select()).toBeUndefined();

  write({ "in/c.txt": "globex" });
  await ingest();
  expect((await select()).rows).toEqual([{ label: "acme" }, { label: "globex" }]);
});
