import { describe, expect, test } from "vitest";
import { chancesOf } from "../../../src/steps/entities/names/learned/chances.js";
import { entitiesOf, irisOf, mentioned } from "./run.js";

describe("the learned method", () => {
  test.each([
    [
      "Zarkos shares fell. Zarkos said it would sell its main unit.",
      ["Organization: Zarkos", "Organization: Zarkos"],
    ],
    [
      "Velmora said it expects a loss. Analysts had doubted Velmora.",
      ["Organization: Velmora", "Organization: Velmora"],
    ],
    [
      "The court in Houston will sit. Exports to Latin America rose.",
      ["Place: Houston", "Place: Latin America"],
    ],
    [
      "Sales in Western Europe fell, and the Dallas plant closed.",
      ["Place: Western Europe", "Place: Dallas"],
    ],
    [
      "Salt and River Trading Corporation chairman Peter Hall spoke.",
      ["Organization: Salt and River Trading Corporation", "Person: Peter Hall"],
    ],
    [
      "Northern Iron and Coal Co president Mary Wood resigned.",
      ["Organization: Northern Iron and Coal Co", "Person: Mary Wood"],
    ],
    ["Marks and Spencer Plc rose.", ["Organization: Marks and Spencer Plc"]],
    ["Texaco and Pennzoil Co settled.", ["Organization: Texaco", "Organization: Pennzoil Co"]],
    ["Acme Corp and Bolt Ltd signed.", ["Organization: Acme Corp", "Organization: Bolt Ltd"]],
    ["Peter Hall and Mary Wood left.", ["Person: Peter Hall", "Person: Mary Wood"]],
    [
      "Last year, Acme Corp bought Brazilian brewer Bolt Ltd. Crane Inc, which owns Delta Ltd, made a loss.",
      ["Acme Corp", "Bolt Ltd", "Crane Inc", "Delta Ltd"].map((name) => `Organization: ${name}`),
    ],
    [
      "The firm was bought by Northern\nLights Trading Ltd last year.",
      ["Organization: Northern\nLights Trading Ltd"],
    ],
    ["It was founded by Maria\nQuintero in 1990.", ["Person: Maria\nQuintero"]],
    [
      "Ann Lee works for Blue\r\nHarbour Shipping.",
      ["Person: Ann Lee", "Organization: Blue\r\nHarbour Shipping"],
    ],
    ["They visited New\nZealand and San\nFrancisco.", ["Place: New\nZealand", "Place: San\nFrancisco"]],
    ["It is owned by\nAmerican Home\nProducts Corp.", ["Organization: American Home\nProducts Corp"]],
    [
      "VOLCKER URGES AID\nFederal Reserve Board Chairman Paul\nVolcker said that debtor nations have made much progress in",
      ["Person: VOLCKER", "Organization: Federal Reserve Board", "Person: Paul\nVolcker"],
    ],
    [
      "Acme Corp hired Goldman, Sachs & Co.",
      ["Organization: Acme Corp", "Organization: Goldman, Sachs & Co"],
    ],
    ["Dunlin Sensors is a small Norwegian manufacturer.", ["Organization: Dunlin Sensors"]],
    ["Acme Corp of Oslo, a maker of pumps, grew.", ["Organization: Acme Corp", "Place: Oslo"]],
    ["Acme Corp of America grew.", ["Organization: Acme Corp of America"]],
    ["In Boston, Merck & Co opened a plant.", ["Place: Boston", "Organization: Merck & Co"]],
    ["Best regards,\nMaria Quintero\nAcme Corp", ["Person: Maria Quintero", "Organization: Acme Corp"]],
    [
      "ZARKOS TO SELL UNIT\n\nZarkos Corp said it agreed to a sale.",
      ["Organization: ZARKOS", "Organization: Zarkos Corp"],
    ],
  ])("reads %j", async (text, names) => {
    expect(await mentioned(text)).toEqual(names);
  });

  test("gives a name one class in all chunks of a file", async () => {
    const texts = ["Morgan said it would cut jobs.", "Morgan shares fell.", "We spoke to Morgan."];
    expect(await mentioned(texts)).toEqual(Array(3).fill("Organization: Morgan"));
  });

  test("gives each name a confidence, and min_confidence drops the less sure", async () => {
    const text = "Acme Corp wrote to Houston.";
    const confidences = async (params) =>
      (await entitiesOf(text, params)).value.chunks[0].mentions.map(({ confidence }) => confidence);
    const [sure, unsure] = await confidences({});
    expect(unsure).toBeLessThan(sure);
    expect(await confidences({ min_confidence: sure })).toEqual([sure]);
  });

  test("reads a run of 20,000 capitalised words", async () => {
    const names = await mentioned(`${"Maria Lopez ".repeat(10_000)}\n\nAcme Corp said so.`);
    expect(names.at(-1)).toBe("Organization: Acme Corp");
  });

  test("weighs each candidate against those that it overlaps", () => {
    // The readings: nothing, A, B, A and B, and AB, with odds 1, 2, 3, 6 and 8.
    const group = [
      { first: 0, last: 0 },
      { first: 0, last: 1 },
      { first: 1, last: 1 },
    ];
    const chances = chancesOf(group, [[Math.log(2)], [Math.log(8)], [Math.log(3)]]);
    expect(chances.flat().map((chance) => Math.round(chance * 20))).toEqual([8, 8, 9]);
  });
});

describe.each(["learned", "rules"])("within a file, by %s", (method) => {
  test.each([
    [["Zarkos Corp made a loss.", "Zarkos said it would recover."], ["zarkos corp"]],
    [["Zarkos said it would recover.", "Zarkos Mining Corp made a loss."], ["zarkos mining corp"]],
    [
      ["The International Monetary Fund (IMF) cut its forecast.", "The IMF gave no date."],
      ["international monetary fund"],
    ],
    [
      ["Zarkos Corp owns Zarkos Mining Ltd.", "Zarkos said it would sell."],
      ["zarkos corp", "zarkos mining ltd"],
    ],
    [
      ["Zarkos Oil Ltd sued Zarkos Mining Ltd.", "Zarkos said it would pay."],
      ["zarkos oil ltd", "zarkos mining ltd", "zarkos"],
    ],
    [["Zarkos Inc owns Zarkos Ltd."], ["zarkos inc", "zarkos ltd"]],
  ])("a short form is the one organisation that it fits: %j", async (texts, names) => {
    expect(await irisOf(texts, { method })).toEqual(
      names.map((name) => `urn:quadmill:entity:Organization:${encodeURI(name)}`),
    );
  });
});

test("a name is not short for what a headline makes of it", async () => {
  const irisIn = await irisOf(
    "FERRUZZI PARIS UNIT SEEN ABSORBING CPC PURCHASE\n\nFerruzzi said it had bought a mill.",
  );
  expect(irisIn).toContain("urn:quadmill:entity:Organization:ferruzzi");
});

test("bold type is no part of a name, and a heading in bold does not run into one", async () => {
  const labels = async (text) => (await entitiesOf(text)).value.entities.map(({ label }) => label);
  expect(await labels("**The Irish** **Sea** is connected to it.")).toEqual(["Irish Sea"]);
  expect(await labels("**Maria** Maria was the daughter of a miller.")).toEqual(["Maria"]);
  expect(await labels("**Acme** Corp made a loss.")).toEqual(["Acme Corp"]);
});

test("a place is not short for a company that is named after it", async () => {
  expect(await mentioned("Houston Industries Inc is based in Houston.")).toEqual([
    "Organization: Houston Industries Inc",
    "Place: Houston",
  ]);
});
