// The cells of a workbook, as text. The document converter gives only Markdown, with numbers rounded for show.
import { posix } from "node:path";
import { limitOf } from "../../structured/limits.js";
import { corrupt, encrypted } from "../../text/reading.js";
import { entriesOf, unpackedSize } from "../../text/zip.js";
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
import { readXml, xmlChunks, type XmlHandlers } from "../xml-events.js";

interface Workbook {
  strings: string[];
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
function boldStyles(part: Uint8Array | undefined): boolean[] {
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
function mergedRanges(part: Uint8Array): Range[] {
  const bytes = Buffer.from(part.buffer, part.byteOffset, part.length);
  const tail = bytes.toString("latin1", Math.max(0, bytes.lastIndexOf("sheetData>")));
  return [...tail.matchAll(/[<:]mergeCell\s+ref=["']([A-Z\d:]+)/g)].flatMap(([, ref]) => rangeOf(ref!) ?? []);
}

/** Whether some formula has a saved result other than 0. */
function hasResults(part: Uint8Array = new Uint8Array()): boolean {
  const bytes = Buffer.from(part.buffer, part.byteOffset, part.length);
  const start = "</f><v>";
  for (let at = bytes.indexOf(start); at >= 0; at = bytes.indexOf(start, at + 1))
    if (bytes.toString("latin1", at + start.length, at + start.length + 2) !== "0<") return true;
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

function sharedStrings(part: Uint8Array | undefined): string[] {
  const [strings, rich] = [[] as string[], richText()];
  readXml(part, {
    open: rich.open,
    close: (name, text) => (name === "si" ? strings.push(rich.take()) : rich.close(name, text)),
  });
  return strings;
}

function* rowsOf(part: Uint8Array, { strings, bold, spell, isUncalculated }: Workbook): Iterable<Row> {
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
    if (type === "s") return strings[Number(value)] ?? "";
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

export function xlsxSheets(bytes: Buffer, params: TableParams): Sheet[] {
  if (bytes.toString("latin1", 0, 2) === "\xd0\xcf") throw encrypted();
  limitOf(params, "max_unpacked_size")(unpackedSize(bytes));
  const entries = entriesOf(bytes, /\.(xml|rels)$/i);
  const parts = new Map(
    Object.entries(entries).map(([path, part]) => [path.replaceAll("\\", "/").toLowerCase(), part]),
  );

  const related = (from: string) => {
    const found: { id?: string; kind?: string; path: string }[] = [];
    readXml(parts.get(posix.join(posix.dirname(from), "_rels", `${posix.basename(from)}.rels`)), {
      open(_, { Id, Type = "", Target = "" }) {
        const path = posix.resolve("/", posix.dirname(from), Target).slice(1).toLowerCase();
        found.push({ id: Id, kind: Type.split("/").at(-1), path });
      },
    });
    return found;
  };
  const main = related("").find(({ kind }) => kind === "officeDocument")?.path ?? "";
  if (!parts.has(main)) throw corrupt("a workbook");
  const relations = related(main);
  const partOf = (wanted: string) => parts.get(relations.find(({ kind }) => kind === wanted)?.path ?? "");

  const sheets: { name: string; hidden: boolean; part?: Uint8Array }[] = [];
  let [date1904, asksToCalculate] = [false, false];
  readXml(parts.get(main), {
    open(tag, attributes) {
      const { name = "", state = "visible" } = attributes;
      if (tag === "workbookPr") date1904 ||= /^(1|true)$/.test(attributes.date1904 ?? "");
      if (tag === "calcPr") asksToCalculate = /^(1|true)$/.test(attributes.fullCalcOnLoad ?? "");
      if (tag !== "sheet") return;
      const id = Object.entries(attributes).find(([key]) => key.endsWith(":id"))?.[1];
      const relation = relations.find((relation) => relation.id === id);
      if (relation?.kind !== "worksheet") return;
      sheets.push({ name, hidden: state !== "visible", part: parts.get(relation.path) });
    },
  });
  const workbook = {
    strings: sharedStrings(partOf("sharedStrings")),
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
