// The direct formatting of a Word 97 file's characters ([MS-DOC] 2.4.6.2).
import type { Look } from "./look.js";
import { symbolOf } from "./symbols.js";

export interface Format extends Look {
  /** The bytes of the WordDocument stream that it covers. */
  from: number;
  to: number;
  /** What "Insert Symbol" put there. The text has only a bracket. */
  symbol?: string;
}

/** Where the FIB (2.5.1) gives the place and size of these, in the table stream. */
const FIB = { formatPages: 0xfa, fonts: 0x112 };
const SPRM = { deleted: 0x0800, hidden: 0x083c, script: 0x2a48, font: 0x4a4f, symbol: 0x6a09 };
/** By the top three bits of a property's code. With 0, the operand begins with its size. */
const OPERAND_BYTES = [1, 1, 2, 4, 2, 2, 0, 3];
const PAGE_BYTES = 512;

function fontsOf(list: Buffer): string[] {
  const fonts = [];
  for (let at = 4; at < list.length; at += 1 + list.readUInt8(at))
    fonts.push(list.toString("utf16le", at + 40, at + 1 + list.readUInt8(at)).split("\0", 1)[0] ?? "");
  return fonts;
}

function apply(format: Format, properties: Buffer, fonts: string[]): void {
  for (let at = 0; at + 2 < properties.length;) {
    const code = properties.readUInt16LE(at);
    const operand = properties.subarray(at + 2);
    const first = operand.readUInt8(0);
    if ((code === SPRM.hidden || code === SPRM.deleted) && first & 1) format.hidden = true;
    if (code === SPRM.script) format.script = ([undefined, "raised", "lowered"] as const)[first];
    if (code === SPRM.font) format.font = fonts[operand.readUInt16LE(0)];
    if (code === SPRM.symbol)
      format.symbol = symbolOf(fonts[operand.readUInt16LE(0)], operand.readUInt16LE(2));
    at += 2 + (OPERAND_BYTES[code >> 13] || 1 + first);
  }
}

/** In the order of the stream. */
export function formatsOf(document: Buffer, table: Buffer): Format[] {
  const structure = (at: number) =>
    table.subarray(document.readUInt32LE(at)).subarray(0, document.readUInt32LE(at + 4));
  const fonts = fontsOf(structure(FIB.fonts));
  const list = structure(FIB.formatPages);
  const formats: Format[] = [];
  for (let at = list.length / 2 + 2; at < list.length; at += 4) {
    const page = document.subarray(PAGE_BYTES * (list.readUInt32LE(at) & 0x3fffff));
    const count = page.readUInt8(PAGE_BYTES - 1);
    for (let run = 0; run < count; run++) {
      const start = 2 * page.readUInt8(4 * (count + 1) + run);
      const format = { from: page.readUInt32LE(4 * run), to: page.readUInt32LE(4 * run + 4) };
      if (start === 0 || format.from < (formats.at(-1)?.to ?? 0) || format.to <= format.from) continue;
      apply(format, page.subarray(start + 1, start + 1 + page.readUInt8(start)), fonts);
      formats.push(format);
    }
  }
  return formats;
}
