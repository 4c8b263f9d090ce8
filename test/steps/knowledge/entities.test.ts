import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { toStatement } from "../../../src/rdf/canonical.js";
import { qm } from "../../../src/rdf/vocabulary.js";
import { scratch } from "../../support/scratch.js";
import { entitiesOf, irisOf, mentioned } from "./run.js";

describe("names", () => {
  test.each([
    ["Yesterday Dr. Ilse Vandermolen's team left Oslo.", ["Person: Ilse Vandermolen", "Place: Oslo"]],
    [
      "Alice Johnson works for Acme Corp in Berlin.",
      ["Person: Alice Johnson", "Organization: Acme Corp", "Place: Berlin"],
    ],
    ["Acme acquired Globex.", ["Organization: Acme", "Organization: Globex"]],
    [
      "The University of Leeds hired J. R. Okonkwo.",
      ["Organization: University of Leeds", "Person: J. R. Okonkwo"],
    ],
    [
      "**Initech, Inc.** sued Procter & Gamble.",
      ["Organization: Initech, Inc", "Organization: Procter & Gamble"],
    ],
    [
      "# Hooli Ltd Acquires Vandelay Industries",
      ["Organization: Hooli Ltd", "Organization: Vandelay Industries"],
    ],
    ["| Ludwig van Beethoven | Lake Garda |", ["Person: Ludwig van Beethoven", "Place: Lake Garda"]],
    ["Maria Lopez\nPeter Brandt", ["Person: Maria Lopez", "Person: Peter Brandt"]],
    ["The London-based team met on Monday in March.", ["Place: London"]],
    ["# Getting Started\n\nMark the box. Install the API client. Revenue is based on Quarterly Results.", []],
  ])("in %j", async (text, names) => {
    expect(await mentioned(text)).toEqual(names);
  });

  test("one chunk tells what a short form in another is", async () => {
    expect(
      await mentioned([
        "Quorrel replied late.",
        "Anna Quorrel chairs the Harbour Safety Council (HSC).",
        "HSC agreed.",
      ]),
    ).toEqual([
      "Person: Quorrel",
      "Person: Anna Quorrel",
      "Organization: Harbour Safety Council",
      "Organization: HSC",
      "Organization: HSC",
    ]);
  });

  test.each([
    ["Organization:acme%20corp", ["Acme Corp", "ACME CORP", "Acme   Corp.", "Acme\u00a0Corp", "Acme\nCorp"]],
    ["Person:jos%C3%A9%20garc%C3%ADa", ["José García", "JOSÉ GARCÍA", "José García".normalize("NFD")]],
    ["Person:john%20f%20kennedy", ["John F. Kennedy", "John F Kennedy"]],
  ])("%s has one IRI however a file writes it", async (name, spellings) => {
    for (const spelling of spellings) {
      expect(await irisOf(`We wrote to ${spelling} about it.`), spelling).toEqual([
        `urn:quadmill:entity:${name}`,
      ]);
    }
  });
});

test("identifiers are found without the punctuation around them, and made canonical", async () => {
  const { value } = await entitiesOf(
    "Mail Jo\\_Ng@Example.org, see [this](https://Example.org/Wiki/A_(b)). Also doi:10.1000/AB.1, " +
      "https://doi.org/10.1000/ab.1; cve-2021-44228 (ISBN 0-306-40615-2), not ISBN 0-306-40615-3.",
  );
  expect(value.entities.map((entity) => [entity.class, entity.label])).toEqual([
    [qm("EmailAddress"), "jo_ng@example.org"],
    [qm("URL"), "https://example.org/Wiki/A_(b)"],
    [qm("DOI"), "10.1000/ab.1"],
    [qm("CVE"), "CVE-2021-44228"],
    [qm("ISBN"), "9780306406157"],
  ]);
  expect(await mentioned("See https://example.org/Paris", { identifiers: false })).toEqual([]);
});

describe("users' patterns", () => {
  test("give their own labels and classes, and win over names", async () => {
    const patterns = [
      { label: "Ticket", pattern: "TCK\\-\\d+", ignore_case: true },
      { label: "Ship", pattern: "MV (?<value>\\p{Lu}\\p{L}+)", class: "schema:Vehicle" },
    ];
    expect((await entitiesOf("TCK-12 and tck-12 concern MV Oslo.", { patterns })).value.entities).toEqual([
      { iri: "urn:quadmill:entity:Ticket:tck-12", label: "tck-12", class: "urn:quadmill:class:Ticket" },
      { iri: "urn:quadmill:entity:Ship:oslo", label: "Oslo", class: "https://schema.org/Vehicle" },
    ]);
  });

  test.each([
    [{ pattern: "(" }, /not a regular expression: Unterminated group/],
    [{ pattern: "a*" }, /matches empty text/],
    [{ label: "a b" }, /expected a word/],
    [{ class: "Ticket" }, /"Ticket" is not an IRI/],
  ])("%j is refused", async (change, message) => {
    await expect(entitiesOf("", { patterns: [{ label: "A", pattern: "a", ...change }] })).rejects.toThrow(
      message,
    );
  });
});

describe("a gazetteer", () => {
  const TABLE =
    'iri,label,alt_labels\nurn:x:who,World Health Organization,WHO|OMS\nurn:x:cafe,"Café, Nord",\n';
  const SKOS = "http://www.w3.org/2004/02/skos/core#";
  const files = {
    "plain.csv": TABLE,
    "excel.CSV": `\ufeff${TABLE.replace("iri,label,alt_labels", "IRI,Label,Alt Labels").replaceAll("\n", "\r\n")},,\r\n`,
    "latin.csv": Buffer.from(
      "iri;label;alt_labels\nurn:x:who;World Health Organization;WHO\nurn:x:cafe;Café, Nord;\n",
      "latin1",
    ),
    "wide.tsv": Buffer.from(
      "\ufefflabel\tiri\nWorld Health Organization\turn:x:who\nWHO\turn:x:who\nCafé, Nord\turn:x:cafe",
      "utf16le",
    ),
    "terms.ttl": `@prefix s: <${SKOS}> . <urn:x:all> a s:ConceptScheme ; s:prefLabel "met" .
      <urn:x:who> a s:Concept ; s:prefLabel "OMS"@fr, "World Health Organization"@en ; s:altLabel "WHO" .
      <urn:x:cafe> s:prefLabel "Café, Nord" .`,
    "terms.rdf": `<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="${SKOS}">
      <Concept r:about="urn:x:who"><prefLabel>World Health Organization</prefLabel><altLabel>WHO</altLabel></Concept>
      <Concept r:about="urn:x:cafe"><prefLabel>Café, Nord</prefLabel></Concept></r:RDF>`,
  };

  test.each(Object.keys(files))("%s links to the user's IRIs", async (gazetteer) => {
    const text = "The world  health\norganization, who met the WHO at CAFÉ, NORD, not Café, Norden.";
    const { value } = await entitiesOf(text, { gazetteer, method: "none" }, scratch(files));
    expect(value.chunks[0].mentions.map(({ entity }) => entity)).toEqual([
      "urn:x:who",
      "urn:x:who",
      "urn:x:cafe",
    ]);
    expect(value.entities.map(({ label }) => label)).toEqual(["World Health Organization", "Café, Nord"]);
  });

  test("takes the longest label, replaces a found name, and leaves a label of two things alone", async () => {
    const dir = scratch({
      "g.csv":
        "iri,label,class\nurn:x:1,Acme,\nurn:x:2,Acme Corp,organization\nurn:x:3,crane,\nurn:x:4,Crane,",
    });
    expect(await irisOf("Acme Corp sold a crane.", { gazetteer: ["g.csv"] }, dir)).toEqual(["urn:x:2"]);
  });

  test.each([
    ["a.csv", "id,title\n1,x", /must name the columns "iri" and "label"/],
    ["a.csv", "iri,label\nurn:x:1,A\nnot one,B", /row 3: "not one" is not an IRI/],
    ["a.csv", "iri,label\nurn:x:1,Acme, Inc", /row 2: it has more cells/],
    ["a.csv", 'iri,label\nurn:x:1,"Acme', /row 2: Quoted field unterminated/],
    ["a.ttl", "<urn:a> ex:b 1 .", /a\.ttl: Undefined prefix "ex:" on line 1/],
    ["a.ttl", "<urn:a> <urn:b> 1 .", /nothing with a label/],
    ["a.xlsx", "", /must end in \.csv/],
  ])("%s holding %j is refused", async (gazetteer, content, message) => {
    await expect(entitiesOf("", { gazetteer }, scratch({ [gazetteer]: content }))).rejects.toThrow(message);
  });
});

test("mentions are left out unless asked for, count code points, and rules claim no confidence", async () => {
  const text = "😀😀 Paris and 🙂 Oslo";
  const stated = (quads, name) =>
    quads.filter((quad) => quad.predicate.value === qm(name)).map((quad) => quad.object.value);
  expect(stated((await entitiesOf(text)).quads, "start")).toEqual([]);
  const { quads } = await entitiesOf(text, { method: "rules", mentions: true, min_confidence: 0.99 });
  expect(["start", "end", "confidence"].map((name) => stated(quads, name))).toEqual([
    ["3", "15"],
    ["8", "19"],
    [],
  ]);
});

test("any text gives valid quads, and mentions in order that do not overlap", async () => {
  const piece = fc.oneof(
    fc.constantFrom(
      "Acme",
      " ",
      "\n",
      "Inc.",
      " of ",
      "Dr. ",
      "Anna",
      "<>",
      "http://a",
      "a@b.org",
      "10.1000/",
      "&",
      "'s",
    ),
    fc.string({ unit: "grapheme", maxLength: 3 }),
  );
  await fc.assert(
    fc.asyncProperty(fc.array(piece, { size: "large" }), async (pieces) => {
      const { value, quads } = await entitiesOf(pieces.join(""), { mentions: true });
      for (const quad of quads) toStatement(quad, (label) => label);
      const bounds = value.chunks[0].mentions.flatMap(({ start, end }) => [start, end]);
      expect(bounds).toEqual(bounds.toSorted((a, b) => a - b));
    }),
    { seed: 7, numRuns: 200 },
  );
});

test.each([
  [["Dear Daniel, thank you.", "We met Daniel Okwell. Later Okwell left."], ["daniel okwell"]],
  [["Daniel Okwell met Daniel Berg. Then Daniel left."], ["daniel okwell", "daniel berg", "daniel"]],
  [["Daniel Okwell came with Mrs Okwell."], ["daniel okwell", "okwell"]],
])("a name of one word is the file's one person who has it: %j", async (texts, people) => {
  expect(await irisOf(texts)).toEqual(people.map((name) => `urn:quadmill:entity:Person:${encodeURI(name)}`));
});
