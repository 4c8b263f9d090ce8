import { Parser, Writer } from "n3";
import { expect, test } from "vitest";
import { PREFIXES, rdfs } from "../../src/rdf/vocabulary.js";
import { conforms, readOntology, undeclaredTerms } from "../support/conforms.js";

const HASH = "ab".repeat(32);
const FILE = `urn:sha256:${HASH}`;
const EXAMPLE = `
<urn:x:g> {
  <${FILE}> a doc:File ; doc:sha256 "${HASH}" ; doc:file_size_bytes 4 ; doc:name "a b.pdf" ;
    doc:processedBy doc:FileIngestionProcessor, <urn:x:other> ; doc:mime_type "application/pdf" ;
    doc:modified_time "2026-01-01T00:00:00Z"^^xsd:dateTime ; doc:path "s3://lake/a b.pdf" ; qm:needsOcr true .
  <s3://lake/a%20b.pdf#abababababababab> a qm:Object ; qm:location <s3://lake/a%20b.pdf> ; qm:key "a b.pdf" ;
    qm:content <${FILE}> ; qm:state qm:Present .
  <file:///in/c#cdcdcdcdcdcdcdcd> a qm:Object ; qm:location <file:///in/c> ; qm:key "c" ;
    qm:content <https://example.org/their-file> ; qm:state qm:Gone .
  <${FILE}#chunk/01> a doc:Chunk ; doc:isChunkOf <${FILE}> ; doc:chunk_index 0 ; doc:content "Acme" ; qm:page 1 .
  <${FILE}#entities/02> a qm:Mention ; qm:chunk <${FILE}#chunk/01> ; qm:entity <urn:x:acme> ;
    qm:start 0 ; qm:end 4 ; qm:confidence 0.9 .
  <urn:x:acme> rdfs:label "Acme" .
  <${FILE}#relations/04> a rdf:Statement ; rdf:subject <urn:x:acme> ; rdf:predicate schema:name ;
    rdf:object "Acme" ; qm:chunk <${FILE}#chunk/01> ; qm:evidence "Acme" ; qm:extractor "patterns" .
}
<urn:x:g/provenance> {
  <urn:quadmill:run:1> a prov:Activity, qm:Run ; qm:source "inbox" ;
    prov:startedAtTime "2026-01-02T00:00:00Z"^^xsd:dateTime ; prov:used <urn:quadmill:pipeline:plid-1> .
  <urn:quadmill:pipeline:plid-1> a prov:Plan, qm:Pipeline ; qm:step <urn:uuid:1> .
  <urn:uuid:1> a qm:Step ; qm:stepType "chunk" ; qm:version "1" .
  <${FILE}> prov:wasGeneratedBy <urn:quadmill:run:1> .
  <${FILE}#result/03> a qm:Result ; prov:wasDerivedFrom <${FILE}> ; qm:step <urn:uuid:1> ; qm:stepId "chunk" ;
    qm:quadCount 5 ; prov:wasGeneratedBy <urn:quadmill:run:1> .
}`;

function check(trig) {
  const prefixes = Object.entries(PREFIXES).map(([name, base]) => `@prefix ${name}: <${base}> .`);
  return conforms(
    new Writer({ format: "N-Quads" }).quadsToString(new Parser().parse(prefixes.join("") + trig)),
  );
}

test("a graph with every kind of resource conforms", async () => {
  expect(await check(EXAMPLE)).toEqual([]);
});

test.each([
  ["a file with two names", 'doc:name "a b.pdf"', 'doc:name "a", "b"', /name> breaks MaxCount/],
  ["a file that no object holds", `qm:content <${FILE}>`, "qm:content <urn:x:f>", /No object holds/],
  ["an object whose file is gone", "https://example.org/their-file", "urn:sha256:00", /content> breaks Or/],
  ["a chunk whose file is gone", `isChunkOf <${FILE}>`, "isChunkOf <urn:x:f>", /isChunkOf> breaks Class/],
  ["a mention that ends before it starts", "qm:start 0", "qm:start 5", /start> breaks LessThan/],
  ["a fact with no evidence", 'qm:evidence "Acme" ;', "", /evidence> breaks MinCount/],
  ["a result of a step that is not described", "a qm:Step ;", "", /step> breaks Class/],
  ["a term that the vocabulary lacks", "qm:page", "qm:leaf", /leaf> is not in the vocabulary/],
])("%s is reported", async (_, good, bad, problem) => {
  expect(await check(EXAMPLE.replace(good, bad))).toContainEqual(expect.stringMatching(problem));
});

test("every term of the shapes is in the vocabulary, with a label and a description", () => {
  const vocabulary = readOntology("quadmill");
  expect(undeclaredTerms([...readOntology("shapes"), ...vocabulary])).toEqual([]);
  const having = (predicate) =>
    vocabulary.filter((quad) => quad.predicate.value === predicate).map(({ subject }) => subject.value);
  const terms = [...new Set(vocabulary.map(({ subject }) => subject.value))];
  expect(having(rdfs("comment"))).toEqual(terms);
  expect(having(rdfs("label"))).toEqual(terms.filter((iri) => iri !== "urn:quadmill:ns"));
});
