import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import xml from "../../src/steps/xml/step.js";
import { failure, saved, triplesOf } from "./structured.js";

const BOOKS = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE shelf [<!ENTITY uuml "&#252;">]>
<shelf xmlns:dc="urn:dc"><title>Not a book</title>
  <book id="1"><dc:title> A <em>long</em> <![CDATA[<way>]]></dc:title><price currency="EUR">9.50</price>
    <author><name>Zoë M&uuml;ller</name><mail>z@x</mail></author><author><name>Bo</name><mail>b@x</mail></author></book>
  <book id="2"><dc:title>B &amp; C</dc:title><price/></book>
</shelf>`;

const read = (content, template: string, where = "", params = {}, notes = [], name = "a.xml") => {
  const mapping = saved(
    `PREFIX : <urn:> CONSTRUCT { ${template} } WHERE { BIND(IRI(CONCAT("urn:", ?id)) AS ?s) ${where} }`,
  );
  return triplesOf(xml, name, content, { record: "book", mapping, ...params }, notes);
};

test.each([
  ["a.xml", BOOKS],
  ["a.xml.gz", gzipSync(BOOKS)],
  ["utf16.xml", Buffer.from(`\ufeff${BOOKS.replace("UTF-8", "UTF-16")}`, "utf16le")],
  ["crlf.xml", `\n${BOOKS}`.replaceAll("\n", "\r\n")],
])("elements and attributes of %s are variables, by their paths", async (name, content) => {
  const template = "?s :title ?title ; :price ?amount ; :in ?price_currency ; :n ?ROWNUM";
  expect(await read(content, template, "BIND(xsd:decimal(?price) AS ?amount)", {}, [], name)).toEqual([
    '<urn:1> <urn:in> "EUR"',
    '<urn:1> <urn:n> "1"^^xsd:integer',
    '<urn:1> <urn:price> "9.5"^^xsd:decimal',
    '<urn:1> <urn:title> "A long <way>"',
    '<urn:2> <urn:n> "2"^^xsd:integer',
    '<urn:2> <urn:title> "B & C"',
  ]);
});

test("what is inside one repeat of an element stays together", async () => {
  const latin1 = Buffer.from(BOOKS.replace("UTF-8", "ISO-8859-1"), "latin1");
  expect(
    await read(latin1, "?s :by ?both", 'BIND(CONCAT(?author_name, " ", ?author_mail) AS ?both)'),
  ).toEqual(['<urn:1> <urn:by> "Bo b@x"', '<urn:1> <urn:by> "Zoë Müller z@x"']);
});

test("a record may be inside another, be chosen by its path, and have text of its own", async () => {
  const content = '<r><a><book id="1">x<book id="2">y</book></book></a><book id="3"><id>4</id></book></r>';
  expect(await read(content, "?s :p ?book", "", { record: "a/book" })).toEqual(['<urn:1> <urn:p> "y"']);
  expect(await read('<book id="5">z</book>', "?s :p ?book")).toEqual(['<urn:5> <urn:p> "z"']);
  expect(await read(content, "?s :p ?_id")).toEqual([
    '<urn:1> <urn:p> "1"',
    '<urn:2> <urn:p> "2"',
    '<urn:4> <urn:p> "3"',
  ]);
});

test("it says what it did not find or skipped", async () => {
  const notes = [];
  await read(BOOKS, "?s :p ?titel", "", {}, notes);
  await read(BOOKS, "?s :p ?title", "", { record: "film" }, notes);
  const cast = "BIND(xsd:integer(?price) AS ?n)";
  expect(await read(BOOKS, "?s :p ?id", cast, { max_bad_rows: 1 }, notes)).toEqual(['<urn:2> <urn:p> "2"']);
  expect(notes).toEqual([
    "warned file: missing_field",
    "unread file: no_records",
    "unread line 4: invalid_value",
  ]);
});

test.each([
  ["a cut-off file", BOOKS.slice(0, -20), "syntax_error", /^line 6: /],
  ["an external entity", '<!DOCTYPE r [<!ENTITY e SYSTEM "e.txt">]><r>&e;</r>', "syntax_error", /entity/],
  [
    "an entity of entities",
    '<!DOCTYPE r [<!ENTITY a "x"><!ENTITY e "&a;&a;">]><r>&e;</r>',
    "syntax_error",
    /entity/,
  ],
  ["deep nesting", "<a>".repeat(501), "over_limit", /max_depth/],
  ["two meanings of a name", "<book><a-b/><a><b/></a></book>", "ambiguous_field", /\?a_b/],
  ["too many combinations", `<book>${"<id>1</id><a><b/></a>".repeat(400)}</book>`, "over_limit", /CONSTRUCT/],
  ["none of the names", "<book><c/></book>", "missing_field", /\?id/],
])("it fails on %s", (_, content, code, message) =>
  expect(read(content, "?s :p ?a_b")).rejects.toMatchObject(failure(code, message)),
);

test.each([
  ["<first>Ada</first><last>Lie</last>", "Ada Lie"],
  ["Ada<br/>Lie", "Ada Lie"],
  ["H<sub>2</sub>O", "H2O"],
])("the text of %s is %j", async (inner, text) => {
  expect(await read(`<book id="1"><name>${inner}</name></book>`, "?s :p ?name")).toEqual([
    `<urn:1> <urn:p> "${text}"`,
  ]);
});
