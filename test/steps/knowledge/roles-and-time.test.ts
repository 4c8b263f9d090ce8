import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { factsOf as claimedFacts } from "../../../src/steps/relations/llm-claims.js";
import { readOntology } from "../../../src/steps/relations/llm-ontology.js";
import relations from "../../../src/steps/relations/step.js";
import { project } from "../../support/project.js";
import { scratch } from "../../support/scratch.js";
import { entitiesOf, run } from "./run.js";

const inWords = ({ subject, property, object, verb, roleName, startDate, endDate, ended }) =>
  [
    `${subject.label} ${verb ?? property.replace(/.*[/#:]/, "")} ${object.label ?? object.literal}`,
    roleName && `as ${roleName}`,
    startDate && `from ${startDate.literal}`,
    endDate && `to ${endDate.literal}`,
    ended && "ended",
  ]
    .filter(Boolean)
    .join(", ");

async function factsOf(text: string, params = {}) {
  const { value } = await run(relations, (await entitiesOf(text)).value, params);
  return [...value.facts, ...value.ended].map(inWords);
}

describe.each(["patterns", "learned"])("method: %s", (method) => {
  test.each([
    ["Initech Ltd chairman Tom Lund spoke.", "Tom Lund worksFor Initech Ltd, as chairman"],
    [
      "Anna Berg has been the CEO of Initech Ltd since March 2019.",
      "Anna Berg worksFor Initech Ltd, as CEO, from 2019-03",
    ],
    [
      "Anna Berg works for Initech Ltd as head of engineering.",
      "Anna Berg worksFor Initech Ltd, as head of engineering",
    ],
    ["Anna Berg is the former CEO of Initech Ltd.", "Anna Berg worksFor Initech Ltd, as CEO, ended"],
    ["Former Initech Ltd president Tom Lund spoke.", "Tom Lund worksFor Initech Ltd, as president, ended"],
    ["Anna Berg no longer works for Initech Ltd.", "Anna Berg worksFor Initech Ltd, ended"],
    [
      "Tom Lund was chairman of Initech Ltd from 2010 to 2015.",
      "Tom Lund worksFor Initech Ltd, as chairman, from 2010, to 2015, ended",
    ],
    [
      "Tom Lund resigned as chairman of Initech Ltd on 3 May 2021.",
      "Tom Lund worksFor Initech Ltd, as chairman, to 2021-05-03, ended",
    ],
    [
      "Tom Lund is chairman of Initech Ltd until 2040.",
      "Tom Lund worksFor Initech Ltd, as chairman, to 2040",
    ],
    ["In 2020, Globex Corp acquired Initech Ltd.", "Initech Ltd parentOrganization Globex Corp, from 2020"],
    ["Globex Corp sold Initech Ltd in 2022.", "Initech Ltd parentOrganization Globex Corp, to 2022, ended"],
  ])("%s", async (text, fact) => {
    expect(await factsOf(text, { method })).toEqual([fact]);
  });
});

test.each([
  [
    "Anna Berg, a former teacher, is the chairman of Initech Ltd.",
    "Anna Berg worksFor Initech Ltd, as chairman",
  ],
  ["Anna Berg, who left school at 16, is the CEO of Initech Ltd.", "Anna Berg worksFor Initech Ltd, as CEO"],
  [
    "Globex Corp, which sold 40 ships last year, owns Initech Ltd.",
    "Initech Ltd parentOrganization Globex Corp",
  ],
  ["Globex Corp sold 400 cars through its Initech Ltd unit.", "Initech Ltd parentOrganization Globex Corp"],
  [
    "Globex Corp completed the previously announced acquisition of Initech Ltd.",
    "Initech Ltd parentOrganization Globex Corp",
  ],
  ["Globex Corp sold part of its stake in Initech Ltd.", "Globex Corp investsIn Initech Ltd"],
  ["Globex Corp sold its stake in Initech Ltd.", "Globex Corp investsIn Initech Ltd, ended"],
  [
    "Tom Lund, who until last week was a director of Initech Ltd, spoke.",
    "Tom Lund worksFor Initech Ltd, as director, ended",
  ],
  ["Before joining us, Tom Lund worked for Initech Ltd.", "Tom Lund worksFor Initech Ltd, ended"],
  ["Tom Lund has left Initech Ltd.", "Tom Lund worksFor Initech Ltd, ended"],
  ["Tom Lund quit Initech Ltd in May 2020.", "Tom Lund worksFor Initech Ltd, to 2020-05, ended"],
  ["Initech Ltd fired Tom Lund.", "Tom Lund worksFor Initech Ltd, ended"],
  [
    "Initech Ltd dismissed its chief executive, Tom Lund.",
    "Tom Lund worksFor Initech Ltd, as chief executive, ended",
  ],
])("a fact is ended only by words about that fact: %j", async (text, fact) => {
  expect(await factsOf(text)).toEqual([fact]);
});

test.each([
  "Anna Berg succeeded Tom Lund as chairman of Initech Ltd.",
  "Anna Berg, who took over from Tom Lund as chairman of Initech Ltd, spoke.",
  "Tom Lund was replaced by Anna Berg as chairman of Initech Ltd.",
  "Tom Lund was succeeded as chairman of Initech Ltd by Anna Berg.",
  "Initech Ltd named Anna Berg chairman, succeeding Tom Lund.",
])("a post has one holder after %j", async (text) => {
  expect((await factsOf(text)).filter((fact) => fact.includes("worksFor")).sort()).toEqual([
    "Anna Berg worksFor Initech Ltd, as chairman",
    "Tom Lund worksFor Initech Ltd, as chairman, ended",
  ]);
});

test.each([
  '"It is not true," said Tom Lund, chairman of Initech Ltd.',
  "They did not invite Initech Ltd chairman Tom Lund.",
  "Tom Lund, Initech Ltd's new chairman, spoke.",
])("a title holds in %j", async (text) => {
  expect(await factsOf(text)).toEqual(["Tom Lund worksFor Initech Ltd, as chairman"]);
});

test.each([
  "Did Globex Corp buy Initech Ltd?",
  "Globex Corp denied that it had bought Initech Ltd.",
  "Globex Corp plans to acquire Initech Ltd.",
  "Globex Corp has agreed to buy Initech Ltd for $5m.",
  "Globex Corp will acquire Initech Ltd.",
  "Globex Corp reportedly bought Initech Ltd.",
  "Rumours say that Globex Corp owns Initech Ltd.",
  "The proposed acquisition of Initech Ltd by Globex Corp is under review.",
  "He will sign when Anna Berg visits Initech Ltd.",
  "Anna Berg nearly sued Initech Ltd.",
  "Globex Corp is buying Initech Ltd.",
  "Globex Corp is interested in acquiring Initech Ltd.",
  "Analysts believe Globex Corp owns Initech Ltd.",
  "Anna Berg was nominated as director of Initech Ltd.",
  "GLOBEX CORP BUYS SWEDISH COMPANY\n  Talks went on for a year.",
  "Globex Corp makes a pump. It was sold by Initech Ltd in Europe.",
  "The loan that Globex Corp made to Initech Ltd was repaid.",
  "Globex Corp has not sued Initech Ltd.",
  "Globex Corp said Initech Ltd was late.",
  "The lawyer of Globex Corp sued Initech Ltd.",
  "Globex Corp hired Initech Ltd engineers.",
])("%j states no fact", async (text) => {
  expect(await factsOf(text)).toEqual([]);
});

test.each([
  ["Globex Corp sued Initech Ltd over a patent.", "Globex Corp sued Initech Ltd"],
  ["Initech Ltd was fined by the Harbour Safety Council.", "Harbour Safety Council fined Initech Ltd"],
  ["Anna Berg, a harbour pilot, has also written to Tom Lund.", "Anna Berg written to Tom Lund"],
  ["Globex Corp paid $40,000 to Anna Berg in June.", "Globex Corp paid to Anna Berg"],
  [
    "Anna Berg filed a formal complaint against Initech Ltd.",
    "Anna Berg filed complaint against Initech Ltd",
  ],
])("a verb relates the names in %j", async (text, fact) => {
  expect([
    await factsOf(text),
    await factsOf(text, { built_in: false }),
    await factsOf(text, { min_confidence: 0.99 }),
  ]).toEqual([[fact], [], []]);
});

test.each([
  ["Anna Berg thanked the staff. She sued Initech Ltd.", ["Anna Berg sued Initech Ltd"]],
  ["Globex Corp made a loss. It sued Initech Ltd.", ["Globex Corp sued Initech Ltd"]],
  ["Globex Corp made a loss. The company fined Initech Ltd.", ["Globex Corp fined Initech Ltd"]],
  ["Anna Berg thanked the staff. He sued Initech Ltd.", []],
  ["Anna Berg spoke. Initech Ltd sued her.", []],
  ["We flew to Oslo. Anna Berg called Tom Lund.", ["Anna Berg called Tom Lund"]],
  ["Globex Corp licenses the software to Initech Ltd.", ["Globex Corp licenses software to Initech Ltd"]],
  ["Globex Corp is suing Initech Ltd.", ["Globex Corp is suing Initech Ltd"]],
  ["Anna Berg met Tom Lund and Eva Holm.", ["Anna Berg met Tom Lund", "Anna Berg met Eva Holm"]],
  ["Anna Berg met Tom Lund, and Eva Holm left.", ["Anna Berg met Tom Lund"]],
  [
    "Anna Berg notified Initech Ltd and alerted Tom Lund.",
    ["Anna Berg notified Initech Ltd", "Anna Berg alerted Tom Lund"],
  ],
  ["Anna Berg of Globex Corp met Initech Ltd chairman Tom Lund.", ["Anna Berg met Tom Lund"]],
])("%j relates just these", async (text, facts) => {
  expect((await factsOf(text)).filter((fact) => !fact.includes("worksFor"))).toEqual(facts);
});

test("a user's property that speaks of the past is not taken for ended", async () => {
  const patterns = [
    { property: "urn:x:led", pattern: "{subject} is the former CEO of {object}" },
    { property: "urn:x:advises", pattern: "{subject} advised {object}" },
  ];
  const text = "Anna Berg is the former CEO of Initech Ltd. Tom Lund advised Globex Corp until 2019.";
  expect(await factsOf(text, { patterns, built_in: false })).toEqual([
    "Anna Berg led Initech Ltd, as CEO",
    "Tom Lund advises Globex Corp, to 2019, ended",
  ]);
});

test("a language model's fact gets its role and time from the sentence that it quotes", async () => {
  const turtle =
    "@prefix r: <http://www.w3.org/2000/01/rdf-schema#> . <urn:x:worksFor> r:domain <urn:x:Person> ; r:range <urn:x:Company> .";
  const ontology = await readOntology([`${scratch({ "o.ttl": turtle })}/o.ttl`]);
  const chunk = {
    iri: "urn:c",
    index: 0,
    text: "It rained. Ada was the treasurer of Acme from 2001 until May 2004.",
  };
  const claim = {
    evidence: "Ada was the treasurer of Acme",
    subject: "Ada",
    subject_class: "Person",
    property: "worksFor",
    object: "Acme",
    object_class: "Company",
  };
  expect(claimedFacts([claim], chunk, ontology, new Map()).map(inWords)).toEqual([
    "Ada worksFor Acme, as treasurer, from 2001, to 2004-05, ended",
  ]);
});

test("the manual's query for now leaves out what any file ends, unless another starts it later", async () => {
  const { ingest, select, write } = await project(
    {
      "in/old.txt": "Tom Lund is the chief executive of Initech Ltd.",
      "in/new.txt":
        "Tom Lund resigned as chief executive of Initech Ltd in 2021. Anna Berg is the chief executive of Initech Ltd.",
    },
    { sources: [{ pipeline: "knowledge" }] },
  );
  const now = () =>
    select(readFileSync(new URL("../../../config/queries/roles-now.rq", import.meta.url), "utf8"));
  await ingest();
  expect(await now()).toEqual(["Initech Ltd chief executive Anna Berg"]);
  write({ "in/newer.txt": "Tom Lund became chairman of Initech Ltd in 2023." });
  await ingest();
  expect(await now()).toEqual(["Initech Ltd chairman Tom Lund", "Initech Ltd chief executive Anna Berg"]);
});
