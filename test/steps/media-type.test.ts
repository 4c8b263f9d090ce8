import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { expect, test } from "vitest";
import { OLE, TYPES, UNKNOWN } from "../../src/steps/media-type/names.js";
import { docx, eml, epub, line, lockedOffice, odt, ole, pdf, pptx, xlsx, zip } from "./documents.js";
import { fileOf } from "./reading.js";

const typeOf = (name: string, content: string | Uint8Array) => fileOf(name, content).mediaType;
const binary = Buffer.from(Array.from({ length: 512 }, (_, n) => (n * 7 + 3) % 256));

test.each([
  [TYPES.pdf, pdf([line("a")])],
  [TYPES.docx, docx("a")],
  [TYPES.pptx, pptx([{ body: "a" }])],
  [TYPES.xlsx, xlsx([["a"]])],
  [TYPES.odt, odt("a")],
  [TYPES.epub, epub("a")],
  [TYPES.doc, ole({ WordDocument: binary })],
  [TYPES.rtf, "{\\rtf1 a}"],
  [TYPES.html, "\ufeff<!-- saved -->\n<!DOCTYPE HTML>a"],
  [TYPES.html, Buffer.from("\ufeff<html>a", "utf16le")],
  [TYPES.eml, eml("a")],
  [TYPES.rdf, '<?xml version="1.0"?>\n<rdf:RDF xmlns:rdf="x">'],
  [TYPES.png, Buffer.from("\x89PNG\r\n\x1a\n", "latin1")],
])("%s is known by its content, whatever its name", (type, content) => {
  for (const name of ["a", "a.txt", "a.pdf", "a.xlsx", "a.bin"])
    expect(typeOf(name, content), name).toBe(type);
});

test.each([
  ["A.MD", "words", "text/markdown"],
  ["a.Csv", "a,b", "text/csv"],
  ["a.tsv", "a\tb", "text/tab-separated-values"],
  ["a.ttl", "<a> <b> <c> .", "text/turtle"],
  ["a.nt", '<a> <b> "\0\x01\x02" .', "application/n-triples"],
  ["a.nq", "", "application/n-quads"],
  ["a.trig", "@prefix a: <b> .", "application/trig"],
  ["a.owl", "# An ontology\n@prefix a: <b> .", "text/turtle"],
  ["a.jsonld", "{}", "application/ld+json"],
  ["a.json", '{ "@context": {} }', "application/ld+json"],
  ["a.json", "[1]", "application/json"],
  ["a.ndjson", "1\n2", "application/jsonl"],
  ["a.TTL.GZ", gzipSync("a"), "text/turtle+gzip"],
  ["a.ttl.gz", "<a> <b> <c> .", "text/turtle"],
  ["a.csv.gz", gzipSync("a"), "application/gzip"],
  ["a.pdf", "cut short", "application/pdf"],
  ["a.docx", docx("a").subarray(0, 100), TYPES.docx],
  ["a.docx", lockedOffice(), TYPES.docx],
  ["a", lockedOffice(), OLE],
  ["a.xls", "a\tb", "text/plain"],
  ["a.txt", binary, UNKNOWN],
  ["a.constructor", binary, UNKNOWN],
  ["README", "words", "text/plain"],
  ["form.txt", "Invoice: 4711\nReceived: 2024-03-01\n\nPaid.", "text/plain"],
  ["paper.md", "Title: Herons\nReceived: by post\n\n# Abstract", "text/markdown"],
  ["app.log", "INFO: started\nmessage-id: 17\n", "text/plain"],
  ["1", "Received: from a.example\n\tby b.example; 1 Jul 2003 10:52 +0200\n\nHi", TYPES.eml],
  ["NOTES", "@base jumping is dangerous", "text/plain"],
  ["~$report.docx", "\x05Alice".padEnd(162, "\0"), UNKNOWN],
  ["._report.pdf", "\0\x05\x16\x07\0\x02\0\0Mac OS X", "application/applefile"],
])("case %#: %s gets the type that its name and content suggest", (name, content, type) => {
  expect(typeOf(name, content)).toBe(type);
});

test("a file that only holds or mentions another kind is not of that kind", () => {
  expect(typeOf("a.zip", zip({ "inner.docx": docx("a") }, 0))).toBe(TYPES.zip);
  expect(typeOf("a.md", "A PDF starts with %PDF-1.7")).toBe(TYPES.md);
  expect(typeOf("memo.txt", "From: Ann\nTo: Bo\nSubject: Lunch\n\nNoon?")).toBe(TYPES.txt);
  expect(typeOf("a.xls", ole({ Workbook: binary, WordDocument: binary }))).toBe(TYPES.xls);
});

test("no bytes make it throw", () => {
  const marks = fc.constantFrom(
    "",
    "PK\x03\x04",
    "PK\x05\x06",
    "PK\x01\x02",
    "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1",
    "\xff\xfe",
    "<",
  );
  const piece = fc
    .tuple(marks, fc.uint8Array({ maxLength: 60 }))
    .map(([mark, rest]) => Buffer.concat([Buffer.from(mark, "latin1"), rest]));
  fc.assert(
    fc.property(fc.string(), fc.array(piece, { maxLength: 4 }), (name, pieces) => {
      expect(typeOf(name, Buffer.concat(pieces))).toMatch(/^\w+\/[\w.+-]+$/);
    }),
    { seed: 1, numRuns: 2000 },
  );
});
