import { expect, test } from "vitest";
import relations from "../../../src/steps/relations/step.js";
import { quadmill } from "../../support/cli.js";
import { scratch } from "../../support/scratch.js";
import { entitiesOf, run } from "./run.js";

async function factsOf(text: string, params = {}, entityParams = {}, dir?: string) {
  const { value } = await run(relations, (await entitiesOf(text, entityParams, dir)).value, params);
  for (const { evidence } of value.facts) expect(text).toContain(evidence);
  return value.facts.map(
    ({ subject, property, object }) =>
      `${subject.label} ${property.replace(/.*[/#:]/, "")} ${object.label ?? object.literal}`,
  );
}

test.each([
  ["Anna Berg works at **Initech Ltd**.", ["Anna Berg worksFor Initech Ltd"]],
  ["Anna Berg, the Chief Executive Officer of Initech Ltd, spoke.", ["Anna Berg worksFor Initech Ltd"]],
  ["Anna Berg is the CEO of\nInitech.", ["Anna Berg worksFor Initech"]],
  [
    "Initech Inc. was founded in 1998 by Anna Berg and Tom Lund.",
    ["Initech Inc founder Anna Berg", "Initech Inc founder Tom Lund", "Initech Inc foundingDate 1998"],
  ],
  [
    "Anna Berg and Tom Lund co-founded Initech Ltd.",
    ["Initech Ltd founder Anna Berg", "Initech Ltd founder Tom Lund"],
  ],
  ["Initech Ltd is a small software company headquartered in Oslo.", ["Initech Ltd location Oslo"]],
  ["In 2020, Globex Corp acquired Initech Ltd.", ["Initech Ltd parentOrganization Globex Corp"]],
  ["Initech Ltd was acquired in May 2020 by Globex Corp.", ["Initech Ltd parentOrganization Globex Corp"]],
  [
    "Marie Curie was born on 7 November 1867 in Warsaw.",
    ["Marie Curie birthPlace Warsaw", "Marie Curie birthDate 1867-11-07"],
  ],
  ["Initech Ltd is a rival of Globex Corp based in Oslo.", ["Initech Ltd competitorOf Globex Corp"]],
  ["Oslo is the capital of Norway.", ["Oslo containedInPlace Norway"]],
])("%s", async (text, facts) => {
  expect(await factsOf(text)).toEqual(facts);
});

test.each([
  "Anna Berg does not work for Initech Ltd.",
  "Anna Berg no longer works for Initech Ltd.",
  "It is not true that Anna Berg works for Initech Ltd.",
  "If Globex Corp acquires Initech Ltd, prices will rise.",
  "So Anna Berg works for Initech Ltd?",
  "The brother of Anna Berg works for Initech Ltd.",
  "Anna Berg is the former CEO of Initech Ltd.",
  "Globex Corp bought Initech Ltd's factory.",
  "Anna Berg\n\nworks for Initech Ltd.",
])("no fact is taken from %j", async (text) => {
  expect(await factsOf(text)).toEqual([]);
});

test("users' patterns relate their own labels and gazetteer entries, and give literals", async () => {
  const dir = scratch({ "g.csv": "iri,label\nurn:x:hull,buoy hulls\nurn:x:b,Brindle" });
  const patterns = [
    { property: "urn:x:supplies", pattern: "{subject:Organization} (?:supplies|makes) {object}" },
    {
      property: "urn:x:due",
      pattern: "{subject:Ticket} is due on (?<value>\\d{4}-\\d\\d-\\d\\d)",
      datatype: "xsd:date",
    },
  ];
  const text =
    "Brindle makes buoy hulls. T-1 is due on 2026-01-31. T-2 makes buoy hulls. Brindle is based in Oslo.";
  const entities = { gazetteer: "g.csv", patterns: [{ label: "Ticket", pattern: "T-\\d" }] };
  const own = ["Brindle supplies buoy hulls", "T-1 due 2026-01-31"];
  expect(await factsOf(text, { patterns }, entities, dir)).toEqual([...own, "Brindle location Oslo"]);
  expect(await factsOf(text, { patterns, built_in: false }, entities, dir)).toEqual(own);
});

test.each([
  ["{subject} likes", /needs one \{subject\}, and one \{object\}/],
  ["{subject} {subject} {object}", /needs one/],
  ["({subject} likes) {object}", /no bracket may enclose a slot/],
])("the pattern %s is refused", async (pattern, message) => {
  await expect(factsOf("", { patterns: [{ property: "urn:x:p", pattern }] })).rejects.toThrow(message);
});

test("patterns that follow chunks with no entities are refused by validate", async () => {
  const cwd = scratch({
    "in/a.txt": "a",
    "quadmill.yaml": `
sources: [{ name: in, input_path: in, pipeline: p }]
pipelines:
  p:
    steps:
      - { id: text, type: text }
      - { id: chunk, type: chunk, after: [text] }
      - { id: relations, type: relations, after: [chunk] }`,
  });
  const { code, stderr } = await quadmill(["validate"], { cwd });
  expect(stderr).toMatch(/quadmill\.yaml:8.*it takes entities, but "chunk" gives chunks/);
  expect(code).toBe(2);
});
