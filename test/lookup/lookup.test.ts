import { Parser } from "n3";
import { describe, expect, onTestFinished, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { oneStep, project } from "../support/project.js";
import { startFuseki, startOxigraph } from "../support/sparql-servers.js";
import { COUNCIL, MERGED, NEWS, PREFIXES } from "./graph.js";

const ODD_NAMES = [
  'a "quoted" \\u0022 } name',
  "service <urn:x:y> { ?s ?p ?o }",
  "C++ (1.5) [^a-z]* $|&&~~",
  "Re:Zero",
  "東京電力",
  `Society of ${"very ".repeat(60)}long names`,
];

let statements = 0;
const says = (who: string, details: string, property = "schema:worksFor", object = ":acme") =>
  `:s${++statements} rdf:subject :${who} ; rdf:predicate ${property} ; rdf:object ${object} ; qm:chunk :chunk ;
    qm:evidence "words ${statements}" ; ${details} .`;

const many = (count: number, line: (n: number) => string) =>
  Array.from({ length: count }, (_, n) => line(n)).join("\n");

const GRAPH = `${MERGED}
  :zurich rdfs:label "Zürich  Straße AG" . :lodz skos:prefLabel "Łódź"@pl . :air schema:name "AirFrance" ; skos:altLabel "AF"@fr .
  :nl schema:name "Netherlands" ; rdfs:label "Holland" ; schema:alternateName "Low Countries" ; schema:currency "EUR" .
  :m1 a schema:Place ; rdfs:label "Mercury" . :m2 a schema:Person ; rdfs:label "MERCURY" .
  <urn:quadmill:entity:Place:paris> rdfs:label "Paris" . :paris rdfs:label "Paris"@en .
  :twin1 rdfs:label "Twin" ; owl:sameAs :twin2 ; :left 1 . :twin2 rdfs:label "Twin" ; :right 2 .
  :smith owl:sameAs :ann, :bob ; qm:spelling "Smith" ; qm:mergeReason "short form" .
  ${ODD_NAMES.map((name, n) => `:odd${n} rdfs:label ${JSON.stringify(name)} .`).join("\n")}

  :acme rdfs:label "Acme" ; schema:foundingDate "1999" ; :rival :bolt . :bolt rdfs:label "Bolt" .
  :ann rdfs:label "Ann" ; schema:worksFor :acme, :bolt . :bob rdfs:label "Bob" ; schema:worksFor :acme .
  :cy rdfs:label "Cy" . :di rdfs:label "Di" ; schema:worksFor :acme .
  :chunk doc:isChunkOf :file ; qm:page 7 . :file doc:name "report.pdf" .
  ${says("ann", 'schema:roleName "chair" ; schema:startDate "2019" ; qm:confidence 0.8')}
  ${says("ann", "qm:confidence 0.9")}
  ${says("bob", 'schema:roleName "clerk"')} ${says("bob", 'qm:ended true ; schema:endDate "2020"')}
  ${says("cy", "qm:ended true")}
  ${says("di", 'schema:roleName "clerk" ; schema:startDate "2001"')} ${says("di", 'qm:ended true ; schema:endDate "2010"')}
  ${says("di", 'schema:roleName "treasurer" ; schema:startDate "2015-03"')}
  ${says("acme", "qm:confidence 0.7", "schema:foundingDate", '"1999"')}
  ${says("acme", 'qm:verb "sued"', "qm:related", ":bolt")} :acme qm:related :bolt .
  :rumour rdf:subject :acme ; rdf:predicate :owns ; rdf:object :moon .

  ${many(600, (n) => `:a${n} :in :hub . :b${n} :in :hub2 .`)}
  :hub :zone :east . :zz :in :hub . :zz2 :near :zz . :zhub :in :hub . ${many(600, (n) => `:zhub :has :c${n} .`)}
  :ann a :Staff . :air a :Staff .`;

const short = (iri: string) => iri.replace(/.*[:/#]/, "");
const inBrief = ({ subject, property, object }) =>
  `${short(subject.iri)} ${short(property)} ${object.value ?? short(object.iri)}`;

async function graphIn(start?) {
  const server = await start?.();
  if (server) onTestFinished(() => server.stop());
  const { mill } = await project(
    { "in/graph.ttl": GRAPH },
    {
      sources: [{ pipeline: "rdf" }],
      pipelines: { rdf: { steps: [{ id: "rdf", type: "rdf" }] } },
      store: server?.store,
    },
  );
  expect((await mill.ingest()).errors).toEqual([]);
  return mill;
}

async function checkNames(mill) {
  expect(await mill.entity("low countries", { property: "currency" })).toMatchObject({
    name: "Netherlands",
    total_facts: 1,
  });
  for (const [name, iri] of [
    [" zurich strasse ag", "urn:x:zurich"],
    ["LODZ", "urn:x:lodz"],
    ["air fránce", "urn:x:air"],
    ["af", "urn:x:air"],
    ["urn:x:m1", "urn:x:m1"],
    ["wtc", COUNCIL],
    ["World  Tea Council", COUNCIL],
    ["worldteacouncil", COUNCIL],
    ["<urn:quadmill:entity:Organization:wtc>", COUNCIL],
    ...ODD_NAMES.map((odd, n) => [odd.toUpperCase(), `urn:x:odd${n}`]),
  ]) {
    expect((await mill.entity(name)).iri, name).toBe(iri);
  }
  expect(await mill.entity("WTC")).toMatchObject({
    name: "World Tea Council",
    names: ["World Tea Council", "WTC"],
    merges: [
      { spelling: "WTC", reason: "acronym", merged_with: "World Tea Council" },
      { iri: "urn:quadmill:entity:Person:world%20tea%20council", reason: "class" },
    ],
    total_facts: 1,
    neighbours: [{ name: "Kandy", properties: ["https://schema.org/location"] }],
  });
  expect((await mill.entity("twin")).facts.map(inBrief)).toEqual(["twin1 left 1", "twin2 right 2"]);

  for (const [name, code, iris] of [
    ["Mercury", "ambiguous_entity", ["urn:x:m1", "urn:x:m2"]],
    ["paris", "ambiguous_entity", ["urn:quadmill:entity:Place:paris", "urn:x:paris"]],
    ["Smith", "ambiguous_entity", ["urn:x:ann", "urn:x:bob"]],
    ["tea council", "unknown_entity", [COUNCIL]],
    [".*", "unknown_entity", []],
    ["urn:x:nothing", "unknown_entity", []],
  ]) {
    const error = await mill.entity(name).catch((thrown) => thrown);
    expect([error.code, error.candidates?.map(({ iri }) => iri)], name).toEqual([code, iris]);
    for (const iri of iris) expect(error.message).toContain(iri);
  }
}

async function checkFacts(mill) {
  const { facts, total_facts } = await mill.entity("Acme");
  expect(facts.map(inBrief)).toEqual([
    "acme foundingDate 1999",
    "di worksFor acme",
    "ann worksFor acme",
    "acme related bolt",
    "acme rival bolt",
  ]);
  expect(total_facts).toBe(5);
  const cited = { name: "report.pdf", file: "urn:x:file", chunk: "urn:x:chunk", page: 7 };
  expect(facts).toMatchObject([
    { confidence: 0.7, citations: [cited] },
    { roles: ["treasurer"], start: "2015-03", citations: [{ role: "treasurer" }] },
    {
      roles: ["chair"],
      start: "2019",
      confidence: 0.9,
      statements: 2,
      citations: [{ evidence: "words 2" }, cited],
    },
    { verbs: ["sued"] },
    { statements: 0, citations: [] },
  ]);
  expect(facts[1]).not.toHaveProperty("end");

  const all = await mill.entity("Acme", { include_ended: true, property: "schema:worksFor" });
  expect(all.facts.map(({ subject, ended, end }) => [subject.name, ended, end])).toEqual([
    ["Di", undefined, undefined],
    ["Ann", undefined, undefined],
    ["Bob", true, "2020"],
    ["Cy", true, undefined],
  ]);
  expect((await mill.entity("Bob")).neighbours).toEqual([]);

  const hub = await mill.entity("urn:x:hub", { limit: 3 });
  expect([hub.total_facts, ...hub.facts.map(inBrief)]).toEqual([
    603,
    "a0 in hub",
    "a1 in hub",
    "hub zone east",
  ]);
}

async function checkPaths(mill) {
  const routes = async (from: string, to: string, options = {}) =>
    (await mill.paths(from, to, options)).paths.map(({ nodes }) =>
      nodes.map(({ iri }) => short(iri)).join(" "),
    );
  expect(await routes("Di", "Bolt")).toEqual(["di acme bolt", "di acme ann bolt"]);
  expect(await routes("Di", "Bolt", { max_length: 2 })).toEqual(["di acme bolt"]);
  expect(await routes("Di", "di")).toEqual(["di"]);
  expect(await routes("Cy", "Acme")).toEqual([]);
  expect(await routes("Cy", "Acme", { include_ended: true })).toEqual(["cy acme"]);
  // To share a class is no link.
  expect(await mill.paths("Ann", "AF")).toMatchObject({ paths: [], truncated: false });
  const [path] = (await mill.paths("Bolt", "Di", { limit: 1 })).paths;
  expect(path.facts.map(inBrief)).toEqual(["acme related bolt", "acme rival bolt", "di worksFor acme"]);
  expect(path.facts[2].citations[0].name).toBe("report.pdf");

  expect(await routes("urn:x:hub", "urn:x:zz2", { limit: 1 })).toEqual(["hub zz zz2"]);
  expect(await routes("urn:x:a99", "urn:x:zz", { limit: 1 })).toEqual(["a99 hub zz"]);
  expect(await routes("urn:x:hub", "urn:x:zhub", { limit: 1 })).toEqual(["hub zhub"]);
  expect(await mill.paths("urn:x:hub", "urn:x:hub2", { max_length: 2 })).toMatchObject({
    paths: [],
    truncated: true,
  });
}

describe("in the embedded store", () => {
  test("any spelling finds an entity, and a name of none or of several says what it may mean", async () =>
    checkNames(await graphIn()));
  test("facts have their details and citations, and ended ones are left out", async () =>
    checkFacts(await graphIn()));
  test("paths come shortest first, and pass through hubs", async () => checkPaths(await graphIn()));
});

for (const [program, start] of [
  ["oxigraph", startOxigraph],
  ["fuseki-server", startFuseki],
] as const) {
  describeWith([program], `in ${program}`, () => {
    test("names, facts and paths are the same", async () => {
      const mill = await graphIn(start);
      for (const check of [checkNames, checkFacts, checkPaths]) await check(mill);
    });
  });
}

test("bad options are refused, and a graph keeps its entities to itself", async () => {
  const { mill } = await project(
    { "in/a.ttl": `${PREFIXES} :a rdfs:label "A" .` },
    { sources: [{ pipeline: "default", graph_name: "urn:g" }] },
  );
  await mill.ingest();
  for (const call of [
    () => mill.entity(" "),
    () => mill.entity("a".repeat(2001)),
    () => mill.entity("A", { limit: 501 }),
    () => mill.paths("A", "A", { max_length: 7 }),
    () => mill.search("a", { entity: "" }),
  ]) {
    await expect(call()).rejects.toMatchObject({ code: "usage" });
  }
  await expect(mill.entity("A", { graph: "urn:other" })).rejects.toMatchObject({ code: "unknown_entity" });
});

test("a search about an entity keeps to its passages, with or without words, and current ones come first", async () => {
  const { mill, write } = await project(
    { ...NEWS, "in/note.txt": "We met at Globex Corp on Monday." },
    { sources: [{ pipeline: "knowledge", on_replaced: "keep", on_removed: "keep" }] },
  );
  await mill.ingest();
  const found = async (text: string) =>
    (await mill.search(text, { entity: "globex corp" })).map(({ name, state }) => `${name} ${state}`);
  expect((await found("")).slice(2)).toEqual(["note.txt current"]);
  expect(await found("harbour")).toEqual(["boss.txt current"]);
  expect(await found("fog")).toEqual([]);
  expect((await mill.entity("Globex Corp")).mentions).toBe(3);

  write({ "in/boss.txt": "Nothing to report." });
  await mill.ingest();
  expect(await found("")).toEqual(["deal.txt current", "note.txt current", "boss.txt replaced"]);
  expect(await found("harbour calm Monday")).toEqual(["note.txt current", "boss.txt replaced"]);
  await expect(mill.search("", { entity: "Nobody" })).rejects.toMatchObject({ code: "unknown_entity" });
});

test("after resolve, each spelling gives the facts and passages of them all", async () => {
  const { mill } = await project(
    { ...NEWS, "in/deal.txt": "Globex Corporation acquired Initech Ltd." },
    { sources: [{ pipeline: "resolved" }] },
  );
  await mill.ingest();
  const globex = await mill.entity("globex corp");
  expect(globex).toEqual(await mill.entity("Globex Corporation"));
  expect(globex).toMatchObject({ name: "Globex Corporation", merges: [{ reason: "spelling" }], mentions: 2 });
  expect(globex.facts.map(({ citations }) => citations[0].name)).toEqual(["deal.txt", "boss.txt"]);
  expect(await mill.search("", { entity: globex.merges[0].iri })).toHaveLength(2);
  expect((await mill.paths("Initech Ltd", "Maria Lopez")).paths).toMatchObject([{ nodes: { length: 3 } }]);
});

test("words find a passage about an entity that is in too many to list", async () => {
  const chunks = async ({ file }) => {
    const chunk = (name: string, text: string, about: string) =>
      `<${file.iri}#words/${name}> a doc:Chunk ; doc:content "${text}" ; schema:mentions :${about} .`;
    const turtle = `${PREFIXES} ${many(10_000, (n) => chunk(`a${n}`, "hay", "hub"))}
      ${chunk("y", "another needle", "other")} ${chunk("z", "the needle", "hub")}`;
    return { value: [], quads: new Parser().parse(turtle) };
  };
  const { mill } = await project({ "in/a.txt": "a" }, { pipelines: { p: oneStep(chunks) } });
  await mill.ingest();
  expect(await mill.search("needle", { entity: "urn:x:hub" })).toMatchObject([{ text: "the needle" }]);
});
