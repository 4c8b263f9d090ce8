import { expect, test } from "vitest";
import { docx, eml, line, lockedOffice, pdf } from "../documents.js";
import { chunksOf, read, textOf } from "../reading.js";

const ANY = "application/octet-stream";

test("headers are metadata, decoded", async () => {
  const mail =
    "From: =?utf-8?q?Zo=C3=AB?= <z@a.example>\nTo: Team: a@a.example, Bo <b@a.example>;\nCc: c@a.example\nSubject: Hi\nDate: 1 Jul 2003 10:52 +0200\n\nBody";
  expect((await read("a.eml", mail)).metadata).toEqual({
    title: "Hi",
    subjects: ["Hi"],
    creators: ["Zoë"],
    created: "2003-07-01T08:52:00Z",
    sender: "Zoë <z@a.example>",
    recipients: ["a@a.example", "Bo <b@a.example>", "c@a.example"],
  });
});

test.each(["\r\n", "\r"])("saved with a BOM and %j it reads the same", async (end) => {
  expect(await textOf("a.eml", `\ufeff${eml("Body").replaceAll("\n", end)}`)).toBe(
    "Subject: Hello\nFrom: Ann <ann@a.example>\n\nBody",
  );
});

test("attachments are read as part of it, by their content, each as a section", async () => {
  const inner = eml("Forwarded", [["note.docx", ANY, docx("Inner note")]]);
  const mail = eml("Body", [
    ["scan.dat", ANY, pdf(["", line("Page two")])],
    ["fwd", "message/rfc822", inner],
    ["a.bin", ANY, Buffer.alloc(99)],
  ]);
  expect(
    (await chunksOf(await read("a.eml", mail))).map(({ text, section, page }) => [
      text.split(/\n|# /).at(-1),
      section?.split(":")[0],
      page,
    ]),
  ).toEqual([
    ["Body", undefined, undefined],
    ["Page two", "scan.dat", 2],
    ["Forwarded", "fwd", undefined],
    ["Inner note", "fwd/note.docx", undefined],
  ]);
});

test("an attachment that cannot be read is named, and the rest lands", async () => {
  const value = await read(
    "a.eml",
    eml("Body", [
      ["pay.xlsx", ANY, lockedOffice()],
      ["b.txt", "text/plain", "Fine"],
    ]),
  );
  expect(value.unread).toEqual([{ attachment: "pay.xlsx", code: "encrypted" }]);
  expect(value.parts.at(-1).text).toBe("Fine");
});

test("an attached photograph needs OCR, but a logo in the body does not", async () => {
  const mail = eml("Body", [["a.png", "image/png", Buffer.from("\x89PNG\r\n\x1a\n", "latin1")]]);
  expect((await read("a.eml", mail)).needsOcr).toBe(true);
  expect(
    (
      await read(
        "a.eml",
        mail.replace("Content-Disposition: attachment", "Content-ID: <a>\nContent-Disposition: inline"),
      )
    ).needsOcr,
  ).toBeUndefined();
});

test("attachments count against the limits of the whole message", async () => {
  const nested = eml("a", [["b.eml", ANY, eml("b", [["c.txt", ANY, "c"]])]]);
  await expect(read("a.eml", nested, { max_attachment_depth: 1 })).rejects.toMatchObject({
    code: "over_limit",
  });
  const two = eml("a", [
    ["b.txt", ANY, "b".repeat(600)],
    ["c.txt", ANY, "c".repeat(600)],
  ]);
  await expect(read("a.eml", two, { max_unpacked_size: "1KB" })).rejects.toMatchObject({
    code: "over_limit",
  });
});

test("a mailbox gives each of its messages, and one of a single message is that message", async () => {
  const saved = (body: string) => `From ann@a.example Wed Jul 20 17:35:09 2016\n${eml(body)}\n`;
  const { parts } = await read("Inbox", saved("One\n\nFrom here on") + saved("Two"));
  expect(parts.map(({ attachment, text }) => [attachment, text.split("\n").at(-1)])).toEqual([
    ["message 1", "From here on"],
    ["message 2", "Two"],
  ]);
  expect(await read("message", saved("One"))).toEqual(await read("a.eml", eml("One")));
});

test("an encrypted message fails as encrypted", async () => {
  await expect(
    read("a.eml", eml("x").replace("multipart/mixed", "multipart/encrypted")),
  ).rejects.toMatchObject({ code: "encrypted" });
});

test("in a mailbox, a line of a megabyte that begins with From is part of its message", async () => {
  const body = `From noon ${"10:00 ".repeat(200_000)}on`;
  expect(await textOf("a.mbox", `From a Mon 10:00\nMIME-Version: 1.0\n\n${body}\n\n`)).toBe(body);
});

test("a mailbox's mark before From is taken away", async () => {
  const message =
    "From a@a.example Mon Mar  3 10:00:00 2025\nMessage-ID: <1@a>\n\n>From here\n>>From there\n> From afar\n\n";
  for (const box of [message, message + message])
    expect((await read("a.mbox", box)).parts[0].text).toBe("From here\n>From there\n> From afar");
});

test.each([
  ["koi8-r", Buffer.from([0xe4, 0xc1]), "Да"],
  ["iso-2022-jp", Buffer.from("\x1b$B$O$$\x1b(B"), "はい"],
  ["iso-8859-1", Buffer.from("Žluté"), "Žluté"],
])(
  "an attachment's stated charset %s is used, unless it is plainly Unicode",
  async (charset, bytes, expected) => {
    const { parts } = await read("a.eml", eml("Hi", [["a.txt", `text/plain; charset=${charset}`, bytes]]));
    expect(parts[1].text).toBe(expected);
  },
);
