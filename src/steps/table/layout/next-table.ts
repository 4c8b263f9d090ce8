// Whether a table ends, and another starts below it. An empty row alone is not enough: tables have those inside them.
import type { Row } from "../sheet.js";
import {
  areNames,
  blockFrom,
  filled,
  hasOnlyFigures,
  isDate,
  isFigure,
  isYear,
  textsOf,
  withoutHoles,
} from "./cells.js";
import { type Header, headerOf, tallHeaderAt } from "./tall-header.js";

const MAX_TITLE_ROWS = 3;
/** Enough for the titles, a header and some rows. */
export const ROWS_AHEAD = 12;

export interface TableSoFar {
  header: Header;
  /** Its first rows. */
  rows: Row[];
  /** A line that is known to start a header. */
  nextHeader?: number;
}

/** As where exports were joined end to end, or a report repeats its header on each page. */
export function repeatsHeader({ cells }: Row, { rows: [top] }: Header): boolean {
  const names = top!.cells;
  return (
    names.every((name, column) => name === (cells[column] ?? "")) &&
    filled(top!) > 1 &&
    cells.length <= names.length
  );
}

const isCapital = (text = "") => /^\p{Lu}/u.test(text);

const isBoldHeader = ({ header, rows }: TableSoFar, row: Row, next: Row) =>
  Boolean(row.bold && header.rows[0]!.bold) && ![...rows, next].some(({ bold }) => bold);

/** A remark in place of a figure, such as "see note", is seldom spelled as the header is, or as the rest of its row. */
function mayBeName({ header, rows }: TableSoFar, names: string[], column: number): boolean {
  if (!/^\p{L}/u.test(names[column] ?? "")) return false;
  if (isCapital(names[column]) || !isCapital(header.columns[column])) return true;
  const words = names.flatMap((name, at) => (name && isCapital(rows[0]!.cells[at]) ? name : []));
  return words.length > 0 && !words.some(isCapital);
}

/** Whether the row has years in order, or dates, in columns that have none in the other rows. */
function hasPeriods(names: string[], others: Row[]): boolean {
  const isPeriod = (cell = "") => isYear(cell) || isDate(cell);
  const [first, second] = names.filter(
    (name, column) => isPeriod(name) && !others.some(({ cells }) => isPeriod(cells[column])),
  );
  return second !== undefined && (isDate(first) || Math.abs(Number(first) - Number(second)) === 1);
}

/** Whether the names are unlike the rows of the table above, or head rows that are. */
function differs(table: TableSoFar, candidate: Header, below: Row[]): boolean {
  const { header, rows } = table;
  if (isBoldHeader(table, candidate.rows[0]!, below[0]!)) return true;
  return candidate.columns.some((name, column) => {
    const title = header.columns[column];
    if (!name) return false;
    if (name === title) return true;
    const above = rows.flatMap(({ cells }) => cells[column] || []);
    if (!title && above.length === 0) return Boolean(below[0]!.cells[column]);
    if (!mayBeName(table, candidate.columns, column)) return false;
    return (
      hasOnlyFigures(rows, column) ||
      (above.length > 0 && !above.some(isFigure) && hasOnlyFigures(below, column))
    );
  });
}

export interface Found {
  header: Header;
  /** Without it, the header could as well be a row of the table above. */
  isSure: boolean;
}

/** Whether or not empty rows are around it: a row with words in every column that has figures above it. */
export function headerAmongRows(table: TableSoFar, row: Row, next: Row | undefined): Found | undefined {
  const { rows } = table;
  if (row.line === table.nextHeader) return { header: headerOf(withoutHoles(row)), isSure: true };
  const column = rows[0]?.cells.findIndex(isFigure) ?? -1;
  if (column < 0 || !next || !mayBeName(table, row.cells, column)) return undefined;
  if (filled(row) < Math.max(2, filled(next)) || !areNames(textsOf(row)) || !hasOnlyFigures(rows, column))
    return undefined;
  if (rows.some(({ cells }) => textsOf(row).some((name) => cells.includes(name)))) return undefined;
  return { header: headerOf(withoutHoles(row)), isSure: isBoldHeader(table, row, next) };
}

/** `ahead` starts after an empty row. */
export function headerAhead(table: TableSoFar, ahead: Row[]): Found | undefined {
  const rows = ahead.filter(({ problem }) => !problem);
  const start = rows.findIndex((row) => filled(row) > 1);
  if (start < 0 || start > MAX_TITLE_ROWS || table.rows.length === 0) return undefined;
  // Most rows after a gap are plainly data.
  const names = [...new Set(textsOf(rows[start]!))].filter((name) => !isDate(name));
  const mayBeHeader = areNames(names) && rows[start + 1]?.afterGap !== true;
  if (!mayBeHeader && rows[start]!.line !== table.nextHeader) return undefined;
  const sample = rows.map(withoutHoles);
  const header = tallHeaderAt(sample, start) ?? headerOf(sample[start]!);
  if (header.rows[0]!.line === table.nextHeader) return { header, isSure: true };
  const below = blockFrom(sample, start).slice(header.rows.length);
  if (below.length === 0) return undefined;
  if (hasPeriods(header.columns, [...table.rows, ...below])) return { header, isSure: true };
  if (!areNames(header.columns)) return undefined;
  if (differs(table, header, below)) return { header, isSure: true };
  const isKnown = header.columns.some(
    (name, column) => name && table.rows.some(({ cells }) => cells[column] === name),
  );
  const figuresGoOn = table.rows.some(({ cells }) =>
    cells.some((cell, column) => isFigure(cell) && below.some((row) => isFigure(row.cells[column]))),
  );
  return isKnown || figuresGoOn ? undefined : { header, isSure: false };
}
