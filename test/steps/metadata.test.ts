import { expect, test } from "vitest";
import metadata from "../../src/steps/metadata.js";
import { fileOf, runStep } from "./reading.js";

const file = fileOf("a", "a");
const local = (iri: string) => iri.split(/[#/]/).at(-1);

test("each field becomes a statement about the file, dates as precise as they were given", async () => {
  const value = {
    parts: [],
    metadata: {
      title: "T",
      creators: ["A", "B"],
      created: "1999",
      modified: "2024-01-31T09:30:00Z",
      pageCount: 3,
      sender: "s",
      recipients: ["r"],
    },
    unread: [{ attachment: "pay.xlsx", code: "encrypted" }],
  };
  const { quads } = await runStep(metadata, file, { other: 1, cleaned: value });
  expect(new Set(quads.map((quad) => quad.subject.value))).toEqual(new Set([file.iri]));
  expect(
    quads.map(
      ({ predicate, object }) => `${local(predicate.value)} ${object.value} ${local(object.datatype.value)}`,
    ),
  ).toEqual([
    "title T string",
    "creator A string",
    "creator B string",
    "created 1999 gYear",
    "modified 2024-01-31T09:30:00Z dateTime",
    "extent 3 integer",
    "sender s string",
    "recipient r string",
    "unreadAttachment pay.xlsx (encrypted) string",
  ]);
});

test("a file with no text has no metadata", async () => {
  expect(await runStep(metadata, file)).toEqual({ value: undefined, quads: [] });
});
