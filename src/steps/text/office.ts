// Word-processor files, decks, workbooks and e-books, through anydoc.
import { type Format, formatFromBytes, formatFromExtension, toMarkdownBytes } from "@firecrawl/anydoc";
import { codeOf, PermanentError } from "../../errors.js";
import { OLE, TYPES } from "../media-type/names.js";
import { tidyConverted } from "./converted.js";
import { corrupt, encrypted, type Reader } from "./reading.js";
import type { DocumentMetadata, TextPart } from "./value.js";
import { checkUnpackedSize, entriesOf, entryText, unpackedSize } from "./zip.js";

/** Unpacked. */
const LARGE_WORKBOOK_BYTES = 4_000_000;

const ENCRYPTED_PACKAGE = Buffer.from("EncryptedPackage", "utf16le");

/** anydoc reports an encrypted book's chapters as damage. A book that is not encrypted lists only its fonts here. */
function hasLockedChapters(book: Buffer): boolean {
  const [list] = Object.values(entriesOf(book, /^META-INF\/encryption\.xml$/));
  return /CipherReference\s+URI=["'][^"']*\.(x?html?|xml)["']/i.test(entryText(list));
}

async function convert(bytes: Uint8Array, format: Format): Promise<string> {
  try {
    return await toMarkdownBytes(bytes, format);
  } catch (error) {
    if (codeOf(error) === "encrypted") throw encrypted();
    if (codeOf(error) !== "resourceLimit") throw corrupt("a document that can be read");
    throw new PermanentError(
      "over_limit",
      "the file is beyond the converter's fixed limits on size and nesting. Split it into smaller files.",
    );
  }
}

/** A workbook without the empty stretches that would cost the converter gigabytes. Other files pass unchanged. */
async function closedUp(bytes: Buffer, format: string, magic: string): Promise<Uint8Array> {
  if (format === "ods") return (await import("./sparse/ods.js")).closeUpOds(bytes);
  if (format !== "xlsx") return bytes;
  if (magic === "PK") return (await import("./sparse/xlsx.js")).closeUpXlsx(bytes);
  return (await import("./sparse/xls.js")).closeUpXls(bytes);
}

/** A copy in which anydoc finds the characters that the document's own program shows. Other files pass unchanged. */
async function asShown(bytes: Buffer, format: string): Promise<Buffer> {
  if (format === "docx") return (await import("./shown/docx.js")).shownDocx(bytes);
  if (format === "doc") return (await import("./shown/doc.js")).shownDoc(bytes);
  if (format === "rtf") return (await import("./shown/rtf.js")).shownRtf(bytes);
  if (format === "odt" || format === "odp") return (await import("./shown/packages.js")).shownOdf(bytes);
  if (format === "pptx") return (await import("./shown/packages.js")).shownPptx(bytes);
  if (format === "epub") return (await import("./shown/packages.js")).shownEpub(bytes);
  return bytes;
}

async function metadataOf(bytes: Buffer, magic: string): Promise<DocumentMetadata> {
  try {
    if (magic === "PK") return (await import("./package-metadata.js")).packageMetadata(bytes);
    if (magic === "\xd0\xcf") return (await import("./ole-metadata.js")).oleMetadata(bytes);
    return (await import("./rtf-metadata.js")).rtfMetadata(bytes);
  } catch (error) {
    if (codeOf(error)?.includes("MODULE")) throw error;
    // Damaged properties should not cost a document its text.
    return {};
  }
}

export const readOffice: Reader = async (bytes, mediaType, reading) => {
  const magic = bytes.toString("latin1", 0, 2);
  if (magic === "PK") checkUnpackedSize(bytes, reading);
  let format = formatFromBytes(bytes);
  if (format === null && magic === "\xd0\xcf") {
    // anydoc does not recognise an Office file with a password, and calls it malformed if told its format.
    if (bytes.includes(ENCRYPTED_PACKAGE)) throw encrypted();
    // anydoc does not recognise a workbook that SheetJS wrote either, but can read it if told its format.
    if (mediaType === TYPES.xls) format = formatFromExtension("xls");
  }
  if (format === null) {
    // Installers and thumbnail caches are OLE files too.
    if (mediaType !== OLE) throw corrupt("a document of the kind that its name says");
    reading.unread({
      code: "not_a_document",
      message: "it is an OLE file, but no document, workbook or deck.",
    });
    return { parts: [], metadata: {} };
  }
  if ((format as string) === "epub" && hasLockedChapters(bytes)) throw encrypted();

  if ((format as string) === "xlsx" && magic === "PK" && unpackedSize(bytes) > LARGE_WORKBOOK_BYTES) {
    const { textInBatches } = await import("./large-workbook.js");
    const text = await textInBatches(bytes, reading, (batch) => convert(batch, format));
    if (text !== undefined) return { parts: [{ text }], metadata: await metadataOf(bytes, magic) };
  }

  // anydoc may still read a package of which one entry is damaged.
  const shown = await asShown(bytes, format).catch((error: unknown) => {
    if (codeOf(error) !== "corrupt") throw error;
    return bytes;
  });
  const slides =
    (format as string) === "pptx"
      ? await (await import("./slides.js")).slidesOf(shown, reading, (deck) => convert(deck, format))
      : undefined;
  const parts: TextPart[] = slides?.map((text, index) => ({ text, page: index + 1, slide: true })) ?? [
    { text: await convert(await closedUp(shown, format, magic), format) },
  ];
  if ((format as string) === "doc" && parts[0])
    parts[0].text = (await import("./shown/doc.js")).markDocScripts(parts[0].text);
  // anydoc reads as much of a cut-off RTF file as there is, which may be only its font table.
  if (
    magic === "{\\" &&
    !parts[0]?.text.trim() &&
    !/\}[\s\0]*$/.test(bytes.subarray(-64).toString("latin1"))
  ) {
    throw corrupt("a complete document");
  }
  const metadata = await metadataOf(bytes, magic);
  return {
    parts: parts.map((part) => ({ ...part, text: tidyConverted(part.text) })),
    metadata: { ...metadata, pageCount: slides?.length ?? metadata.pageCount },
  };
};
