// The second PDF reader: plain text and pictures of the pages that the first cannot read.
import { PDFiumLibrary, type PDFiumDocument, type PDFiumPage } from "@hyzyla/pdfium";
import { corrupt, encrypted } from "./reading.js";

const DPI = 300;
const MAX_PIXELS = 36e6;

/** Text drawn as outlines takes at least this many paths; rules and boxes on an empty page take fewer. */
const MIN_OUTLINES = 50;

/** The wrapper closes a page only in `render`, and has no method for it: any other use would leak the page. */
interface PageInternals {
  module: { _FPDF_ClosePage(page: number): void };
  pageIdx: number;
}

let library: Promise<PDFiumLibrary> | undefined;

export class Pdfium {
  private constructor(private readonly document: PDFiumDocument) {}

  static async open(bytes: Buffer): Promise<Pdfium> {
    const pdfium = await (library ??= PDFiumLibrary.init());
    try {
      return new Pdfium(await pdfium.loadDocument(bytes));
    } catch (error) {
      throw /password|security/i.test(String(error)) ? encrypted() : damaged(error);
    }
  }

  get pageCount(): number {
    return this.document.getPageCount();
  }

  text(index: number): string {
    // PDFium puts U+0002 or U+FFFE in place of a hyphen that ends a line.
    // eslint-disable-next-line no-control-regex
    return this.#withPage(index, (page) => page.getText().replace(/[\x02\ufffe]/g, ""));
  }

  hasPicture(index: number): boolean {
    return this.#withPage(index, (page) => {
      const types = [...page.objects()].map(({ type }) => type);
      return (
        types.includes("image") ||
        types.includes("form") ||
        types.filter((type) => type === "path").length >= MIN_OUTLINES
      );
    });
  }

  /** The page as a PGM image. A poster gets fewer dots to the inch, so that memory has a bound. */
  async render(index: number): Promise<{ image: Buffer; dpi: number }> {
    const { originalWidth, originalHeight } = this.#withPage(index, (page) => page.getOriginalSize());
    const scale = Math.min(DPI / 72, Math.sqrt(MAX_PIXELS / (originalWidth * originalHeight)));
    const { width, height, data } = await this.document
      .getPage(index)
      .render({ scale, colorSpace: "Gray", render: "bitmap" });
    return {
      image: Buffer.concat([Buffer.from(`P5\n${width} ${height}\n255\n`), data]),
      dpi: Math.round(scale * 72),
    };
  }

  close(): void {
    this.document.destroy();
  }

  #withPage<T>(index: number, use: (page: PDFiumPage) => T): T {
    try {
      const page = this.document.getPage(index);
      const { module, pageIdx } = page as unknown as PageInternals;
      try {
        return use(page);
      } finally {
        module._FPDF_ClosePage(pageIdx);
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
