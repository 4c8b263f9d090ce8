// pdf-inspector finds headings and tables. PDFium reads what it leaves blank, garbles or cannot open.
import {
  detectPdf,
  extractPagesMarkdownAsync,
  type PageMarkdownResult,
  type PdfResult,
} from "@firecrawl/pdf-inspector";
import { pdfDate } from "./dates.js";
import type { Pdfium } from "./pdfium.js";
import { corrupt, countPages, type Reader, type Reading } from "./reading.js";
import { tidyConverted } from "./converted.js";
import { authorList, keywordList } from "./tidy.js";
import type { DocumentMetadata, TextPart, TextValue } from "./value.js";

/** A scanned page may carry a stamp or a page number as real text, but not more than this. */
const MAX_STAMP_CHARS = 100;

const share = (text: string, pattern: RegExp) => (text.match(pattern)?.length ?? 0) / (text.length || 1);

const isRightToLeft = (text: string) => share(text, /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/g) > 0.2;

/** Whether most words of one reading are in the other. */
function agree(markdown: string, text: string): boolean {
  const words = text.normalize("NFKC").match(/\p{L}{3,}/gu) ?? [];
  const other = markdown.normalize("NFKC");
  return words.filter((word) => other.includes(word)).length >= words.length / 2;
}

/** What a font with no map to Unicode gives. */
// eslint-disable-next-line no-control-regex -- control characters are the sign of it
const isGarbled = (text: string) => share(text, /[\0-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]/g) > 0.2;

const wasRead = ({ markdown, needsOcr }: PageMarkdownResult) => !needsOcr && markdown.trim() !== "";

/** pdf-inspector gives some right-to-left pages reversed. The others it reads better than PDFium, which swaps lam-alef. */
const isTrusted = (page: PageMarkdownResult, pdfium?: Pdfium) =>
  wasRead(page) &&
  (!isRightToLeft(page.markdown) || (pdfium !== undefined && agree(page.markdown, pdfium.text(page.page))));

/** Neither library gives the catalog's /Lang. This finds it unless the catalog is compressed or encrypted. */
function languageOf(bytes: Buffer): string | undefined {
  const at = bytes.lastIndexOf("/Catalog");
  if (at < 0) return undefined;
  const catalog = bytes.toString("latin1", Math.max(0, bytes.lastIndexOf(" obj", at), at - 4096), at + 4096);
  return /\/Lang\s*\(([\w-]+)\)/.exec(catalog.split("endobj", 1)[0] ?? "")?.[1];
}

const metadataOf = (info: PdfResult | undefined, bytes: Buffer): DocumentMetadata => ({
  title: info?.title,
  creators: authorList(info?.author),
  description: info?.subject,
  subjects: keywordList(info?.keywords),
  created: pdfDate(info?.creationDate),
  modified: pdfDate(info?.modDate),
  language: languageOf(bytes),
});

function inspect(bytes: Buffer): PdfResult | undefined {
  try {
    return detectPdf(bytes);
  } catch {
    // PDFium is tried next, and can tell a password from damage.
    return undefined;
  }
}

async function readAgain(
  pdfium: Pdfium,
  index: number,
  reading: Reading,
): Promise<{ text: string; needsOcr?: true }> {
  const found = pdfium.text(index);
  const garbled = isGarbled(found);
  const text = garbled ? "" : found;
  if (!garbled && (text.trim().length > MAX_STAMP_CHARS || !pdfium.hasPicture(index))) return { text };
  if (!reading.params.ocr) return { text, needsOcr: true };
  const { image, dpi } = await pdfium.render(index);
  const { recognize } = await import("./ocr.js");
  const seen = (await recognize(image, reading, dpi)).join("\n");
  // Real text is exact, so it is kept unless OCR found all of it too.
  const squeezed = seen.replace(/\s+/g, "");
  const missed = text.split(/[\r\n]+/).filter((line) => !squeezed.includes(line.replace(/\s+/g, "")));
  return { text: [...missed, seen].join("\n\n") };
}

export const readPdf: Reader = async (bytes, _type, reading) => {
  const info = inspect(bytes);
  countPages(reading, info?.pageCount ?? 0);
  const pages = (info && (await extractPagesMarkdownAsync(bytes).catch(() => undefined))?.pages) ?? [];
  const pdfium =
    pages.length > 0 && pages.every((page) => isTrusted(page))
      ? undefined
      : await (await import("./pdfium.js")).Pdfium.open(bytes);
  try {
    const pageCount = pdfium?.pageCount ?? pages.length;
    if (pageCount === 0) throw corrupt("a PDF");
    countPages(reading, pageCount);
    const value: TextValue = { parts: [], metadata: { ...metadataOf(info, bytes), pageCount } };
    for (let index = 0; index < pageCount; index++) {
      reading.signal.throwIfAborted();
      // If the two disagree on the number of pages, their numbering cannot be mixed.
      const first = pages.length === pageCount ? pages[index] : undefined;
      const part: TextPart = { text: tidyConverted(first?.markdown ?? ""), page: index + 1 };
      if (pdfium && !(first && isTrusted(first, pdfium))) {
        const { text, needsOcr } = await readAgain(pdfium, index, reading);
        if (needsOcr) value.needsOcr = true;
        if (text.trim()) Object.assign(part, { text, plain: true });
      }
      value.parts.push(part);
    }
    // PDFium opens a badly damaged file too, as blank pages.
    if (pages.length === 0 && !value.needsOcr && value.parts.every(({ text }) => !text))
      throw corrupt("a PDF");
    return value;
  } finally {
    pdfium?.close();
  }
};
