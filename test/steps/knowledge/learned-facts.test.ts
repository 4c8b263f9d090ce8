import { expect, test } from "vitest";
import { findByLearning } from "../../../src/steps/relations/learned/find.js";
import { referencesOf } from "../../../src/steps/relations/learned/references.js";
import relations from "../../../src/steps/relations/step.js";
import { entitiesOf, run } from "./run.js";

async function factsOf(texts: string | string[]) {
  const { value } = await run(relations, (await entitiesOf(texts)).value);
  return value.facts
    .filter(({ verb }) => !verb)
    .map(
      ({ subject, property, object }) =>
        `${subject.label} ${property.replace(/.*[/#:]/, "")} ${object.label ?? object.literal}`,
    )
    .sort();
}

async function referredTo(texts: string | string[]) {
  const { value } = await entitiesOf(texts);
  return referencesOf(value).flatMap((references, chunk) =>
    references.map(
      ({ start, end, entity }) => `${value.chunks[chunk].text.slice(start, end)}: ${entity.label}`,
    ),
  );
}

test.each([
  [
    "Salt and River Trading Corporation chairman Peter Hall spoke.",
    ["Peter Hall worksFor Salt and River Trading Corporation"],
  ],
  [
    "Last year, Acme Corp bought Brazilian brewer Bolt Ltd. Crane Inc, which owns Delta Ltd, made a loss.",
    ["Bolt Ltd parentOrganization Acme Corp", "Delta Ltd parentOrganization Crane Inc"],
  ],
  [
    "Anna Berg is the chairman of Northern\nLight Shipping Corp.",
    ["Anna Berg worksFor Northern Light Shipping Corp"],
  ],
  ["Acme Corp said it has acquired Bolt Ltd from Crane Inc.", ["Bolt Ltd parentOrganization Acme Corp"]],
  ["Acme Corp holds a 12 percent stake in Bolt Ltd.", ["Acme Corp investsIn Bolt Ltd"]],
  ["Acme Corp supplies valves to Bolt Ltd.", ["Acme Corp supplies Bolt Ltd"]],
  ["Acme Corp formed a joint venture with Bolt Ltd.", ["Acme Corp partnerOf Bolt Ltd"]],
  [
    "Acme Corp competes with Bolt Ltd and Crane Inc.",
    ["Acme Corp competitorOf Bolt Ltd", "Acme Corp competitorOf Crane Inc"],
  ],
  [
    "Acme Corp told the Harbour Safety Council it raised its stake in Bolt Ltd.",
    ["Acme Corp investsIn Bolt Ltd"],
  ],
  [
    "Dick Lobo, the general manager of Acme Corp, the Bolt Ltd affiliate in Miami, spoke.",
    ["Dick Lobo worksFor Acme Corp"],
  ],
  [
    "In a letter to Acme Corp President Tom Lund, Mr. Martin asked for an answer.",
    ["Tom Lund worksFor Acme Corp"],
  ],
  [
    "Acme Corp directors Anna Berg and Tom Lund spoke.",
    ["Anna Berg worksFor Acme Corp", "Tom Lund worksFor Acme Corp"],
  ],
  [
    "Maria Lopez is the chief executive of Acme Corp. The harbour was calm.",
    ["Maria Lopez worksFor Acme Corp"],
  ],
  ["Maria Lopez is a director of Acme Corp. It makes pumps.", ["Maria Lopez worksFor Acme Corp"]],
  ["Acme Corp is a large firm. Anna Berg founded Acme Corp.", ["Acme Corp founder Anna Berg"]],
  ["Acme Corp has its head office in Oslo.", ["Acme Corp location Oslo"]],
  ["Tom Lund came with his daughter, Eva Lund.", ["Tom Lund children Eva Lund"]],
  ["Tom Lund is the brother of Eva Lund.", ["Tom Lund sibling Eva Lund"]],
])("%j states its facts", async (text, facts) => {
  expect(await factsOf(text)).toEqual(facts);
});

test("an article's opening gives dates and a nationality, and its later sentences are about its subject", async () => {
  const facts = await factsOf([
    "Anna Berg (4 May 1901 – 2 June 1980) was a Norwegian chemist.",
    "She was born in Bergen and graduated from the University of Oslo.",
  ]);
  expect(facts).toEqual([
    "Anna Berg alumniOf University of Oslo",
    "Anna Berg birthDate 1901-05-04",
    "Anna Berg birthPlace Bergen",
    "Anna Berg deathDate 1980-06-02",
    "Anna Berg nationality Norway",
  ]);
});

test("a memo's first name is not taken for its subject", async () => {
  const memo = `To: Anna Berg

I met Tom Lund on Monday. He works for Initech Ltd. Born in Oslo in 1970, the idea has come a long way.`;
  expect(await factsOf(memo)).toEqual(["Tom Lund worksFor Initech Ltd"]);
});

test.each([
  "Acme Corp sued Bolt Ltd.",
  "Acme Corp bought a warehouse from Bolt Ltd.",
  "Acme Corp said it sold 68,000 Bolt Ltd common shares.",
  "Acme Corp bought Bolt Ltd's cosmetics business.",
  "Don Edwards (D., Calif.) responded.",
  "Acme Corp agreed to sell Bolt Ltd to Crane Inc.",
  "Anna Berg met the chairman of Bolt Ltd in Oslo.",
  "Present: Anna Berg, Tom Lund and Eva Lund.",
  "Exports to Norway, Sweden and Denmark rose.",
])("%j states no property", async (text) => {
  expect(await factsOf(text)).toEqual([]);
});

test.each(["ACME <ACM> IN TALKS WITH UNIONS\n  ", "Unions meet a new boss\n", "Unions met.[3][14] "])(
  "%j is no part of the next sentence",
  async (headline) => {
    const sentence = "The Acme Corp chairman, Tom Lund, spoke.";
    const { value } = await run(relations, (await entitiesOf(headline + sentence)).value);
    expect(value.facts.map(({ evidence }) => evidence)).toEqual([sentence]);
  },
);

test("a pronoun goes to the nearest person that it fits", async () => {
  expect(await referredTo("Anna Berg thanked Peter Hall. She left, and he stayed.")).toEqual([
    "She: Anna Berg",
    "he: Peter Hall",
  ]);
});

test('"it" and "the company" go to the organisation that is spoken of, across chunks', async () => {
  expect(await referredTo(["Acme Corp said it sued Bolt Ltd.", "The company gave no reason."])).toEqual([
    "it: Acme Corp",
    "The company: Acme Corp",
  ]);
});

test('"the university" goes only to a university', async () => {
  expect(await referredTo("Acme Corp made a loss. The university said nothing.")).toEqual([]);
});

test("each name of a long list is paired with a bounded number of others", async () => {
  const names = Array.from(
    { length: 300 },
    (_, index) => `Acme${"abcdefghijklmnopqrst"[index % 20]}${"abcdefghijklmno"[Math.floor(index / 20)]} Ltd`,
  );
  const { value } = await entitiesOf(`Globex Corp competes with ${names.join(", ")}.`);
  const found = findByLearning(value);
  expect(found.length).toBeGreaterThan(0);
  expect(found.length).toBeLessThan(names.length);
});
