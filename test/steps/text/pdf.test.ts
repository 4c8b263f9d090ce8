import { PDFiumLibrary } from "@hyzyla/pdfium";
import { expect, onTestFinished, test, vi } from "vitest";
import { Pdfium } from "../../../src/steps/text/pdfium.js";
import text from "../../../src/steps/text/step.js";
import { describeWith } from "../../support/needs.js";
import { line, pdf, PICTURE } from "../documents.js";
import { fileOf, read, runStep, textOf } from "../reading.js";

test("pages keep their numbers past a blank one, which needs no OCR", async () => {
  const info = "/Title (Tides) /Author (Ann) /CreationDate (D:20240131093000-05'30')";
  const value = await read("a.pdf", pdf([line("First words"), "", line("Last words")], { info }));
  expect(value.parts).toMatchObject([
    { page: 1, text: expect.stringContaining("First words") },
    { page: 3, text: expect.stringContaining("Last words") },
  ]);
  expect(value.needsOcr).toBeUndefined();
  expect(value.metadata).toEqual({
    title: "Tides",
    creators: ["Ann"],
    created: "2024-01-31T15:00:00Z",
    language: "en-GB",
    pageCount: 3,
  });
});

test.each([
  ["a.pdf", pdf([line("Typed words"), PICTURE])],
  ["a.png", Buffer.from("\x89PNG\r\n\x1a\n", "latin1")],
])("without OCR, %s is marked as needing it", async (name, content) => {
  const { quads } = await runStep(text, fileOf(name, content));
  expect(quads.map((quad) => [quad.predicate.value, quad.object.value])).toEqual([
    ["urn:quadmill:ns#needsOcr", "true"],
  ]);
});

test("a PDF whose cross-reference table is wrong is still read", async () => {
  const damaged = pdf([line("Still here")])
    .toString("latin1")
    .replace(/startxref\n\d+/, "startxref\n7")
    .replace("%PDF-1.4\n", "$&%shifted\n");
  expect(await textOf("a.pdf", Buffer.from(damaged, "latin1"))).toContain("Still here");
});

test.each([
  ["empty", "", {}],
  ["corrupt", "%PDF-1.7\nnothing more", {}],
  ["corrupt", "no header", {}],
  ["over_limit", pdf([line("a"), line("b")]), { max_pages: 1 }],
])("case %#: a bad PDF fails for good as %s", async (code, content, params) => {
  await expect(read("a.pdf", content, params)).rejects.toMatchObject({ code, permanent: true });
});

test("PDFium closes each page that it reads", async () => {
  const pdfium = await Pdfium.open(pdf([line("a")]));
  const close = vi.spyOn(pdfium["document"]["module"], "_FPDF_ClosePage");
  expect(pdfium.text(0)).toBe("a");
  expect(close).toHaveBeenCalledExactlyOnceWith(expect.any(Number));
  close.mockRestore();
  pdfium.close();
});

test("OCR without tesseract is refused before any file, saying how to get it", async () => {
  vi.stubEnv("PATH", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(text.check(text.params.parse({ ocr: true }))).rejects.toThrow(/apt install tesseract-ocr/);
});

describeWith(["tesseract"], "with OCR", () => {
  async function photograph(words: string) {
    const document = await (await PDFiumLibrary.init()).loadDocument(pdf([line(words)]));
    const { width, height, data } = await document
      .getPage(0)
      .render({ scale: 2, colorSpace: "Gray", render: "bitmap" });
    return { width, height, data: Buffer.from(data) };
  }

  /** Uncompressed 8-bit grey, with the same picture on each page. */
  function tiff({ width, height, data }, pages: number) {
    const tags = Object.entries({
      256: width,
      257: height,
      258: 8,
      259: 1,
      262: 1,
      273: 8,
      278: height,
      279: data.length,
    });
    const size = 2 + 12 * tags.length + 4;
    const file = Buffer.concat([Buffer.from("II*\0\0\0\0\0"), data, Buffer.alloc(pages * size)]);
    for (let page = 0, link = 4; page < pages; page++) {
      const at = 8 + data.length + page * size;
      file.writeUInt32LE(at, link);
      file.writeUInt16LE(tags.length, at);
      tags.forEach(([tag, value], n) =>
        [Number(tag) | (4 << 16), 1, value].forEach((word, k) =>
          file.writeUInt32LE(word, at + 2 + 12 * n + 4 * k),
        ),
      );
      link = at + size - 4;
    }
    return file;
  }

  test("a scanned page is read beside a typed one", { timeout: 30_000 }, async () => {
    const value = await read(
      "a.pdf",
      pdf([line("Typed words"), PICTURE], { picture: await photograph("Harbour dues") }),
      { ocr: true },
    );
    expect(value.parts[1]).toMatchObject({ page: 2, text: "Harbour dues" });
    expect(value.needsOcr).toBeUndefined();
  });

  test("each page of a TIFF is read, up to max_pages", { timeout: 30_000 }, async () => {
    const fax = tiff(await photograph("Harbour dues"), 2);
    expect((await read("fax", fax, { ocr: true })).parts).toMatchObject(
      [1, 2].map((page) => ({ page, text: "Harbour dues" })),
    );
    await expect(read("fax", fax, { ocr: true, max_pages: 1 })).rejects.toMatchObject({ code: "over_limit" });
  });

  test.each(["\x89PNG\r\n\x1a\nrubbish rubbish", "\xff\xd8\xffrubbish rubbish"])(
    "a damaged image is corrupt (%#)",
    async (image) => {
      await expect(read("a", Buffer.from(image, "latin1"), { ocr: true })).rejects.toMatchObject({
        code: "corrupt",
      });
    },
  );

  test("a language that is not installed is refused by name", async () => {
    await expect(text.check(text.params.parse({ ocr: true, ocr_languages: ["eng", "zzz"] }))).rejects.toThrow(
      /"zzz"/,
    );
  });
});
