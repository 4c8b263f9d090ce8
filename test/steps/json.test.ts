import { expect, test } from "vitest";
import json from "../../src/steps/json/step.js";
import { failure, saved, triplesOf } from "./structured.js";

const CONTEXT = { "@vocab": "urn:", id: "@id", type: "@type", boss: { "@type": "@id" } };
const read = (name: string, content: string | Uint8Array, context: object = CONTEXT, params = {}) =>
  triplesOf(json, name, content, { context: saved(context), ...params });

const RECORDS = [
  { id: 1, name: "Zoë Müller", code: "007", boss: null },
  { id: "b 2", "full name": "José", boss: 1 },
];
const LINES = RECORDS.map((record) => JSON.stringify(record)).join("\n");

test.each([
  ["an array", "a.json", JSON.stringify(RECORDS, null, 2)],
  ["an array named .jsonl", "a.jsonl", JSON.stringify(RECORDS, null, 2)],
  ["JSON Lines", "a.jsonl", `${LINES}\n`],
  ["JSON Lines named .json", "a.json", LINES],
  ["a BOM, CRLF and empty lines", "a.ndjson", `\ufeff${LINES.replace("\n", "\r\n\r\n")}\r\n`],
  ["UTF-16", "a.json", Buffer.from(`\ufeff${JSON.stringify(RECORDS)}`, "utf16le")],
  ["windows-1252", "a.json", Buffer.from(JSON.stringify(RECORDS), "latin1")],
])("reads %s, with numbers as ids and spaces in keys", async (_, name, content) => {
  expect(await read(name, content)).toEqual([
    '<1> <urn:code> "007"',
    '<1> <urn:name> "Zoë Müller"',
    "<b%202> <urn:boss> <1>",
    '<b%202> <urn:full%20name> "José"',
  ]);
});

test("keeps every digit of a long integer, and gives each value its type", async () => {
  const context = {
    ...CONTEXT,
    price: { "@type": "http://www.w3.org/2001/XMLSchema#decimal" },
    raw: { "@type": "@json" },
  };
  const content =
    '{"id": 12345678901234567890, "n": [9007199254740993, 1.5, true, ": 12345678901234567890"], "price": 1.10, "raw": {"b c": 9007199254740993, "a": null}}';
  expect(
    (await read("a.json", content, context)).map((triple) => triple.replace("<12345678901234567890> ", "")),
  ).toEqual([
    '<urn:n> "1.5"^^xsd:double',
    '<urn:n> "9007199254740993"^^xsd:integer',
    '<urn:n> ": 12345678901234567890"',
    '<urn:n> "true"^^xsd:boolean',
    '<urn:price> "1.1"^^xsd:decimal',
    '<urn:raw> "{\\"a\\":null,\\"b c\\":9007199254740993}"^^rdf:JSON',
  ]);
});

test("gives the triples that the reference implementation gives", async () => {
  const [{ default: jsonld }, { Parser }, { isomorphic }] = await Promise.all([
    import("jsonld"),
    import("n3"),
    import("rdf-isomorphic"),
  ]);
  const context = {
    ...CONTEXT,
    list: { "@container": "@list" },
    label: { "@container": "@language" },
    of: { "@reverse": "urn:has" },
    more: "@included",
    meta: "@nest",
  };
  const document = {
    type: ["A", "_:t"],
    list: [1, [], ["a", { x: 2 }]],
    label: { en: "a", de: ["b"] },
    of: { id: "_:t", y: {} },
    more: [{ z: 1 }],
    meta: { n: "m" },
  };
  const expected = await jsonld.toRDF(
    { "@context": context, ...document },
    { format: "application/n-quads" },
  );
  const triples = await read("a.json", JSON.stringify(document), { "@context": context });
  const prefixes =
    "PREFIX rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> PREFIX xsd: <http://www.w3.org/2001/XMLSchema#>";
  expect(triples).toHaveLength(20);
  expect(
    isomorphic(new Parser().parse(`${prefixes} ${triples.join(" .\n")} .`), new Parser().parse(expected)),
  ).toBe(true);
});

test("gives each of many records its own node", async () => {
  const records = Array<string>(1201).fill('{"a":1}');
  expect(await read("a.jsonl", records.join("\n"))).toHaveLength(1201);
  expect(await read("a.json", `[${records.join()}]`)).toHaveLength(1201);
  expect([await read("a.json", "[]"), await read("a.jsonl", "")]).toEqual([[], []]);
});

test.each([
  ["a.json", '{\n"a": 1,\n}', {}, "syntax_error", /^line 3: this is not JSON/],
  ["a.jsonl", '{"a":1}\n\n{"a":', {}, "syntax_error", /^line 3: this is not JSON/],
  ["a.jsonl", '{"a":1}\n{"id":true}\n{"a":1}', {}, "syntax_error", /^line 2: .*invalid @id value/],
  ["a.jsonl", '{"a":1}\n3', {}, "syntax_error", /^line 2: expected an object/],
  ["a.json", '{"a":1}', { max_size: 3 }, "over_limit", /max_size/],
  ["a.json", '{"a":[1,2]}', { max_quads: 1 }, "over_limit", /max_quads/],
  ["a.json", `${"[".repeat(100_000)}${"]".repeat(100_000)}`, {}, "over_limit", /max_depth/],
])("fails with a cause (%#)", (name, content, params, code, message) =>
  expect(read(name, content, CONTEXT, params)).rejects.toMatchObject(failure(code, message)),
);

test("reads a file that is nested as deep as the limit allows", async () => {
  expect(await read("a.json", `${'{"a":'.repeat(500)}1${"}".repeat(500)}`)).toHaveLength(500);
});

test("respells a time that has one meaning, and stops at one that has more", async () => {
  const context = { at: { "@id": "urn:at", "@type": "http://www.w3.org/2001/XMLSchema#dateTime" } };
  expect(await read("a.json", '{"at": "2024-01-02 03:04:05+0100"}', context)).toEqual([
    '_:0 <urn:at> "2024-01-02T03:04:05+01:00"^^xsd:dateTime',
  ]);
  await expect(read("a.json", '{"at": "01/02/2024 03:04"}', context)).rejects.toMatchObject(
    failure("invalid_value", /urn:at/),
  );
});

test("says so when the context maps nothing", () =>
  expect(read("a.json", '{"data":[{"name":"x"}]}', { name: "urn:name" })).rejects.toMatchObject(
    failure("nothing_mapped"),
  ));

test.each([
  ["{", /not a JSON-LD context/],
  [{ a: { "@type": 5 } }, /Invalid JSON-LD/],
  [{ "@context": "urn:remote" }, /urn:remote is never fetched/],
])("a bad context is refused before any file (%#)", (context, message) =>
  expect(json.check(json.params.parse({ context: saved(context) }))).rejects.toThrow(message),
);

test("keeps a log's keys that only look like keywords", async () => {
  const context = { ...CONTEXT, "%40timestamp": "urn:time" };
  expect(await read("a.json", '{"id": 1, "@timestamp": "noon", "@version": "1"}', context)).toEqual([
    '<1> <urn:%40version> "1"',
    '<1> <urn:time> "noon"',
  ]);
});
