import { once } from "node:events";
import { createServer } from "node:http";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import rdf from "../../src/steps/rdf/step.js";
import { project } from "../support/project.js";
import { failure, saved, statementsOf, triplesOf } from "./structured.js";

const read = (name: string, content: string | Uint8Array, params = {}) =>
  triplesOf(rdf, name, content, params);
const refuses = (name: string, content: string | Uint8Array, code: string, message: RegExp, params = {}) =>
  expect(read(name, content, params)).rejects.toMatchObject(failure(code, message));

const xml = (body: string, prolog = "") =>
  `${prolog}<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="urn:e:">\n${body}\n</rdf:RDF>\n`;
const about = (body: string, prolog = "") =>
  xml(`<rdf:Description rdf:about="urn:s">\n${body}\n</rdf:Description>`, prolog);

const SAMPLES = {
  "a.ttl": '@prefix e: <urn:e:> .\n<urn:s> e:p "Zoë" .\n',
  "a.nt": '<urn:s> <urn:e:p> "Zoë" .\n',
  "a.nq": '<urn:s> <urn:e:p> "Zoë" <urn:g> .\n',
  "a.trig": '<urn:g> {\n<urn:s> <urn:e:p> "Zoë" }\n',
  "a.rdf": about("<e:p>Zoë</e:p>"),
  "a.jsonld":
    '{\n"@id": "urn:g", "@graph": { "@id": "urn:s", "p": "Zoë" },\n"@context": { "@vocab": "urn:e:" } }',
};
const ZOE = ['<urn:s> <urn:e:p> "Zoë"'];

describe.each(Object.entries(SAMPLES))("%s", (name, text) => {
  test("gives its triple, plain, gzipped, or as Windows saves it", async () => {
    const windows = `\ufeff${text.replaceAll("\n", "\r\n")}`;
    expect(await read(name, text)).toEqual(ZOE);
    expect(await read(`${name.toUpperCase()}.GZ`, gzipSync(text))).toEqual(ZOE);
    expect(await read(name, windows)).toEqual(ZOE);
    expect(await read(name, Buffer.from(windows, "utf16le"))).toEqual(ZOE);
  });

  test("fails when it is cut short", async () => {
    await refuses(name, text.trimEnd().slice(0, -1), "syntax_error", /^line \d+: /);
    await refuses(`${name}.gz`, gzipSync(text).subarray(0, -6), "corrupt", /gzip/);
  });
});

test.each(["a.nq", "a.trig", "a.jsonld"])("keep_graphs keeps the graph name of %s", async (name) => {
  expect(await read(name, SAMPLES[name], { keep_graphs: true })).toEqual([`${ZOE[0]}\turn:g`]);
});

test("relative IRIs and blank nodes belong to the file, and are the same each time", async () => {
  const [statement] = await statementsOf(rdf, "a.ttl", "<x> <urn:p> [] .");
  expect(statement).toMatch(/^<quadmill:\/\/file\/(\w{64})\/x> <urn:p> <urn:quadmill:genid:\1:\d+>$/);
  expect(await statementsOf(rdf, "b.ttl", "<x> <urn:p> [] .")).toEqual([statement]);
  expect(await read("a.ttl", "<x> <urn:p> 01 .", { base_iri: "https://example.org/a/b" })).toEqual([
    '<https://example.org/a/x> <urn:p> "1"^^xsd:integer',
  ]);
});

test.each([
  ["a.ttl", "<urn:s> <urn:p> 1 .\n\nex:s <urn:p> 1 .", /^line 3: the prefix "ex:" is not declared/],
  ["a.ttl", '<urn:s> <urn:p> "private"\n<urn:s> <urn:p> 1 .', /^line 2: a ".", ";" or "," is missing/],
  ["a.ttl", "\n<urn:s> <urn:p> <urn:private%>\n.", /^line 2: .*"%"/],
  ["a.ttl", "\n<urn:s> <urn:p> <<( <urn:s> <urn:p> 1 )>> .", /^line 2: .*RDF 1\.2/],
  ["a.nt", '\n\n<urn:s> <urn:p> "private .\n', /^line 3: unexpected text/],
  ["a.nt", Buffer.from('\n<urn:s> <urn:p> "privaté" .', "latin1"), /^line 2: the text is not valid UTF-8/],
  ["a.rdf", about("<e:p>private</e:q>"), /^line 3: unexpected close tag/],
  ["a.rdf", about('<e:p rdf:resource="urn:private x"/>'), /^line 3: .*space/],
  ["a.jsonld", '{\n"@id": "urn:s",\n"urn:p": private }', /^line 3: this is not JSON/],
])("an error in %s names its line, and quotes no data (%#)", async (name, content, message) => {
  const error = await read(name, content).catch((error) => error);
  expect(error).toMatchObject(failure("syntax_error", message));
  expect(error.message).not.toContain("privat");
});

describe("RDF/XML", () => {
  test("keeps all of a text that comments and CDATA divide, and the escapes of an XML literal", async () => {
    expect(
      await read(
        "a.rdf",
        about('<e:p>a<!-- -->b<![CDATA[<c>]]>d</e:p><e:q rdf:parseType="Literal">a &lt; <b>c</b></e:q>'),
      ),
    ).toEqual(['<urn:s> <urn:e:p> "ab<c>d"', '<urn:s> <urn:e:q> "a &lt; <b>c</b>"^^rdf:XMLLiteral']);
  });

  test("reads the encoding that it declares, and entities made of others", async () => {
    const prolog =
      '<?xml version="1.0" encoding="ISO-8859-1"?><!DOCTYPE rdf:RDF [<!ENTITY a "Z"><!ENTITY b "&a;&#111;">]>';
    expect(await read("a.owl", Buffer.from(about("<e:p>&b;ë</e:p>", prolog), "latin1"))).toEqual(ZOE);
  });

  test("reads no external entity, and refuses entities that multiply", async () => {
    const external = `<!DOCTYPE rdf:RDF [<!ENTITY a SYSTEM "file://${saved("text")}">]>`;
    await refuses("a.rdf", about("<e:p>&a;</e:p>", external), "syntax_error", /undefined entity/);
    const laughs = Array.from({ length: 9 }, (_, n) => `<!ENTITY a${n + 1} "${`&a${n};`.repeat(10)}">`).join(
      "",
    );
    await refuses(
      "a.rdf",
      about("<e:p>&a9;</e:p>", `<!DOCTYPE rdf:RDF [<!ENTITY a0 "ha">${laughs}]>`),
      "over_limit",
      /entity/,
    );
  });

  test("says that OWL/XML is another format", () =>
    refuses(
      "a.owl",
      '<Ontology xmlns="http://www.w3.org/2002/07/owl#"><Prefix name="" IRI="urn:"/></Ontology>',
      "unsupported_format",
      /OWL\/XML/,
    ));
});

test("a remote JSON-LD context comes from the configured map, and is never fetched", async () => {
  let requests = 0;
  const server = createServer((_, response) => (requests++, response.end('{"@context":{}}'))).listen(
    0,
    "127.0.0.1",
  );
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}/context`;
  const contexts = { [`${url}/`]: saved({ "@context": { p: "urn:e:p" } }) };
  for (const context of [url, { "@version": 1.1, "@import": url }]) {
    const text = JSON.stringify({ "@context": context, "@id": "urn:s", p: "Zoë" });
    await refuses("a.json", text, "unknown_context", new RegExp(url));
    expect(await read("a.json", text, { contexts })).toEqual(ZOE);
  }
  await refuses("a.jsonld", JSON.stringify(url), "syntax_error", /expected an object/);
  expect(requests).toBe(0);
});

test.each([
  ["max_size", "a.ttl", SAMPLES["a.ttl"], 10],
  ["max_unpacked_size", "a.ttl.gz", gzipSync(" ".repeat(200_000)), "100KB"],
  ["max_jsonld_size", "a.jsonld", SAMPLES["a.jsonld"], 10],
  ["max_quads", "a.ttl", "<urn:s> <urn:p> 1, 2, 3 .", 2],
  ["max_depth", "a.ttl", "<urn:s> <urn:p> [ <urn:p> ( [] ) ] .", 2],
  ["max_depth", "a.rdf", SAMPLES["a.rdf"], 2],
  ["max_depth", "a.jsonld", SAMPLES["a.jsonld"], 1],
])("%s refuses %s, which the default admits", async (limit, name, content, value) => {
  await refuses(name, content, "over_limit", new RegExp(limit), { [limit]: value });
  await read(name, content);
});

test("the default pipeline loads RDF, nothing of a bad file, and retracts what was removed", async () => {
  const many = Array.from(
    { length: 30_000 },
    (_, n) => `<urn:bad:${n}> <urn:e:p> "a text of some length" .\n`,
  ).join("");
  const files = { "in/a.ttl": SAMPLES["a.ttl"], "in/b.nq": SAMPLES["a.nq"], "in/bad.nt": `${many}oops` };
  const { ingest, select, remove } = await project(files, { sources: [{ pipeline: "default" }] });
  const { errors } = await ingest();
  expect(errors).toMatchObject([
    { key: "bad.nt", step: "rdf", code: "syntax_error", message: expect.stringContaining("line 30001") },
  ]);
  expect(await select("SELECT ?name { ?file doc:name ?name }")).toEqual(["a.ttl", "b.nq", "bad.nt"]);
  const values = () => select("SELECT ?o { ?s <urn:e:p> ?o }");
  expect(await values()).toEqual(["Zoë"]);
  remove("in/a.ttl");
  await ingest();
  expect(await values()).toEqual(["Zoë"]);
  remove("in/b.nq");
  await ingest();
  expect(await values()).toEqual([]);
});

test("a file cannot write to the provenance graph, even with keep_graphs", async () => {
  const { ingest, select } = await project(
    { "in/a.trig": "<urn:docs/provenance> { <urn:s> <urn:e:p> 1 } <urn:own> { <urn:s> <urn:e:p> 2 }" },
    {
      sources: [{ graph_name: "urn:docs" }],
      pipelines: { p: { steps: [{ id: "rdf", type: "rdf", params: { keep_graphs: true } }] } },
    },
  );
  await ingest();
  const found = (graph: string) => select(`SELECT ?o { GRAPH <${graph}> { ?s <urn:e:p> ?o } }`);
  expect(await Promise.all(["urn:docs/provenance", "urn:docs", "urn:own"].map(found))).toEqual([
    [],
    ["1"],
    ["2"],
  ]);
});
