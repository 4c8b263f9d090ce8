import { expect, test } from "vitest";
import { docx, epub, lockedOdt, lockedOffice, odt, ole, pptx, xlsx } from "../documents.js";
import { chunksOf, read, textOf } from "../reading.js";

test("a DOCX gives its text and properties", async () => {
  const core =
    "<cp:p><dc:title>R &amp; D</dc:title><dc:creator>Lee, Ann; Bo</dc:creator><dcterms:created>2024-01-01T00:30:00+01:00</dcterms:created><dcterms:modified>1601-01-01T00:00:00Z</dcterms:modified></cp:p>";
  const file = docx("Hello", { "docProps/core.xml": core, "docProps/app.xml": "<P><Pages>3</Pages></P>" });
  expect(await read("a.docx", file)).toEqual({
    parts: [{ text: "Hello" }],
    metadata: { title: "R & D", creators: ["Lee, Ann", "Bo"], created: "2023-12-31T23:30:00Z", pageCount: 3 },
  });
});

test("slides keep their numbers past an empty one, and a title does not run on", async () => {
  const value = await read("a.pptx", pptx([{ title: "Plan", body: "one" }, {}, { body: "three" }]));
  expect(value.metadata.pageCount).toBe(3);
  expect((await chunksOf(value)).map(({ text, page, section }) => [text, page, section])).toEqual([
    ["## Plan\n\none", 1, "Plan"],
    ["three", 3, undefined],
  ]);
});

test("a sheet gives the same table as its CSV", async () => {
  const rows = [["Stock list"], [], ["id", "", "name"], ["007", "", "a|b"]];
  const csv = await textOf("a.csv", rows.map((row) => row.join(",")).join("\n"));
  expect(csv).toBe("Stock list\n\n| id | name |\n| --- | --- |\n| 007 | a\\|b |");
  expect((await textOf("a.xlsx", xlsx(rows))).replace("## Stock\n\n", "")).toBe(csv);
});

test("an ODT's creator is its first author, not its last editor", async () => {
  const meta = "<m><dc:creator>Bo</dc:creator><meta:initial-creator>Ann</meta:initial-creator></m>";
  expect(await read("a.odt", odt("Hello", { "meta.xml": meta }))).toEqual({
    parts: [{ text: "Hello" }],
    metadata: { creators: ["Ann"] },
  });
});

test("an EPUB gives its chapters and properties", async () => {
  const value = await read(
    "a.epub",
    epub('<html><body><h1 id="a">One</h1><p>Back to <a href="#a">the top</a></p></body></html>'),
  );
  expect(value.parts[0].text).toContain("# One\n\nBack to the top");
  expect(value.metadata).toEqual({
    title: "Tides",
    creators: ["Ann", "Bo"],
    created: "1999",
    language: "en-GB",
  });
});

test("an RTF's properties are read in its code page", async () => {
  const rtf = String.raw`{\rtf1\ansi\ansicpg1251{\info{\title \'c4\'e0 \u8364? \{x\}}{\creatim\yr2020\mo3\dy4\hr5\min6}}Hello\par}`;
  expect(await read("a.rtf", rtf)).toEqual({
    parts: [{ text: "Hello" }],
    metadata: { title: "Да € {x}", created: "2020-03-04T05:06:00" },
  });
});

test("an OLE file that is no document has no text and no error", async () => {
  expect((await read("Thumbs.db", ole({ Catalog: Buffer.alloc(9) }))).parts).toEqual([]);
});

const drm =
  '<encryption><EncryptedData><EncryptionMethod Algorithm="http://www.w3.org/2001/04/xmlenc#aes128-cbc"/><CipherData><CipherReference URI="c.xhtml"/></CipherData></EncryptedData></encryption>';

test.each([
  ["a.xlsx", "encrypted", lockedOffice(), {}],
  ["no-extension", "encrypted", lockedOffice(), {}],
  ["a.odt", "encrypted", lockedOdt(), {}],
  ["a.epub", "encrypted", epub(Buffer.alloc(99, "\x9c\x01"), { "META-INF/encryption.xml": drm }), {}],
  ["a.docx", "empty", "", {}],
  ["a.docx", "corrupt", docx("secret").subarray(0, 300), {}],
  ["a.rtf", "corrupt", "{\\rtf1{\\fonttbl{\\f0 secret", {}],
  ["a.pptx", "corrupt", "secret words", {}],
  ["a.doc", "corrupt", ole({ WordDocument: Buffer.from("secret") }), {}],
  ["a.docx", "over_limit", docx("secret"), { max_size: 100 }],
  ["a.docx", "over_limit", docx("secret", { padding: Buffer.alloc(2e6) }), { max_unpacked_size: "1MB" }],
  ["a.pptx", "over_limit", pptx([{ body: "secret" }, {}]), { max_pages: 1 }],
])("case %#: %s fails for good as %s, and quotes none of its text", async (name, code, content, params) => {
  const error = await read(name, content, params).catch((error) => error);
  expect(error).toMatchObject({ code, permanent: true });
  expect(error.message).not.toContain("secret");
  for (const limit of Object.keys(params)) expect(error.message).toContain(limit);
});
