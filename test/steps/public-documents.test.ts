import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { describeWith } from "../support/needs.js";
import { chunksOf, read } from "./reading.js";

const folder = join(process.env.QUADMILL_TEST_DATA ?? "", "documents");
const bytesOf = (name: string) => readFileSync(join(folder, "files", name));
const readings = new Map<string, ReturnType<typeof read>>();
function readOnce(name: string) {
  if (!readings.has(name)) readings.set(name, read(name, bytesOf(name)));
  return readings.get(name)!;
}
const squeeze = (text: string) =>
  text
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[\s*_#|`\\]/g, "");
const expected = process.env.QUADMILL_TEST_DATA
  ? readFileSync(join(folder, "expect.tsv"), "utf8")
      .trim()
      .split("\n")
      .slice(1)
      .map((row) => row.split("\t"))
  : [];
const named = (kind: string) => expected.filter(([, phrase]) => phrase === kind).map(([name]) => name);

describeWith(["QUADMILL_TEST_DATA"], "public documents", () => {
  test(
    "each expected phrase is in a chunk, and chunks hold all of the text",
    { timeout: 120_000 },
    async () => {
      const phrases = expected.filter(([, phrase]) => !["ENCRYPTED", "SCANNED"].includes(phrase));
      const missed = [];
      for (const [name, phrase] of phrases) {
        const value = await readOnce(name);
        const chunks = (await chunksOf(value)).map(({ text }) => text);
        const bare = (texts: string[]) => texts.join("").replace(/\s/g, "");
        expect(bare(chunks) === bare(value.parts.map(({ text }) => text)), name).toBe(true);
        if (!chunks.some((text) => squeeze(text).includes(squeeze(phrase)))) missed.push(name);
      }
      expect(phrases).toHaveLength(69);
      expect(missed).toEqual([]);
    },
  );

  test("the encrypted files say so", async () => {
    const codes = named("ENCRYPTED").map((name) => readOnce(name).catch(({ code }) => code));
    expect(await Promise.all(codes)).toEqual(["encrypted", "encrypted", "encrypted"]);
  });

  test("the scans are marked as needing OCR", async () => {
    const marks = named("SCANNED").map(async (name) => (await readOnce(name)).needsOcr);
    expect(await Promise.all(marks)).toEqual([true, true]);
  });

  test("without its name, a file gives the same text", async () => {
    // Markdown and CSV have no signature.
    const names = readdirSync(join(folder, "files")).filter((name) => !/\.(md|csv)$/.test(name));
    for (const name of names.filter((name) => bytesOf(name).length < 150_000)) {
      const outcome = (reading: ReturnType<typeof read>) => reading.catch(({ code }) => code);
      expect(await outcome(read("unnamed", bytesOf(name))), name).toEqual(await outcome(readOnce(name)));
    }
  }, 60_000);

  test("an old Word file gives its properties", async () => {
    expect((await read("a.doc", bytesOf("tika-testWORD.doc"))).metadata).toMatchObject({
      title: "Sample Word Document",
      creators: ["Keith Bennett"],
      created: "2010-11-12T16:22:00Z",
      pageCount: 2,
    });
  });

  test("Arabic keeps the order of lam and alef", async () => {
    expect((await read("a.pdf", bytesOf("docling-right_to_left_01.pdf"))).parts[0].text).toContain(
      "الإنتاجية",
    );
  });
});

describeWith(["QUADMILL_TEST_DATA", "tesseract"], "public scans", () => {
  test.each([
    ["tika-testOCR.pdf", "Happy New Year"],
    ["unstructured-loremipsum-flat.pdf", "Lorem ipsum dolor sit amet"],
  ])("%s yields its text with OCR", { timeout: 60_000 }, async (name, phrase) => {
    expect((await read(name, bytesOf(name), { ocr: true })).parts[0].text).toContain(phrase);
  });
});
