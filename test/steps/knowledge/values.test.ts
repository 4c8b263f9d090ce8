import { expect, test } from "vitest";
import { entitiesOf } from "./run.js";

async function valuesIn(text: string, params = {}) {
  const { quads } = await entitiesOf(text, { method: "none", identifiers: false, ...params });
  return quads
    .filter(({ predicate }) => /(#date|#percentage|\/value|\/currency)$/.test(predicate.value))
    .map(({ predicate, object }) => {
      const type = predicate.value.endsWith("date") ? object.datatype.value : predicate.value;
      return `${type.replace(/.*[/#]/, "")} ${object.value}`;
    });
}

test.each([
  ["Born 13 March 1963, she left on Sept. 30,\n1986.", ["date 1963-03-13", "date 1986-09-30"]],
  ["On the 3rd of May, 2001 and in March 2024.", ["date 2001-05-03", "gYearMonth 2024-03"]],
  ["Logged 2024-03-05T10:00, paid 25/02/2024.", ["date 2024-03-05", "date 2024-02-25"]],
  ["From 1992 to 2002 (1850–1910).", ["gYear 1992", "gYear 2002", "gYear 1850", "gYear 1910"]],
  ["It cost £180,000, or EUR 3.2bn.", ["value 180000", "currency GBP", "value 3200000000", "currency EUR"]],
  ["Net 65.5 mln dlrs, US$1.125 each.", ["value 65500000", "currency $", "value 1.125", "currency USD"]],
  ["Pay €1.234,50 now.", ["value 1234.5", "currency EUR"]],
  ["Up 12.5%, then by -3 per cent.", ["percentage 12.5", "percentage -3"]],
])("the values in %j", async (text, values) => {
  expect(await valuesIn(text)).toEqual(values);
});

test.each([
  "We met yesterday, next Monday, and on 3 March.",
  "Due 01/02/2024.",
  "It grew to 2000 employees, by 1500 km, in room 1912, for order 20240305.",
  "See https://example.org/a1%20b.",
])("there is no value in %j", async (text) => {
  expect(await valuesIn(text)).toEqual([]);
});

test("values can be turned off", async () => {
  expect(await valuesIn("In 2020 it paid $5.", { values: false })).toEqual([]);
});
