import { createHash } from "node:crypto";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readDecisions } from "../../src/steps/resolve/decisions.js";
import { project } from "../support/project.js";
import { scratch } from "../support/scratch.js";
import { filesOf, LINK, resolving, withResolve } from "./project.js";

const read = (content) => readDecisions(join(scratch({ "d.csv": content }), "d.csv"));

test("decisions win in both directions, and a changed file takes effect", async () => {
  const files = {
    ...filesOf(["O Facebook", "O Meta Platforms", "O Acme", "O Acme Corp"]),
    "d.csv": "Facebook,Meta Platforms,same\nacme,ACME Corp,different",
  };
  const first = await withResolve(files, { decisions: "d.csv" });
  await first.ingest();
  expect(await first.nodes()).toEqual([
    "Organization: Acme",
    "Organization: Acme Corp",
    "Organization: Facebook | Meta Platforms",
  ]);
  first.write({ "d.csv": "" });
  const second = await first.reconfigure({ decisions: "d.csv" });
  await second.ingest();
  expect(await second.nodes()).toEqual([
    "Organization: Acme | Acme Corp",
    "Organization: Facebook",
    "Organization: Meta Platforms",
  ]);
});

test.each([
  'Zoë,"Acme, Inc",same',
  '\ufeffName,Other name,Decision\r\nZoë ,"Acme, Inc",Same\r\n,,\r\n',
  'Company,Alias,Verdict\nZoë,"Acme, Inc",same',
  "sep=;\nZoë;Acme, Inc;same",
  Buffer.from("\ufeffZoë\tAcme, Inc\tsame\r\n", "utf16le"),
])("decisions are read as people save them: %j", async (content) =>
  expect(await read(content)).toEqual({ same: [["zoë", "acme inc"]], different: [] }),
);

test.each([
  ["a,b,same\nAcme, Inc,Acme,same", /row 2: expected a name/],
  ["a,b,maybe", /row 1: expected a name/],
  ["a,b,same\nb,c,same\nc,a,different", /both the same and different/],
])("the decisions %j are refused", (content, message) => expect(read(content)).rejects.toThrow(message));

test("link makes a name the resource that has it as a label, for as long as only one has", async () => {
  const files = { ...filesOf(["O Norvik Air", "O Norvik Air Ltd", "urn:x:1 Norvik Air"]), "l.rq": LINK };
  const { ingest, select, write, remove } = await withResolve(files, { link: "l.rq" });
  const mentioned = async () => {
    expect((await ingest()).errors).toEqual([]);
    return select("SELECT DISTINCT ?node { [] schema:mentions ?node }");
  };
  expect(await mentioned()).toEqual(["urn:x:1"]);
  expect(await select("SELECT ?old { ?old owl:sameAs <urn:x:1> }")).toHaveLength(2);
  write({ "in/rival.txt": "urn:x:2 NORVIK AIR" });
  expect(await mentioned()).toEqual(["urn:quadmill:entity:Organization:norvik%20air%20ltd"]);
  remove("in/2.txt");
  expect(await mentioned()).toEqual(["urn:x:2"]);
});

test("link finds a resource whose label has another legal form than the text", async () => {
  const texts = [
    "O Norvik Air Ltd",
    "urn:x:1 Norvik Air",
    "O Bolt",
    "urn:x:2 Bolt Inc.",
    "O Crane AG",
    "urn:x:3 Crane Inc",
  ];
  // Two companies that the label cannot tell apart.
  texts.push("O Unix NV", "O Unix Plc", "urn:x:4 Unix");
  const { ingest, select } = await withResolve({ ...filesOf(texts), "l.rq": LINK }, { link: "l.rq" });
  await ingest();
  expect(await select("SELECT DISTINCT ?node { [] schema:mentions ?node }")).toEqual([
    "urn:quadmill:entity:Organization:crane%20ag",
    "urn:quadmill:entity:Organization:unix%20nv",
    "urn:quadmill:entity:Organization:unix%20plc",
    "urn:x:1",
    "urn:x:2",
  ]);
});

test.each([
  [["O Acme", "O Acme Corp", "urn:x:1 Acme"], "Acme,Acme Corp", ["Organization:acme%20corp", "urn:x:1"]],
  [["O Acme", "urn:x:1 Acme Corp"], "Acme,Acme Corp", ["Organization:acme"]],
  [["P Jordan", "urn:x:1 Jordan;urn:x:1 Kingdom of Jordan"], "Jordan,Kingdom of Jordan", ["Person:jordan"]],
])("link does not join %j against a decision", async (texts, names, nodes) => {
  const files = { ...filesOf(texts), "l.rq": LINK, "d.csv": `${names},different` };
  const { ingest, select } = await withResolve(files, { link: "l.rq", decisions: "d.csv" });
  await ingest();
  const mentioned = await select("SELECT DISTINCT ?node { [] schema:mentions ?node }");
  expect(mentioned.map((node) => node.replace("urn:quadmill:entity:", ""))).toEqual(nodes);
});

test("link does not join a parent and its subsidiary, for as long as a file has them so", async () => {
  const files = { ...filesOf(["O Acme;O Acme Ltd;owns", "O Acme Ltd", "urn:x:1 Acme"]), "l.rq": LINK };
  const { ingest, select, remove } = await withResolve(files, { link: "l.rq" });
  await ingest();
  expect(await select("SELECT ?a ?b { ?a schema:owns ?b }")).toEqual([
    "urn:x:1 urn:quadmill:entity:Organization:acme%20ltd",
  ]);
  remove("in/0.txt");
  await ingest();
  expect(await select("SELECT DISTINCT ?node { [] schema:mentions ?node }")).toEqual(["urn:x:1"]);
});

test("a fact between two names is left out, with its statement, while they are one node", async () => {
  const files = {
    ...filesOf(["O Meta;O Facebook;owns;O Meta;O Oculus;owns"]),
    "d.csv": "Meta,Facebook,same",
  };
  const counts = async ({ ingest, select, verify }) => {
    await ingest();
    expect(await verify()).toEqual([]);
    const patterns = ["?s schema:owns ?o", "?s rdf:predicate ?o", "?s rdf:subject ?o"];
    return (await Promise.all(patterns.map((one) => select(`SELECT * { ${one} }`)))).map(
      (rows) => rows.length,
    );
  };
  const merged = await withResolve(files, { decisions: "d.csv" });
  expect(await counts(merged)).toEqual([1, 1, 1]);
  expect(await counts(await merged.reconfigure({}))).toEqual([2, 2, 2]);
});

test("link does not see entities, nor what it linked", async () => {
  const files = {
    ...filesOf(["O Acme", "O Acme Corp"]),
    "l.rq": "SELECT ?iri ?label { ?iri rdfs:label ?label }",
  };
  const { ingest, nodes } = await withResolve(files, { link: "l.rq" });
  await ingest();
  await ingest();
  expect(await nodes()).toEqual(["Organization: Acme | Acme Corp"]);
});

test.each([
  ["SELECT ?iri ?name { ?iri <urn:x:name> ?name }", /l\.rq: it must select \?label/],
  ["SELECT ?iri ?label { ?iri <urn:x:name> ?label FILTER (RAND() < 1) }", /RAND\(\) is refused/],
])("the link query %s refuses the run", async (query, message) => {
  const { ingest } = await withResolve({ ...filesOf(["O Acme"]), "l.rq": query }, { link: "l.rq" });
  await expect(ingest()).rejects.toThrow(message);
});

test("a link query that fails makes the run partial, and the rest is still resolved", async () => {
  const query = "SELECT ?iri ?label { ?iri <urn:x:name> ?name BIND (<urn:unknown>(?name) AS ?label) }";
  const files = { ...filesOf(["O Acme", "O Acme Corp", "urn:x:1 Acme"]), "l.rq": query };
  const { ingest, nodes, verify } = await withResolve(files, { link: "l.rq" });
  expect(await ingest()).toMatchObject({ status: "partial", errors: [{ code: "link_failed" }] });
  expect(await nodes()).toEqual(["Organization: Acme | Acme Corp"]);
  expect(await verify()).not.toEqual([]);
});

test("a link query that fails keeps its last answer, but nothing of a forgotten file", async () => {
  const first = await withResolve({ ...filesOf(["O Acme", "urn:x:1 Acme"]), "l.rq": LINK }, { link: "l.rq" });
  await first.ingest();
  first.write({
    "l.rq": "SELECT ?iri ?label { ?iri <urn:x:name> ?name BIND (<urn:unknown>(?name) AS ?label) }",
  });
  const { ingest, select, mill, graph } = await first.reconfigure({ link: "l.rq" });
  expect((await ingest()).status).toBe("partial");
  expect(await select("SELECT ?node { [] schema:mentions ?node }")).toEqual(["urn:x:1"]);
  await mill.forget({ file: createHash("sha256").update("urn:x:1 Acme").digest("hex") });
  expect((await graph()).filter((line) => line.includes("urn:x:1"))).toEqual([]);
});

test("sources that share a graph must resolve it with the same params", async () => {
  const dir = scratch({ "one/a.txt": "O Acme", "two/a.txt": "O Acme Corp", "d.csv": "a,b,same" });
  const pipelines = { one: resolving(dir, {}, "one"), two: resolving(dir, { decisions: "d.csv" }, "two") };
  const sources = ["one", "two"].map((name) => ({ name, input_path: name, pipeline: name }));
  const { ingest } = await project({}, { dir, sources, pipelines });
  await expect(ingest({ source: "one" })).rejects.toThrow(
    /share a graph, and resolve it with different params/,
  );
});
