// The cells of a workbook, as text. The document converter gives only Markdown, with numbers rounded for show.
import { type Bytes, chunksOf, lastIndexIn } from "../../structured/bytes.js";
import type { Content } from "../../structured/content.js";
import { limitOf } from "../../structured/limits.js";
import { corrupt, encrypted } from "../../text/reading.js";
import type { TableParams } from "../params.js";
import {
  columnIndex,
  columnLetters,
  type Range,
  rangeOf,
  type Row,
  type Sheet,
  UNCALCULATED,
} from "../sheet.js";
import { withMerges } from "./merges.js";
import { numberSpeller } from "./xlsx-numbers.js";
import { partsOf } from "./xlsx-parts.js";
import { structureOf } from "./xlsx-structure.js";
import { readXml, xmlChunks, type XmlHandlers } from "../xml-events.js";

interface Workbook {
  stringAt: (index: number) => string;
  bold: boolean[];
  spell: ReturnType<typeof numberSpeller>;
  /** Whether the saved results of its formulas are only stand-ins. */
  isUncalculated: boolean;
}

const unescaped = (text: string) =>
  text
    .replace(/_x([\dA-Fa-f]{4})_/g, (_, hex: string) => String.fromCharCode(parseInt(hex, 16)))
    .replace(/\r\n?/g, "\n");

/** For each style of cell, whether its font is bold. */
function boldStyles(part: Bytes | undefined): boolean[] {
  const [fonts, styles] = [[] as boolean[], [] as boolean[]];
  let section = "";
  readXml(part, {
    open(tag, { val = "1", fontId }) {
      if (tag === "fonts" || tag === "cellXfs") section = tag;
      else if (section === "cellXfs" && tag === "xf") styles.push(fonts[Number(fontId)] ?? false);
      else if (section === "fonts" && tag === "font") fonts.push(false);
      else if (section === "fonts" && tag === "b") fonts[fonts.length - 1] = /^(1|true)$/.test(val);
    },
    close: (tag) => void (tag === section && (section = "")),
  });
  return styles;
}

/** They are listed after the rows, which are too many to parse twice. */
export function mergedRanges(part: Bytes): Range[] {
  const tail = part.subarray(Math.max(0, lastIndexIn(part, "sheetData>")), part.length).toString("latin1");
  return [...tail.matchAll(/[<:]mergeCell\s+ref=["']([A-Z\d:]+)/g)].flatMap(([, ref]) => rangeOf(ref!) ?? []);
}

/** Whether some formula has a saved result other than 0. */
function hasResults(part: Bytes = Buffer.alloc(0)): boolean {
  for (const chunk of chunksOf(part, "</f><v>0<".length))
    if (/<\/f><v>(?!0<)[^]{2}/.test(chunk.toString("latin1"))) return true;
  return false;
}

/** Gathers the runs of a rich text, without its phonetic guides. */
function richText() {
  let [runs, phonetic] = ["", false];
  return {
    open: (name: string) => void (phonetic ||= name === "rPh"),
    close(name: string, text: string) {
      if (name === "rPh") phonetic = false;
      else if (name === "t" && !phonetic) runs += text;
    },
    take() {
      const text = unescaped(runs);
      runs = "";
      return text;
    },
  };
}

/** A workbook may have one for each cell, so they are kept end to end, as its parts are. */
async function sharedStrings(part: Bytes | undefined, keep: Content["keep"]): Promise<Workbook["stringAt"]> {
  const [starts, waiting, rich] = [[0], [] as string[], richText()];
  function close(name: string, text: string) {
    if (name !== "si") return rich.close(name, text);
    waiting.push(rich.take().toWellFormed());
    starts.push(starts.at(-1)! + Buffer.byteLength(waiting.at(-1)!));
  }
  function* texts() {
    const chunks = part && xmlChunks(part, { open: rich.open, close })[Symbol.iterator]();
    while (chunks && !chunks.next().done) yield Buffer.from(waiting.splice(0).join(""));
  }
  const bytes = await keep(texts());
  return (index) =>
    index >= 0 && index + 1 in starts ? bytes.subarray(starts[index]!, starts[index + 1]!).toString() : "";
}

function* rowsOf(part: Bytes, { stringAt, bold, spell, isUncalculated }: Workbook): Iterable<Row> {
  const [done, rich] = [[] as Row[], richText()];
  let [lastFilled, column] = [0, -1];
  let row: Row = { cells: [], line: 0 };
  let cell: { type?: string; style?: string; value?: string; formula?: true } = {};

  function textOfCell(): string {
    const { type = "n", style = "0", value, formula } = cell;
    if (type === "inlineStr") return rich.take();
    if (!value && formula && type !== "str") {
      const message = `the formula in column ${columnLetters(column).toUpperCase()} has no saved result. Open the workbook in a spreadsheet program, and save it.`;
      row.problem ??= { code: "uncalculated", message };
    }
    if (!value) return "";
    if (formula && isUncalculated && value === "0") return UNCALCULATED;
    if (type === "s") return stringAt(Number(value));
    if (type === "b") return String(value === "1" || value === "true");
    return type === "n" ? spell(value, Number(style)) : unescaped(value);
  }

  const handlers: XmlHandlers = {
    open(tag, { r, t, s }) {
      if (tag === "row") [row, column] = [{ cells: [], line: Number(r ?? row.line + 1), bold: true }, -1];
      else if (tag === "c") {
        const letters = /^[A-Z]{1,3}/.exec(r ?? "")?.[0];
        [column, cell] = [letters ? columnIndex(letters) : column + 1, { type: t, style: s }];
      } else if (tag === "f") cell.formula = true;
      else rich.open(tag);
    },
    close(tag, text) {
      if (tag === "v") cell.value = text;
      else if (tag === "c") {
        const value = textOfCell().trim();
        if (!value) return;
        row.cells[column] = value;
        row.bold &&= bold[Number(cell.style ?? 0)] ?? false;
      } else if (tag === "row" && (row.cells.length > 0 || row.problem)) {
        row.afterGap = row.line > lastFilled + 1;
        done.push(row.problem ? { ...row, cells: [] } : row);
        lastFilled = row.line;
      } else rich.close(tag, text);
    },
  };
  const chunks = xmlChunks(part, handlers)[Symbol.iterator]();
  while (!chunks.next().done) yield* done.splice(0);
}

export async function xlsxSheets(content: Content, params: TableParams): Promise<Sheet[]> {
  if (content.bytes.subarray(0, 2).toString("latin1") === "\xd0\xcf") throw encrypted();
  const parts = await partsOf(content, limitOf(params, "max_unpacked_size"));

  const { sheets, pathOf, date1904, asksToCalculate } = structureOf(parts);
  const partOf = (kind: string) => parts.get(pathOf(kind));
  const workbook = {
    stringAt: await sharedStrings(partOf("sharedStrings"), content.keep),
    bold: boldStyles(partOf("styles")),
    spell: numberSpeller(partOf("styles"), date1904),
    // XlsxWriter, and so pandas, saves 0 for every formula, and leaves the work to the program that opens the file.
    isUncalculated: asksToCalculate && !sheets.some(({ part }) => hasResults(part)),
  };
  return sheets.map(({ name, hidden, part }) => ({
    name,
    hidden,
    rows() {
      if (!part) throw corrupt("a complete workbook");
      return withMerges(rowsOf(part, workbook), mergedRanges(part));
    },
  }));
}
