// pdf-inspector finds headings and tables. PDFium shows where it went wrong, and reads those pages again.
import { detectPdf, extractPagesMarkdownAsync, type PageMarkdownResult } from "@firecrawl/pdf-inspector";
import { codeOf } from "../../errors.js";
import { tidyConverted } from "./converted.js";
import { pdfDate } from "./dates.js";
import { isRightToLeft } from "./pdf/lines.js";
import { joinBrokenWords } from "./pdf/hyphens.js";
import { laidOut, mayBeMisread } from "./pdf/layout.js";
import { type Bitmap, isScan, withoutText } from "./pdf/scan.js";
import { Pdfium } from "./pdfium.js";
import { corrupt, countPages, NEEDS_OCR, type Reader, type Reading } from "./reading.js";
import { authorList, keywordList } from "./tidy.js";
import type { DocumentMetadata, TextPart, TextValue } from "./value.js";

/** Dots to the inch: enough to see that there is writing, and to read it. */
const DPI = { glance: 100, ocr: 300 };

/** Of a document with more pages, a sample is checked first. */
const LONG_PAGES = 100;
const SAMPLE_EVERY = 20;

/** A page with less may be a scan with a stamp. */
const LITTLE_TEXT_CHARS = 400;

const share = (text: string, pattern: RegExp) => (text.match(pattern)?.length ?? 0) / (text.length || 1);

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
const isTrusted = (page: PageMarkdownResult, pdfium: Pdfium) =>
  wasRead(page) && (!isRightToLeft(page.markdown) || agree(page.markdown, pdfium.text(page.page)));

const isDoubtful = (page: Converted | undefined) =>
  !page ||
  !wasRead(page) ||
  page.sawTable ||
  page.markdown.length < LITTLE_TEXT_CHARS ||
  isRightToLeft(page.markdown);

/** Neither library gives the catalog's /Lang. This finds it unless the catalog is compressed or encrypted. */
function languageOf(bytes: Buffer): string | undefined {
  const at = bytes.lastIndexOf("/Catalog");
  if (at < 0) return undefined;
  const catalog = bytes.toString("latin1", Math.max(0, bytes.lastIndexOf(" obj", at), at - 4096), at + 4096);
  return /\/Lang\s*\(([\w-]+)\)/.exec(catalog.split("endobj", 1)[0] ?? "")?.[1];
}

function metadataOf(pdfium: Pdfium, bytes: Buffer): DocumentMetadata {
  let [title, author, subject, keywords]: (string | undefined)[] = [
    "Title",
    "Author",
    "Subject",
    "Keywords",
  ].map((key) => pdfium.property(key));
  // Some programs write UTF-8 with no mark. Only pdf-inspector notices, but it has to parse the file again.
  if (/[Â-ô][^ -~]/.test([title, author, subject, keywords].join())) {
    try {
      ({ title, author, subject, keywords } = detectPdf(bytes));
    } catch {
      // It cannot open this file.
    }
  }
  return {
    title,
    creators: authorList(author),
    description: subject,
    subjects: keywordList(keywords),
    created: pdfDate(pdfium.property("CreationDate")),
    modified: pdfDate(pdfium.property("ModDate")),
    language: languageOf(bytes),
    pageCount: pdfium.pageCount,
  };
}

async function ocr({ width, height, data }: Bitmap, dpi: number, reading: Reading): Promise<string> {
  const { recognize } = await import("./ocr.js");
  const image = Buffer.concat([Buffer.from(`P5\n${width} ${height}\n255\n`), data]);
  return (await recognize(image, reading, dpi)).join("\n");
}

type Converted = PageMarkdownResult & { sawColumns: boolean; sawTable: boolean };
type Page = TextPart & { needsOcr?: true; isMended?: true };

const asConverted = ({ markdown, page }: PageMarkdownResult): Page => ({
  text: tidyConverted(markdown),
  page: page + 1,
});

async function readPage(
  pdfium: Pdfium,
  index: number,
  first: Converted | undefined,
  reading: Reading,
): Promise<Page> {
  let page: Page = first ? asConverted(first) : { text: "", page: index + 1 };
  const survey = pdfium.survey(index);
  let garbled = false;
  if (!(first && isTrusted(first, pdfium))) {
    const text = pdfium.text(index);
    garbled = isGarbled(text);
    if (!garbled && text.trim()) page = { ...page, text, plain: true };
  }
  // pdf-inspector takes some columns for a table.
  const sawColumns = first !== undefined && first.sawColumns && !first.sawTable;
  if (survey.answers.length > 0 || (!garbled && mayBeMisread(survey, sawColumns))) {
    const text = laidOut(page.text, garbled ? [] : pdfium.runs(index), survey.answers, survey);
    if (text !== undefined && !isGarbled(text)) page = { text, page: index + 1, isMended: true };
  }
  if (!garbled && !(await isScan(survey, () => pdfium.render(index, DPI.glance)))) return page;
  if (!reading.params.ocr) return { ...page, needsOcr: true };
  const picture = await pdfium.render(index, DPI.ocr);
  // Real text is exact, so OCR is shown only the rest.
  const seen = await ocr(garbled ? picture : withoutText(picture, survey), picture.dpi, reading);
  return { ...page, text: `${page.text}\n\n${seen}`, ...(!page.text && { plain: true }) };
}

/** Such as "pages 1-3, 7". */
function pagesText(numbers: number[]): string {
  const all = new Set(numbers);
  const ends = numbers.filter((number) => !all.has(number + 1));
  const ranges = numbers
    .filter((number) => !all.has(number - 1))
    .map((start, index) => (start === ends[index] ? start : `${start}-${ends[index]}`));
  return `page${numbers.length > 1 ? "s" : ""} ${ranges.slice(0, 50).join(", ")}${ranges.length > 50 ? " and more" : ""}`;
}

function valueOf(pages: Page[], metadata: DocumentMetadata): TextValue {
  const parts = pages.map(({ text, page, plain }) => ({ text, page, ...(plain && { plain }) }));
  joinBrokenWords(parts);
  return { parts, metadata, ...(pages.some(({ needsOcr }) => needsOcr) && { needsOcr: true }) };
}

/** No pages if pdf-inspector cannot open the file. */
async function convert(bytes: Buffer): Promise<Converted[]> {
  const result = await extractPagesMarkdownAsync(bytes).catch(() => undefined);
  const [columns, tables] = [new Set(result?.pagesWithColumns), new Set(result?.pagesWithTables)];
  return (result?.pages ?? []).map((page) => ({
    ...page,
    sawColumns: columns.has(page.page + 1),
    sawTable: tables.has(page.page + 1),
  }));
}

async function readWithBoth(pdfium: Pdfium, bytes: Buffer, reading: Reading): Promise<TextValue> {
  const { pageCount } = pdfium;
  countPages(reading, pageCount);
  const converted = await convert(bytes);
  // If the two disagree on the number of pages, their numbering cannot be mixed.
  const firsts = converted.length === pageCount ? converted : [];
  const checked = new Map<number, Page>();
  async function check(wanted: (index: number) => boolean): Promise<void> {
    for (let index = 0; index < pageCount; index++) {
      reading.signal.throwIfAborted();
      if (!checked.has(index) && wanted(index))
        checked.set(index, await readPage(pdfium, index, firsts[index], reading));
    }
  }
  // Checking a page costs half as much as reading it, and a long document is mostly laid out alike throughout.
  if (pageCount > LONG_PAGES && !reading.params.check_every_page && !pdfium.hasForm)
    await check((index) => index % SAMPLE_EVERY === 0 || isDoubtful(firsts[index]));
  if (checked.size === 0 || [...checked.values()].some(({ isMended }) => isMended)) await check(() => true);
  const pages = Array.from(
    { length: pageCount },
    (_, index) => checked.get(index) ?? asConverted(firsts[index]!),
  );
  // PDFium opens a badly damaged file too, as blank pages.
  if ((converted.length === 0 || pageCount === 0) && pages.every(({ text, needsOcr }) => !text && !needsOcr))
    throw corrupt("a PDF");
  const scans = pages.flatMap(({ needsOcr }, index) => (needsOcr ? index + 1 : []));
  if (scans.length > 0) reading.unread({ part: pagesText(scans), ...NEEDS_OCR });
  if (pdfium.attachmentCount > 0)
    reading.unread({
      part: "its attached files",
      code: "not_read",
      message: "files inside a PDF are not read. Save them as files of their own.",
    });
  return valueOf(pages, metadataOf(pdfium, bytes));
}

export const readPdf: Reader = async (bytes, _type, reading) => {
  let pdfium: Pdfium | undefined;
  try {
    pdfium = await Pdfium.open(bytes);
    return await readWithBoth(pdfium, bytes, reading);
  } catch (error) {
    // Each of the two gets past some damage that stops the other.
    const converted = codeOf(error) === "corrupt" ? await convert(bytes) : [];
    if (converted.length === 0 || !converted.every(wasRead)) throw error;
    countPages(reading, converted.length);
    return valueOf(converted.map(asConverted), { pageCount: converted.length });
  } finally {
    pdfium?.close();
  }
};
