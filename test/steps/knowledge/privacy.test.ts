import { DataFactory } from "n3";
import { describe, expect, test } from "vitest";
import deidentify from "../../../src/steps/privacy/deidentify.js";
import pii from "../../../src/steps/privacy/pii.js";
import { checked, mentioned, run } from "./run.js";

const textValue = (text: string, metadata = {}) => ({ parts: [{ text }], metadata });
const cleaned = async (text: string, params = {}) =>
  (await run(deidentify, textValue(text), params)).value.parts[0].text;
const KEY = { mode: "surrogate", key: "0123456789abcdef" };

test.each([
  ["Ask Dr. Ilse Vandermolen (ilse\\_v@example.org).", "Ask Dr. [PERSON] ([EMAIL])."],
  ["Call +44 20 7946 0958, (415) 555-0132 or 020\u00a07946\u00a00958.", "Call [PHONE], [PHONE] or [PHONE]."],
  ["Paid with 4111 1111 1111 1111 to GB82 WEST 1234 5698 7654 32.", "Paid with [CARD_NUMBER] to [IBAN]."],
  ["To BE68 5390 0754 7034 EUR 5, or de89370400440532013000.", "To [IBAN] EUR 5, or [IBAN]."],
  [
    "It is 078-05-1120, and her passport number is X1234567.",
    "It is [ID_NUMBER], and her passport number is [ID_NUMBER].",
  ],
  ["From 192.0.2.17 and 2001:db8::8a2e:370.", "From [IP_ADDRESS] and [IP_ADDRESS]."],
  ["She lives at 12 Harbour Road, Flat 3, Leeds LS1 4AP. It is nice.", "She lives at [ADDRESS]. It is nice."],
  ["Write to Lindenstraße 4, 10969 Berlin soon.", "Write to [ADDRESS] soon."],
  ["Born 3 May 1980, aged 44.", "Born [DATE], aged [AGE]."],
  ["Ring +44 20 7946\n0958 or (415) 555-\n> 0132 today.", "Ring [PHONE] or [PHONE] today."],
  ["on 415-\n555-0132, or 020\n  7946 0958", "on [PHONE], or [PHONE]"],
  ["+44 20 7946 0958\n020 7946 0959\n2. then", "[PHONE]\n[PHONE]\n2. then"],
  ["SIGNED BY TOVEK OKONKWO AT THE SIDE DOOR", "SIGNED BY [PERSON] AT THE SIDE DOOR"],
  ["left for MR. STONE at noon, and for BAKER, ROSE", "left for MR. [PERSON] at noon, and for [PERSON]"],
  ["Dear Faith, write to ada.lie@\nexample.org soon.", "Dear [PERSON], write to [EMAIL] soon."],
  ["PLEASE READ THE TERMS AND CONDITIONS", "PLEASE READ THE TERMS AND CONDITIONS"],
  ["i met olivia brandvold there", "i met [PERSON] there"],
  ["Mark Quorrel came. Later QUORREL left his mark.", "[PERSON] came. Later [PERSON] left his mark."],
  ["17,4111111111111111,123,078-05-1120,415-555-0134,9", "17,[CARD_NUMBER],123,[ID_NUMBER],[PHONE],9"],
  ["from 192.0.2.10,192.0.2.11", "from [IP_ADDRESS],[IP_ADDRESS]"],
  ["卡号4111111111111111。", "卡号[CARD_NUMBER]。"],
  ["on 415 555 0199 or 415–555–0197", "on [PHONE] or [PHONE]"],
  ["to de89 3704 0044 0532 0130 00 or DE89-3704-0044-0532-0130-00", "to [IBAN] or [IBAN]"],
  ["on 4 MARCH 1985, 1985/03/04 or 04-Mar-1985", "on [DATE], [DATE] or [DATE]"],
  [
    "JOHN SMITH MARY JONES PETER BROWN SUSAN MILLER DAVID WILSON KAREN TAYLOR",
    "[PERSON] [PERSON] [PERSON] [PERSON] [PERSON] [PERSON]",
  ],
])("%s", async (text, expected) => {
  expect(await cleaned(text)).toBe(expected);
});

test("figures, versions and ordinary words stay", async () => {
  const text =
    "Revenue rose 12.5% to 1,250,000 in 2024. It was 1,000 years old. Order 1234567890123 of version 1.2.3.4 ships at 10:30:15, in 3 boxes.";
  expect(await cleaned(text)).toBe(text);
});

test("in a table, a column's header says what its cells are", async () => {
  const head =
    "| note | first_name | Home phone | SSN | MRN | DOB | total |\n| --- | --- | --- | --- | --- | --- | --- |\n";
  const after = "\n\n| a | b | c |\n| --- | --- | --- |\n| 1 | two | 4155550112 |";
  expect(
    await cleaned(`${head}| a \\| b | Will | 4155550111 | 078051120 | none | 19850304 | 1250000 |${after}`),
  ).toBe(`${head}| a \\| b | [PERSON] | [PHONE] | [ID_NUMBER] | none | [DATE] | 1250000 |${after}`);
});

test("a URL of 200 kB is removed like any other", async () => {
  expect(await cleaned(`See https://example.org/${"a/".repeat(100_000)} now`)).toBe("See [URL] now");
});

test("an author's field with a million quotation marks in it is removed like any other", async () => {
  const { value } = await run(deidentify, textValue("a", { creators: [`x${'"'.repeat(1_000_000)}x`] }));
  expect(value.metadata.creators).toEqual(["[PERSON]"]);
});

test("kinds narrow what is removed, and patterns add to it", async () => {
  const params = { kinds: ["email"], patterns: [{ label: "Staff", pattern: "S\\d{4}" }] };
  expect(await cleaned("Anna Berg (S1234, a@example.org) of Oslo", params)).toBe(
    "Anna Berg ([STAFF], [EMAIL]) of Oslo",
  );
});

test("metadata and the names of attachments are cleaned, and an author is known in the text", async () => {
  const { value } = await run(deidentify, {
    parts: [{ text: "Notes by zyx qwopple.", attachment: "zyx_qwopple_cv.pdf", page: 2 }],
    metadata: {
      title: "For Anna Berg",
      creators: ["Zyx Qwopple", "li"],
      sender: '"bo" <bo@example.org>',
      created: "2020-01-02",
      language: "en",
    },
    unread: [{ attachment: "Anna Berg.zip", code: "encrypted" }],
  });
  expect(JSON.parse(JSON.stringify(value))).toEqual({
    parts: [{ text: "Notes by [PERSON].", attachment: "[PERSON]_cv.pdf", page: 2 }],
    metadata: {
      title: "For [PERSON]",
      creators: ["[PERSON]", "[PERSON]"],
      sender: '"[PERSON]" <[EMAIL]>',
      language: "en",
    },
    unread: [{ attachment: "[PERSON].zip", code: "encrypted" }],
  });
});

describe("surrogates", () => {
  test("are the same for one person and key, and differ otherwise", async () => {
    const one = await cleaned("Anna Berg", KEY);
    expect(one).toMatch(/^\[PERSON-[\da-f]{12}\]$/);
    expect(await cleaned("We saw ANNA  BERG.", KEY)).toBe(`We saw ${one}.`);
    expect(await cleaned("Anna Lund", KEY)).not.toBe(one);
    expect(await cleaned("Anna Berg", { ...KEY, key: "another key, as long" })).not.toBe(one);
  });

  test("are entities, where redactions are not", async () => {
    const text = "Anna Berg works for Initech Ltd.";
    expect((await mentioned(await cleaned(text, KEY))).join()).toMatch(
      /^Person: \[PERSON-\w+\],Organization: \[ORGANIZATION-\w+\]$/,
    );
    expect(await mentioned(await cleaned(text))).toEqual([]);
  });

  test.each([[undefined], ["short"]])(
    "with the key %s are refused, with the command that makes one",
    async (key) => {
      await expect(cleaned("", { mode: "surrogate", key })).rejects.toThrow(/openssl rand -hex 32/);
    },
  );
});

describe("the pii guard", () => {
  const inspect = async (value, quads = [], params = {}) =>
    pii.inspect({ value, quads: async () => quads, params: await checked(pii, params) } as never);
  const { namedNode, literal, quad } = DataFactory;

  test("names kinds and counts, never the data", async () => {
    expect(await inspect({ rows: [{ note: "Anna Berg, a@example.org, b@example.org" }] })).toEqual([
      "personal data of the kind email (2)",
      "personal data of the kind person (1)",
    ]);
  });

  test("looks in literals and in IRIs", async () => {
    const quads = [quad(namedNode("urn:x:a%40example.org"), namedNode("urn:x:p"), literal("078-05-1120"))];
    expect(await inspect(undefined, quads)).toHaveLength(2);
  });

  test("passes places and companies unless asked, and what deidentify gave", async () => {
    const value = textValue("Initech Ltd opened in Oslo on 3 May 2020.");
    expect(await inspect(value)).toEqual([]);
    expect(await inspect(value, [], { kinds: ["place"] })).toHaveLength(1);
    const raw = textValue("Anna Berg, phone 020 7946 0958, card 4111111111111111", {
      sender: "Al <al@example.org>",
    });
    for (const params of [{}, KEY])
      expect(await inspect((await run(deidentify, raw, params)).value)).toEqual([]);
  });
});
