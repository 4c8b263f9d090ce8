// Hidden and deleted text, superscripts and inserted symbols in a Word 97 file ([MS-DOC]), which anydoc reads as
// ordinary text. Everything in the file counts characters, so each is replaced by exactly one other.
import CFB from "cfb";
import iconv from "iconv-lite";
import { corrupt } from "../reading.js";
import { marked, type Script } from "../scripts.js";
import { type Format, formatsOf } from "./doc-formats.js";
import { isPlain } from "./look.js";
import { inFont } from "./symbols.js";

/** Where the FIB (2.5.1) gives the place and size of the piece table. */
const CLX = 0x1a2;
const EIGHT_BIT = 0x40000000;

interface Piece {
  /** Its first character's number, and its descriptor (2.9.177). */
  first: number;
  descriptor: Buffer;
}

function piecesOf(document: Buffer, table: Buffer): { head: Buffer; pieces: Piece[]; total: number } {
  const clx = table.subarray(document.readUInt32LE(CLX));
  let at = 0;
  while (clx[at] === 1) at += 3 + clx.readUInt16LE(at + 1);
  const list = clx.subarray(at + 5, at + 5 + clx.readUInt32LE(at + 1));
  const count = Math.floor((list.length - 4) / 12);
  const pieces = Array.from({ length: count }, (_, index) => ({
    first: list.readUInt32LE(4 * index),
    descriptor: list.subarray(4 * (count + 1) + 8 * index).subarray(0, 8),
  }));
  return { head: clx.subarray(0, at), pieces, total: list.readUInt32LE(4 * count) };
}

/** There is no room for marks, so ASCII that is raised or lowered is moved to these places for private use. */
const MOVED = { raised: 0xf700, lowered: 0xf780 };

function standIn(char: string, script: Script): string {
  const code = char.replace(/[−–]/, "-").charCodeAt(0);
  return code > 0x20 && code < 0x7f ? String.fromCharCode(MOVED[script] + code) : char;
}

/** Puts marks in place of the stand-ins, in what anydoc made of `shownDoc`. */
export const markDocScripts = (markdown: string): string =>
  markdown.replace(/[\uf721-\uf7fe]/g, (char) => {
    const code = char.charCodeAt(0);
    return marked(String.fromCharCode(code & 0x7f), code < MOVED.lowered ? "raised" : "lowered");
  });

function seen(char: string, format: Format): string {
  // These end paragraphs and cells, and delimit fields.
  if (char < " " && char !== "\x1e") return char;
  // An optional hyphen shows nothing.
  if (format.hidden) return "\x1f";
  const drawn = format.symbol ?? inFont(char, format.font);
  if (drawn.length > 1) return "\ufffd";
  return format.script ? standIn(char === "\x1e" ? "-" : drawn, format.script) : drawn;
}

function rewritten(bytes: Buffer): Buffer {
  const container = CFB.parse(bytes);
  const main = CFB.find(container, "/WordDocument");
  const document = Buffer.from(main?.content ?? []);
  const flags = document.readUInt16LE(0x0a);
  const tableStream = CFB.find(container, flags & 0x200 ? "/1Table" : "/0Table");
  // Older than Word 97, or encrypted.
  if (!main || !tableStream || document.readUInt16LE(2) < 0xc0 || flags & 0x100) return bytes;
  const table = Buffer.from(tableStream.content);
  const formats = formatsOf(document, table).filter((format) => format.symbol || !isPlain(format));
  if (formats.length === 0) return bytes;

  // A changed stretch becomes a piece of its own, whose text is added at the end of the stream.
  const { head, pieces, total } = piecesOf(document, table);
  const cut: Piece[] = [];
  const added: Buffer[] = [];
  let end = document.length;
  for (const [index, { first, descriptor }] of pieces.entries()) {
    const place = descriptor.readUInt32LE(2);
    const width = place & EIGHT_BIT ? 1 : 2;
    const start = width === 1 ? (place ^ EIGHT_BIT) / 2 : place;
    const length = (pieces[index + 1]?.first ?? total) - first;
    const begin = (offset: number, newPlace = place + 2 * offset) => {
      if (cut.at(-1)?.first === first + offset) cut.pop();
      cut.push({ first: first + offset, descriptor: Buffer.from(descriptor) });
      cut.at(-1)?.descriptor.writeUInt32LE(newPlace, 2);
    };
    begin(0);
    for (const format of formats) {
      const [from, to] = [Math.max(format.from, start), Math.min(format.to, start + width * length)];
      if (from >= to) continue;
      const text = iconv.decode(document.subarray(from, to), width === 1 ? "cp1252" : "utf16le", {
        stripBOM: false,
      });
      // A paragraph's properties are found by the place of its last character, which therefore stays.
      // eslint-disable-next-line no-control-regex
      for (const { 0: words, index: at } of text.matchAll(/[^\0-\x1d]+/g)) {
        const offset = (from - start) / width + at;
        begin(offset, end);
        added.push(
          Buffer.from(
            words.replace(/[^]/g, (char) => seen(char, format)),
            "utf16le",
          ),
        );
        end += 2 * words.length;
        if (offset + words.length < length) begin(offset + words.length);
      }
    }
  }

  const numbers = Buffer.alloc(9 + 4 * cut.length, 2);
  for (const [index, number] of [4 + 12 * cut.length, ...cut.map(({ first }) => first), total].entries())
    numbers.writeUInt32LE(number, 1 + 4 * index);
  const clx = Buffer.concat([head, numbers, ...cut.map(({ descriptor }) => descriptor)]);
  document.writeUInt32LE(table.length, CLX);
  document.writeUInt32LE(clx.length, CLX + 4);
  CFB.utils.cfb_add(container, "/WordDocument", Buffer.concat([document, ...added]));
  CFB.utils.cfb_add(container, `/${tableStream.name}`, Buffer.concat([table, clx]));
  const written = CFB.write(container, { type: "buffer" }) as Buffer;
  // cfb marks the spare entries of its allocation table as used, and anydoc then wants a sector for each.
  return Buffer.concat([written], 512 * (1 + 128 * written.readUInt32LE(44)));
}

export function shownDoc(bytes: Buffer): Buffer {
  try {
    return rewritten(bytes);
  } catch {
    throw corrupt("a Word document");
  }
}
