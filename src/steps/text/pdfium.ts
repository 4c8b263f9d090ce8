// The second PDF reader: where things are on a page, its form fields, its plain text and its picture.
import { PDFiumLibrary, type PDFiumDocument, type PDFiumPage } from "@hyzyla/pdfium";
import { type Answer, answersOf } from "./pdf/answers.js";
import type { Run } from "./pdf/box.js";
import { Native } from "./pdf/native.js";
import { runsOf } from "./pdf/runs.js";
import type { Bitmap } from "./pdf/scan.js";
import { type Survey, surveyOf } from "./pdf/survey.js";
import { corrupt, encrypted } from "./reading.js";

const MAX_PIXELS = 36e6;

/** The wrapper keeps these to itself. It closes a page only in `render`: any other use would leak the page. */
interface Internals {
  module: unknown;
  documentIdx: number;
  pageIdx: number;
}

const internals = (wrapper: object) => wrapper as Internals;

let library: Promise<[PDFiumLibrary, Native]> | undefined;

export class Pdfium {
  private constructor(
    private readonly document: PDFiumDocument,
    private readonly native: Native,
  ) {}

  static async open(bytes: Buffer): Promise<Pdfium> {
    library ??= PDFiumLibrary.init().then((loaded) => [loaded, new Native(internals(loaded).module)]);
    const [pdfium, native] = await library;
    try {
      return new Pdfium(await pdfium.loadDocument(bytes), native);
    } catch (error) {
      throw /password|security/i.test(String(error)) ? encrypted() : damaged(error);
    }
  }

  get pageCount(): number {
    return this.document.getPageCount();
  }

  get hasForm(): boolean {
    return this.native.call("_FPDF_GetFormType", internals(this.document).documentIdx) !== 0;
  }

  get attachmentCount(): number {
    return this.native.call("_FPDFDoc_GetAttachmentCount", internals(this.document).documentIdx);
  }

  /** An entry of the document's information dictionary. */
  property(key: string): string {
    return this.native.text("_FPDF_GetMetaText", [internals(this.document).documentIdx], key);
  }

  text(index: number): string {
    const text = this.#withPage(index, (page) => page.getText()).replaceAll("\r\n", "\n");
    // PDFium puts U+0002 or U+FFFE in place of a hyphen that ends a line.
    // eslint-disable-next-line no-control-regex
    return text.replace(/[\x02\ufffe]\n?/g, "-\n");
  }

  survey(index: number): Survey & { answers: Answer[] } {
    return this.#withPage(index, (_, page) => ({
      ...surveyOf(this.native, page),
      answers: answersOf(this.native, page, () => this.document.initializeFormFields()),
    }));
  }

  runs(index: number): Run[] {
    return this.#withPage(index, (_, page) => runsOf(this.native, page));
  }

  /** A poster gets fewer dots to the inch than were asked for, so that memory has a bound. */
  async render(index: number, dpi: number): Promise<Bitmap & { dpi: number }> {
    const { originalWidth, originalHeight } = this.#withPage(index, (page) => page.getOriginalSize());
    const scale = Math.min(dpi / 72, Math.sqrt(MAX_PIXELS / (originalWidth * originalHeight)));
    const { width, height, data } = await this.document
      .getPage(index)
      .render({ scale, colorSpace: "Gray", render: "bitmap" });
    return { width, height, data, dpi: Math.round(scale * 72) };
  }

  close(): void {
    this.document.destroy();
  }

  #withPage<T>(index: number, use: (page: PDFiumPage, handle: number) => T): T {
    try {
      const page = this.document.getPage(index);
      const { pageIdx } = internals(page);
      try {
        return use(page, pageIdx);
      } finally {
        this.native.call("_FPDF_ClosePage", pageIdx);
      }
    } catch (error) {
      throw damaged(error);
    }
  }
}

function damaged(error: unknown): Error {
  // A trap leaves WebAssembly's heap in an unknown state, so the next file gets a new instance.
  if (error instanceof Error && error.name === "RuntimeError") library = undefined;
  return corrupt("a PDF");
}
