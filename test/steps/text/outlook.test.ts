import { expect, test } from "vitest";
import text from "../../../src/steps/text/step.js";
import { ole } from "../documents.js";
import { fileOf, read, runStep } from "../reading.js";

/** Each property is a stream, named by its number and its type ([MS-OXMSG] 2.1.3). */
const strings = (folder: string, properties: Record<string, string>) =>
  Object.fromEntries(
    Object.entries(properties).map(([id, value]) => [
      `${folder}/__substg1.0_${id}001F`,
      Buffer.from(value, "utf16le"),
    ]),
  );

const ATTACHMENT = "/__attach_version1.0_#00000000";

const message = ole({
  "/__properties_version1.0": Buffer.alloc(32),
  ...strings("", {
    "0037": "Moorings",
    "0C1A": "Zoë",
    "0C1F": "/O=PORT/CN=ZOE",
    "5D01": "zoe@a.example",
    "1000": "See the list.",
  }),
  ...strings("/__recip_version1.0_#00000000", { "3001": "Bo", "39FE": "bo@b.example" }),
  ...strings(ATTACHMENT, { "3707": "list.txt" }),
  [`${ATTACHMENT}/__substg1.0_37010102`]: Buffer.from("Berth 4 is free."),
});

test("an Outlook message reads as an e-mail does", async () => {
  const { parts, metadata } = await read("unnamed", message);
  expect(parts).toMatchObject([
    { text: "Subject: Moorings\nFrom: Zoë <zoe@a.example>\nTo: Bo <bo@b.example>\n\nSee the list." },
    { text: "Berth 4 is free.", attachment: "list.txt" },
  ]);
  expect(metadata).toMatchObject({ title: "Moorings", recipients: ["Bo <bo@b.example>"] });
});

test("one that is cut short is reported, and does not fail", async () => {
  const { value, unread } = await runStep(text, fileOf("a.msg", message.subarray(0, -1536)));
  expect([value.parts, unread]).toMatchObject([[], [{ code: "corrupt" }]]);
});
