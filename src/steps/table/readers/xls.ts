// XLS workbooks, through SheetJS.
import { createRequire } from "node:module";
import type * as SheetJS from "@e965/xlsx";
import { messageOf } from "../../../errors.js";
import { corrupt, encrypted } from "../../text/reading.js";
import { type Row, type Sheet, UNCALCULATED } from "../sheet.js";
import { withMerges } from "./merges.js";
import { type Speller, spellerOf } from "./xlsx-numbers.js";

// Only the CommonJS build loads the code pages that older workbooks need.
const XLSX = createRequire(import.meta.url)("@e965/xlsx") as typeof SheetJS;

/** SheetJS names no format for the built-in dates and times of East Asian locales, but does apply them. */
const formatOf = ({ z, w = "" }: SheetJS.CellObject) =>
  String(z ?? (/^\d+:\d\d/.test(w) ? "hh" : /^\d+\/\d+\/\d+$/.test(w) ? "yyyy" : ""));

function* rowsOf(sheet: SheetJS.WorkSheet, textOf: (cell: SheetJS.CellObject) => string): Iterable<Row> {
  let lastFilled = 0;
  // Its arrays have holes, which Object.entries passes over.
  for (const [index, row] of Object.entries(sheet["!data"] ?? [])) {
    const [cells, line] = [[] as string[], Number(index) + 1];
    row.forEach((cell, column) => {
      const text = textOf(cell).replace(/\r\n?/g, "\n").trim();
      if (text) cells[column] = text;
    });
    if (cells.length === 0) continue;
    yield { cells, line, afterGap: line > lastFilled + 1 };
    lastFilled = line;
  }
}

export function xlsSheets(bytes: Buffer): Sheet[] {
  // SheetJS would take anything else for text, and read that.
  if (!/^(\xd0\xcf|\t)/.test(bytes.toString("latin1", 0, 2))) throw corrupt("a workbook");
  let workbook;
  try {
    workbook = XLSX.read(bytes, { dense: true, cellNF: true });
  } catch (error) {
    throw /password|encrypt/i.test(messageOf(error)) ? encrypted() : corrupt("a workbook");
  }
  const { SheetNames, Sheets, Workbook } = workbook;
  const spellers = new Map<string, Speller>();

  // A library that can't calculate saves empty text for every formula, as Excel does for one that gives "".
  const isCalculated = Object.values(Sheets).some((sheet) =>
    sheet["!data"]?.some((row) => row.some(({ f, v }) => f !== undefined && v !== "")),
  );

  function textOf(cell: SheetJS.CellObject): string {
    if (cell.f !== undefined && !isCalculated) return UNCALCULATED;
    const { t: type, v: value, w: shown } = cell;
    if (type === "e") return shown ?? "#N/A";
    if (typeof value !== "number") return String(value ?? "");
    const format = formatOf(cell);
    if (!spellers.has(format)) spellers.set(format, spellerOf(format, Workbook?.WBProps?.date1904 ?? false));
    return spellers.get(format)!(value);
  }

  return SheetNames.map((name, index) => {
    const sheet = Sheets[name];
    if (!sheet) throw corrupt("a complete workbook");
    const ranges = (sheet["!merges"] ?? []).map(({ s, e }) => ({
      top: s.r + 1,
      bottom: e.r + 1,
      left: s.c,
      right: e.c,
    }));
    const hidden = Boolean(Workbook?.Sheets?.[index]?.Hidden);
    return { name, hidden, rows: () => withMerges(rowsOf(sheet, textOf), ranges) };
  });
}
