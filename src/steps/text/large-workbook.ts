// The converter takes some 400 bytes for each cell of a workbook. So it gets a large one as many small workbooks, each
// with a batch of one sheet's rows and the strings that those use.
import { zipSync } from "fflate";
import { PermanentError } from "../../errors.js";
import { type Bytes, lastIndexIn, OpenFiles, wholeOf } from "../structured/bytes.js";
import { partsOf } from "../table/readers/xlsx-parts.js";
import { structureOf } from "../table/readers/xlsx-structure.js";
import { mergedRanges } from "../table/readers/xlsx.js";
import type { Range } from "../table/sheet.js";
import { blocksOf, rowsOfTable } from "./converted.js";
import { MarkdownTable } from "./markdown-table.js";
import type { Reading } from "./reading.js";
import { Cursor, DIMENSION, POSITION, reference, ROW_OR_CELL } from "./sparse/xlsx.js";

const BATCH_BYTES = 1 << 19;
/** A wider sheet may be sparse, and is closed up as a whole. */
const MAX_COLUMNS = 256;

const SHARED_STRING =
  /(<(?:\w+:)?c\s[^<>]*\bt\s*=\s*["']s["'][^<>]*(?<!\/)>(?:(?!<\/?(?:\w+:)?c[\s/>])[^])*?<(?:\w+:)?v>)([^<]*)/g;

type Convert = (workbook: Uint8Array) => Promise<string>;

const unusual = () => new PermanentError("unusual", "the workbook can't be read in batches.");

/** One character for each byte, which keeps any text as it was. */
function xmlOf(part: Bytes, start: number, end: number): string {
  const xml = part.subarray(start, end).toString("latin1");
  // A comment or CDATA may hold what looks like a tag.
  if (xml.includes("<!")) throw unusual();
  return xml;
}

/** Gives the part with just some of its strings. */
function stringPicker(part: Bytes): (indexes: number[]) => string {
  const starts: number[] = [];
  for (let start = 0; start < part.length; start += BATCH_BYTES) {
    for (const { index } of xmlOf(part, start, start + BATCH_BYTES + 100).matchAll(/<(?:\w+:)?si[\s/>]/g))
      if (index < BATCH_BYTES) starts.push(start + index);
  }
  const end = Math.max(0, lastIndexIn(part, "</"));
  starts.push(end);
  const head = xmlOf(part, 0, starts[0]!).replace(/\s(?:uniqueC|c)ount=["']\d+["']/g, "");
  return (indexes) => {
    if (!indexes.every((index) => index in starts && index + 1 in starts)) throw unusual();
    const strings = indexes.map((index) => xmlOf(part, starts[index]!, starts[index + 1]!));
    return head + strings.join("") + xmlOf(part, end, part.length);
  };
}

/** Each is a worksheet with its rows numbered from 2. `lines` has the places that they had, from 0. */
function* batchesOf(part: Bytes): Iterable<{ xml: string; lines: number[] }> {
  const [head, prefix = "", isEmpty] =
    /^[^]*?<(\w+:)?sheetData\s*(\/?)>/.exec(xmlOf(part, 0, BATCH_BYTES)) ?? [];
  if (!head) throw unusual();
  if (isEmpty) return;
  const [cursor, rowEnd, end] = [new Cursor(), `</${prefix}row>`, lastIndexIn(part, `</${prefix}sheetData>`)];
  if (end < 0) throw unusual();
  // The converter starts a table at the first column that has a value.
  const corner = `<${prefix}row r="1"><${prefix}c r="A1"><${prefix}v>0</${prefix}v></${prefix}c>${rowEnd}`;
  for (let start = head.length; start < end;) {
    let rows = xmlOf(part, start, Math.min(end, start + BATCH_BYTES));
    if (start + rows.length < end) {
      if (!rows.includes(rowEnd)) throw unusual();
      rows = rows.slice(0, rows.lastIndexOf(rowEnd) + rowEnd.length);
    }
    start += rows.length;
    const lines: number[] = [];
    const moved = rows.replace(ROW_OR_CELL, (tag, name: string) => {
      const above = cursor.row;
      cursor.moveTo(tag, name);
      if (tag.endsWith("/>")) return "";
      if (cursor.column >= MAX_COLUMNS || (name === "row" ? cursor.row <= above : cursor.row !== above))
        throw unusual();
      const position = name === "row" ? lines.push(cursor.row) + 1 : reference(lines.length, cursor.column);
      return `${tag.replace(POSITION, "").slice(0, -1)} r="${position}">`;
    });
    yield {
      xml: `${head.replace(DIMENSION, "")}${corner}${moved}</${prefix}sheetData></${prefix}worksheet>`,
      lines,
    };
  }
}

/** A merged cell shows only its first value. Call the function with each row, in order. */
function coverer(merges: Range[]): (cells: string[], line: number) => string[] {
  const waiting = merges.toSorted((a, b) => b.top - a.top);
  let open: Range[] = [];
  return (cells, line) => {
    while ((waiting.at(-1)?.top ?? Infinity) <= line) open.push(waiting.pop()!);
    open = open.filter(({ bottom }) => bottom >= line);
    for (const { top, left, right } of open) cells.fill("", top === line ? left + 1 : left, right + 1);
    return cells;
  };
}

async function textOf(parts: Map<string, Bytes>, convert: Convert): Promise<string> {
  const { sheets, pathOf } = structureOf(parts);
  const stringsPath = pathOf("sharedStrings");
  const pick = stringPicker(parts.get(stringsPath) ?? Buffer.alloc(0));
  const others: Record<string, Uint8Array> = {};
  for (const [path, part] of parts)
    if (/\.rels$|^\[content_types\]|\/workbook[^/]*$/.test(path) || path === pathOf("styles"))
      others[path] = wholeOf(part);
  for (const { path } of sheets) others[path] = Buffer.from("<worksheet><sheetData/></worksheet>");

  const blocks = [];
  for (const { path, part } of sheets) {
    if (!part) throw unusual();
    const [table, covered] = [new MarkdownTable(), coverer(mergedRanges(part))];
    let heading;
    for (const { xml, lines } of batchesOf(part)) {
      const used: number[] = [];
      const sheet = xml.replace(
        SHARED_STRING,
        (_, start: string, index: string) => `${start}${used.push(Number(index || NaN)) - 1}`,
      );
      const entries = { ...others, [path]: Buffer.from(sheet, "latin1") };
      if (used.length > 0) entries[stringsPath] = Buffer.from(pick(used), "latin1");
      const converted = blocksOf(await convert(zipSync(entries, { level: 0, mtime: "2000-01-02" })));
      const rows = rowsOfTable(converted.pop() ?? "");
      if (!rows || converted.length > 1) throw unusual();
      heading = converted[0];
      const below = rows.slice(rows.findIndex(([first]) => first?.trim()) + 1);
      below.forEach((cells, index) => table.add(covered(cells, lines[index]! + 1)));
    }
    const text = table.finish();
    if (text) blocks.push(...(heading ? [heading] : []), text);
  }
  return blocks.join("\n\n");
}

/** The text that the whole workbook would give. Undefined if it is unusual or damaged, and must be converted whole. */
export async function textInBatches(
  bytes: Buffer,
  { tempPath }: Reading,
  convert: Convert,
): Promise<string | undefined> {
  const open = new OpenFiles(tempPath);
  try {
    // The text step has checked its size.
    return await textOf(
      await partsOf({ bytes, keep: (chunks) => open.keep(chunks) }, () => undefined),
      convert,
    );
  } catch (error) {
    if (error instanceof PermanentError) return undefined;
    throw error;
  } finally {
    open.close();
  }
}
