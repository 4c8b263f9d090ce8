import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { resolveConfig } from "../../src/config/load.js";
import { describeWith } from "../support/needs.js";
import { startOxigraph } from "../support/sparql-servers.js";
import { withRules } from "./project.js";

const COUNTRIES = {
  "countries.rq": "CONSTRUCT { ?a :in ?c } { ?a :country ?name . ?c :name ?name }",
  "in/airports.ttl": ':osl :country "Norway" . :cdg :country "France" .',
  "in/norway.ttl": ':no :name "Norway" .',
};
const countries = { name: "countries", construct: "countries.rq" };
const FRANCE = { "in/france.ttl": ':fr :name "France" .' };

test("a rule joins files, runs only when what it reads has changed, and commits the difference", async () => {
  const { ingest, write, remove, output, select, verify, mill } = await withRules(COUNTRIES, [countries]);
  const counts = async () => (await ingest()).rules.countries;
  expect(await counts()).toMatchObject({ status: "executed", triples: 1, added: 1 });
  expect(await select("SELECT * { ?a <urn:x:in> <urn:x:no> }")).toEqual(["urn:x:osl"]);

  write({ "in/other.ttl": ":osl :runways 2 ." });
  expect(await counts()).toMatchObject({ status: "unchanged", triples: 1, added: 0 });
  write(FRANCE);
  expect(await counts()).toMatchObject({ status: "executed", triples: 2, added: 1, removed: 0 });
  remove("in/norway.ttl");
  expect(await counts()).toMatchObject({ triples: 1, added: 0, removed: 1 });

  write({ "countries.rq": "CONSTRUCT { ?c :has ?a } { ?a :country ?name . ?c :name ?name }" });
  expect(mill.status().rules).toMatchObject([{ name: "countries", state: "behind", triples: 1 }]);
  await ingest();
  expect(mill.status().rules).toMatchObject([{ state: "current" }]);
  expect(await output("countries")).toEqual(["fr has cdg"]);
  expect(await verify()).toEqual([]);
});

test("a rule sees those before it, and neither itself nor those after it; a removed one leaves", async () => {
  const files = {
    "in/a.ttl": ":a :n 1 .",
    "next.rq": "CONSTRUCT { ?s :n ?m } { ?s :n ?n BIND (?n + 1 AS ?m) }",
  };
  const [one, two] = ["one", "two"].map((name) => ({ name, construct: "next.rq" }));
  const first = await withRules(files, [one, two]);
  expect((await first.ingest()).rules).toMatchObject({ one: { triples: 1 }, two: { triples: 2 } });
  expect((await first.ingest()).rules).toMatchObject({
    one: { status: "unchanged" },
    two: { status: "unchanged" },
  });
  const swapped = await first.reconfigure([two, one]);
  expect((await swapped.ingest()).rules).toMatchObject({ one: { triples: 2 }, two: { triples: 1 } });

  const fewer = await first.reconfigure([{ ...one, graph_name: "urn:mine" }]);
  expect(fewer.mill.status().rules[1]).toMatchObject({ name: "two", configured: false, state: "behind" });
  expect((await fewer.ingest()).rules.two).toMatchObject({ status: "removed", removed: 1 });
  expect(await fewer.select("SELECT ?g ?n { GRAPH ?g { ?s <urn:x:n> ?n FILTER (?n > 1) } }")).toEqual([
    "urn:mine 2",
  ]);
});

test("a blank node keeps its IRI while other solutions come and go", async () => {
  const query = "CONSTRUCT { ?a :address [ :where [ :label ?name ] ] } { ?a :country ?name }";
  const { ingest, write } = await withRules({ ...COUNTRIES, "countries.rq": query }, [countries]);
  await ingest();
  write({ "in/more.ttl": ':bgo :country "Norway" .' });
  expect((await ingest()).rules.countries).toMatchObject({ triples: 9, added: 3, removed: 0 });
});

test("what a file says in a rule's graph goes to its source's graph", async () => {
  const files = { ...COUNTRIES, "in/export.trig": "<urn:quadmill:rule:countries> { :old :in :no }" };
  const { ingest, output, select } = await withRules(files, [countries]);
  await ingest();
  expect(await output("countries")).toEqual(["osl in no"]);
  expect(await select("SELECT ?a { ?a <urn:x:in> ?c }")).toEqual(["urn:x:old", "urn:x:osl"]);
});

test("inference gives what follows and is not stated, and takes it back", async () => {
  const files = {
    "in/schema.ttl": `:Dog rdfs:subClassOf :Pet . :Pet rdfs:subClassOf :Animal . :owns rdfs:subPropertyOf :has .
      :has rdfs:domain :Owner ; rdfs:range :Thing . :ownedBy owl:inverseOf :owns . :near a owl:SymmetricProperty .
      :Nested rdfs:subClassOf owl:TransitiveProperty . :within a :Nested . :Hound owl:equivalentClass :Dog .`,
    "in/data.ttl":
      ':rex a :Dog, :Animal . :ann :owns :rex ; :has "luck" ; :near :bo . :a :within :b . :b :within :c .',
  };
  const rdfs = await withRules(files, [{ name: "types", infer: "rdfs" }]);
  await rdfs.ingest();
  const byRdfs = await rdfs.output("types");
  expect(byRdfs).toEqual([
    "Dog subClassOf Animal",
    "ann has rex",
    "ann type Owner",
    "rex type Pet",
    "rex type Thing",
    "within type TransitiveProperty",
  ]);

  const owl = await rdfs.reconfigure([{ name: "types", infer: "owl" }]);
  await owl.ingest();
  expect((await owl.output("types")).filter((triple) => !byRdfs.includes(triple))).toEqual([
    "Dog subClassOf Hound",
    "Hound subClassOf Animal",
    "Hound subClassOf Dog",
    "Hound subClassOf Pet",
    "a within c",
    "bo near ann",
    "rex ownedBy ann",
    "rex type Hound",
  ]);
  owl.write({ "in/other.ttl": ":tom a :Cat ; :age 3 ." });
  expect((await owl.ingest()).rules.types.status).toBe("unchanged");
  owl.remove("in/schema.ttl");
  await owl.ingest();
  expect(await owl.output("types")).toEqual([]);
});

test("what is already stated does not count against an inference's limit", async () => {
  const files = {
    "in/pets.ttl": ":Pet rdfs:subClassOf :Thing . :a a :Pet, :Thing, :Animal . :b a :Pet, :Thing, :Animal .",
  };
  const { ingest, write } = await withRules(files, [{ name: "types", infer: "rdfs", max_triples: 1 }]);
  await ingest();
  write({ "in/more.ttl": ":Pet rdfs:subClassOf :Animal ." });
  expect((await ingest()).rules.types).toMatchObject({ status: "executed", triples: 0 });
  write({ "in/cat.ttl": ":c a :Pet ." });
  expect((await ingest()).errors).toMatchObject([{ code: "rule_too_large" }]);
});

test("shapes are checked across files, and the report blocks nothing", async () => {
  const routes = Array.from({ length: 60 }, (_, n) => `:r${n} a :Route ; :to :osl .`).join(" ");
  const files = {
    "shapes.ttl": `:RouteShape sh:targetClass :Route ; sh:property [ sh:path :to ; sh:class :Airport ; sh:node :Named ] .
      :Named sh:property [ sh:path (:city :name) ; sh:minCount 1 ] .`,
    "in/routes.ttl": routes,
    "in/airports.ttl": ":Hub rdfs:subClassOf :Airport . :osl a :Hub ; :city :oslo .",
  };
  const { ingest, write, select, output } = await withRules(files, [{ name: "checks", shacl: "shapes.ttl" }]);
  expect(await ingest()).toMatchObject({ status: "succeeded", rules: { checks: { violations: 60 } } });
  const failed = `SELECT DISTINCT ?conforms ?component ?path { ?report a sh:ValidationReport ; sh:conforms ?conforms ;
    sh:result [ sh:sourceConstraintComponent ?component ; sh:resultPath ?path ; sh:detail/sh:focusNode <urn:x:osl> ] }`;
  expect(await select(failed)).toEqual(["false http://www.w3.org/ns/shacl#NodeConstraintComponent urn:x:to"]);

  write({ "in/more.ttl": ":r60 a :Route ; :to :osl ." });
  expect((await ingest()).rules.checks).toMatchObject({ violations: 61, removed: 0 });
  write({ "in/cities.ttl": ':oslo :name "Oslo" .' });
  expect((await ingest()).rules.checks.violations).toBe(0);
  expect(await output("checks")).toEqual(['report conforms "true"^^boolean', "report type ValidationReport"]);
});

test("shapes follow a class hierarchy that has cycles, and that inference has closed", async () => {
  const chain = Array.from({ length: 40 }, (_, n) => `:C${n + 1} rdfs:subClassOf :C${n} .`).join(" ");
  const files = {
    "shapes.ttl": ":S sh:targetClass :C0 ; sh:property [ sh:path :in ; sh:class :C3 ] .",
    "in/a.ttl": `${chain} :C3 owl:equivalentClass :Town . :a a :C40 ; :in :b, :c . :b a :Town . :c a :C2 .`,
  };
  const { ingest, select } = await withRules(files, [
    { name: "types", infer: "owl" },
    { name: "checks", shacl: "shapes.ttl" },
  ]);
  expect((await ingest()).errors).toEqual([]);
  expect(await select("SELECT ?value { [] sh:value ?value }")).toEqual(["urn:x:c"]);
});

test("recursive shapes end on a cycle in the data", async () => {
  const files = {
    "shapes.ttl": ":S sh:targetNode :a ; sh:property [ sh:path :knows ; sh:node :S ] .",
    "in/a.ttl": ":a :knows :b . :b :knows :a .",
  };
  const { ingest } = await withRules(files, [{ name: "checks", shacl: "shapes.ttl" }]);
  expect((await ingest()).rules.checks).toMatchObject({ status: "executed", violations: 0 });
});

test("a rule that fails keeps its last output until a file is forgotten; the others are run again", async () => {
  const rules = [
    { ...countries, max_triples: 1 },
    { ...countries, name: "roomy" },
  ];
  const { ingest, write, output, mill, dir } = await withRules(COUNTRIES, rules);
  await ingest();
  write(FRANCE);
  for (const run of [await ingest(), await ingest()])
    expect(run).toMatchObject({ status: "partial", errors: [{ key: null, code: "rule_too_large" }] });
  expect(await output("countries")).toEqual(["osl in no"]);
  expect(mill.status().rules.map(({ state }) => state)).toEqual(["failed", "current"]);

  // Not even a missing query may keep a forgotten fact in the graph.
  const query = COUNTRIES["countries.rq"];
  await mill.forget({ file: join(dir, "in/france.ttl") });
  expect([await output("countries"), await output("roomy")]).toEqual([["osl in no"], ["osl in no"]]);
  rmSync(join(dir, "countries.rq"));
  await mill.forget({ file: join(dir, "in/norway.ttl") });
  expect([await output("countries"), await output("roomy")]).toEqual([[], []]);

  write({ "countries.rq": query });
  rmSync(join(dir, "in/france.ttl"));
  expect((await ingest()).status).toBe("succeeded");
  expect(await output("countries")).toEqual(["osl in no"]);
});

test("a rule that never ends is stopped", async () => {
  const endless = Array.from({ length: 9 }, (_, n) => `?s${n} ?p${n} ?o${n} .`).join(" ");
  const query = `CONSTRUCT { :all :count ?n } { SELECT (COUNT(*) AS ?n) { ${endless} } }`;
  const { ingest } = await withRules({ ...COUNTRIES, "countries.rq": query }, [
    { ...countries, timeout: "200ms" },
  ]);
  expect(await ingest()).toMatchObject({ status: "partial", errors: [{ code: "rule_timeout" }] });
});

test("bad rules are all reported, and refuse a run", async () => {
  const files = {
    "in/a.ttl": "",
    "now.rq": "CONSTRUCT { :a :at ?t } { BIND (NOW() AS ?t) }",
    "none.ttl": ":a :b :c .",
  };
  const { mill, ingest } = await withRules(files, [
    { name: "a", construct: "now.rq" },
    { name: "b", construct: "missing.rq" },
    { name: "c", shacl: "none.ttl" },
    { name: "d", infer: "rdfs", graph_name: "http://ontology.naas.ai/graph/document" },
  ]);
  const expected = [
    /"a": .*now.rq: NOW/,
    /"b": .*no such file/,
    /"c": .*no SHACL shapes/,
    /"d": the source "in" writes/,
  ];
  expect((await mill.validate()).problems).toEqual(expected.map((each) => expect.stringMatching(each)));
  await expect(ingest()).rejects.toMatchObject({ name: "Refusal", code: "invalid_config" });
});

test.each([
  [{ name: "b" }, /exactly one of/],
  [{ name: "b", infer: "owl", shacl: "s.ttl" }, /exactly one of/],
  [{ name: "a", infer: "owl" }, /also named "a"/],
  [{ name: "b", infer: "owl", graph_name: "urn:quadmill:rule:a" }, /earlier rule owns/],
  [{ name: "b", infer: "owl", graph_name: "urn:g/provenance" }, /must not end/],
  [{ name: "b", infer: "owl", graph_name: "a b" }, /not an absolute IRI/],
])("the rule %j is refused", (rule, message) =>
  expect(() => resolveConfig({ rules: [{ name: "a", infer: "rdfs" }, rule] })).toThrow(message),
);

describeWith(["oxigraph"], "with an Oxigraph server", () => {
  test("the store follows a rule, whose graph only a rebuild can take over", async () => {
    const server = await startOxigraph();
    onTestFinished(() => server.stop());
    const settings = { store: server.store, sources: [{ output_path: "out" }] };
    const first = await withRules(COUNTRIES, [countries], settings);
    await first.ingest();
    expect(await first.select("SELECT ?a { ?a <urn:x:in> ?c }")).toEqual(["urn:x:osl"]);
    expect(await first.verify()).toEqual([]);

    const other = await withRules(COUNTRIES, [countries], {
      ...settings,
      sources: [{ graph_name: "urn:other" }],
    });
    await expect(other.ingest()).rejects.toMatchObject({ name: "Refusal", code: "graph_claimed" });

    const rebuilt = await first.reconfigure([countries], { dataDir: "rebuilt" });
    expect((await rebuilt.mill.rebuild()).status).toBe("succeeded");
    expect((await rebuilt.ingest()).status).toBe("succeeded");
    await (await rebuilt.reconfigure([])).ingest();
    expect(await rebuilt.output("countries")).toEqual([]);
    expect((await other.ingest()).rules.countries.triples).toBe(1);
  });
});
