import fc from "fast-check";
import { parse } from "oxigraph";
import { expect, test } from "vitest";
import { typedTerm } from "../../src/rdf/literal.js";
import { serialize } from "../../src/rdf/serialize.js";
import { integerTerm, nquad, stringTerm } from "../../src/rdf/statement.js";
import { doc, rdf, xsd } from "../../src/rdf/vocabulary.js";

async function write(batches, format) {
  let text = "";
  for await (const piece of serialize(batches, format)) text += piece;
  return text;
}

const iri = fc.constantFrom(
  doc("name"),
  doc(""),
  doc("a."),
  doc("a/b"),
  doc("1"),
  "doc:x",
  rdf("type"),
  "urn:é",
);
const text = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.constantFrom('" } ; DROP ALL #', "\\u0022", "\0\n\ud800", '"^^<a:b>', "1", "-1.5", "true", "1."),
);
const object = fc.oneof(
  iri.map((value) => `<${value}>`),
  text.map((value) => `${stringTerm(value)}@en`),
  fc
    .tuple(text, fc.constantFrom(...["string", "integer", "decimal", "boolean"].map(xsd), "doc:x"))
    .map(([value, type]) => typedTerm(value, type)),
);
const line = fc.tuple(iri, iri, object, iri).map(([s, p, o, g]) => nquad(`<${s}> <${p}> ${o}`, g));

test.each([
  ["nquads", "application/n-quads"],
  ["trig", "application/trig"],
  ["turtle", "text/turtle"],
])("%s parses strictly to the same quads, whatever the text", async (name, format) => {
  const show = (quad) =>
    `${quad.subject} ${quad.predicate} ${quad.object} ${name === "turtle" ? "" : quad.graph}`;
  await fc.assert(
    fc.asyncProperty(fc.array(fc.array(line)), async (batches) => {
      const expected = parse(batches.flat().join("\n"), { format: "application/n-quads" });
      expect(parse(await write(batches, name), { format }).map(show)).toEqual(expected.map(show));
    }),
    { seed: 7, numRuns: 60 },
  );
});

test("Turtle uses the prefixes, and names a subject once across batches", async () => {
  const batches = [
    [nquad(`<urn:x:f> <${rdf("type")}> <${doc("File")}>`, "urn:x:g")],
    [nquad(`<urn:x:f> <${doc("file_size_bytes")}> ${integerTerm(4)}`, "urn:x:g")],
  ];
  expect(await write(batches, "turtle")).toContain("<urn:x:f> a doc:File ;\n    doc:file_size_bytes 4 .\n");
});

test("a batch is written before the next is read", async () => {
  function* batches() {
    yield [nquad("<urn:x:s> <urn:x:p> <urn:x:o>", "urn:x:g")];
    throw new Error("read too far");
  }
  const pieces = serialize(batches(), "trig")[Symbol.asyncIterator]();
  await pieces.next();
  expect((await pieces.next()).value).toContain("<urn:x:o>");
});
