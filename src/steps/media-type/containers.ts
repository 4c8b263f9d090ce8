// What kind of document a ZIP, TAR or OLE container is, judged from its first and last bytes.
import { OLE, OLE_TYPES, OOXML_TYPES, TYPES, ZIPPED_TYPES } from "./names.js";

const MAIN_PARTS: [RegExp, string][] = [
  [/^word[/\\]document\d*\.xml$/i, TYPES.docx],
  [/^ppt[/\\]presentation\.xml$/i, TYPES.pptx],
  [/^xl[/\\]workbook\.(xml|bin)$/i, TYPES.xlsx],
  [/^META-INF\/container\.xml$/, TYPES.epub],
];

/** The names in the archive's own directory, if all of it lies within `tail` (APPNOTE 4.3.12, 4.3.16). */
function zipDirectory(tail: Buffer): string[] | undefined {
  const end = tail.lastIndexOf("PK\x05\x06", undefined, "latin1");
  if (end < 0 || end + 22 > tail.length) return undefined;
  let at = end - tail.readUInt32LE(end + 12);
  const names = [];
  while (at >= 0 && at + 46 <= end && tail.readUInt32LE(at) === 0x02014b50) {
    const length = tail.readUInt16LE(at + 28);
    names.push(tail.toString("latin1", at + 46, at + 46 + length));
    at += 46 + length + tail.readUInt16LE(at + 30) + tail.readUInt16LE(at + 32);
  }
  return at === end ? names : undefined;
}

export function zipType(head: Buffer, tail: Buffer, named: string | undefined): string {
  // OpenDocument and EPUB begin with an uncompressed entry that states their type.
  const first = head.toString("latin1", 30, 160);
  const stated = first.startsWith("mimetype") && ZIPPED_TYPES.find((type) => first.includes(type));
  if (stated) return stated;

  const byName = named && ZIPPED_TYPES.includes(named) ? named : undefined;
  const names = zipDirectory(tail);
  if (names) {
    const main = MAIN_PARTS.find(([part]) => names.some((name) => part.test(name)));
    return main?.[1] ?? byName ?? TYPES.zip;
  }
  // The directory is long, or the file was cut short.
  if (byName) return byName;
  if (!/^(\[Content_Types\]\.xml|_rels\/|docProps\/)/.test(first)) return TYPES.zip;
  if (head.includes("ppt/presentation.xml")) return TYPES.pptx;
  if (head.includes("xl/workbook.xml")) return TYPES.xlsx;
  return head.includes("word/") ? TYPES.docx : TYPES.zip;
}

export const TAR_BLOCK = 512;

/** By the mark of a POSIX or GNU header. */
export const isTar = (head: Buffer): boolean =>
  ["ustar\x0000", "ustar  \0"].includes(head.toString("latin1", 257, 265));

const STREAMS = (
  [
    ["__properties_version1.0", TYPES.msg],
    ["WordDocument", TYPES.doc],
    ["PowerPoint Document", TYPES.ppt],
    ["Workbook", TYPES.xls],
  ] as const
).map(([name, type]) => [Buffer.from(`${name}\0`, "utf16le"), type as string] as const);

export function oleType(head: Buffer, tail: Buffer, size: number, named: string | undefined): string {
  const found = STREAMS.filter(([name]) => head.includes(name) || tail.includes(name)).map(
    ([, type]) => type,
  );
  // An embedded object brings streams of its own, so the name decides among several.
  if (named && found.includes(named)) return named;
  const sawAll = size <= head.length + tail.length;
  if (named && (OLE_TYPES.includes(named) || named === TYPES.msg) && !sawAll) return named;
  // A DOCX, PPTX or XLSX with a password is an OLE file too.
  return found[0] ?? (named && [...OLE_TYPES, ...OOXML_TYPES].includes(named) ? named : OLE);
}
