// What the readers give, and what the mappings take.
import { PermanentError } from "../../errors.js";
import type { Problem } from "../structured/omissions.js";

/** Its rows are lines, from 1, and its columns are indexes, from 0. All four edges are in it. */
export interface Range {
  top: number;
  bottom: number;
  left: number;
  right: number;
}

export interface Merge extends Range {
  value: string;
}

export interface Row {
  /** Trimmed. An empty cell is "", or in a workbook a hole, so that a far cell costs no more than a near one. */
  cells: string[];
  /** Where it starts, from 1: a line of a CSV file, a row of a worksheet. */
  line: number;
  /** Whether an empty row comes before it. */
  afterGap?: boolean;
  /** The merged cells that it crosses. In `cells`, only the first cell of each has its value. */
  merges?: Merge[];
  /** Whether all of its text is bold, where the reader knows. */
  bold?: boolean;
  /** Why it can't be read. It then has no cells. */
  problem?: Problem;
}

export interface Sheet {
  /** Only in a workbook. */
  name?: string;
  hidden?: boolean;
  /** Each call starts again. Empty rows are left out. */
  rows(): Iterable<Row>;
  /** Only for text whose delimiter was a guess: the same text, with each line as one cell. */
  unsplit?(): Sheet;
  /** Whether that guess is neither a comma nor a tab, so that a writer of one column had no cause to quote it. */
  hasOddDelimiter?: boolean;
}

export interface Table {
  sheet: Pick<Sheet, "name">;
  /** "" for a column with no name. With no header there are none. */
  columns: string[];
  /** The line of its header, or of its first row. */
  line: number;
  /** Those below the header. Read them all before the next table. */
  rows: Iterable<Row>;
  /** Whether these are more rows of the table before. */
  continued?: boolean;
}

export function placeOf({ name }: Pick<Sheet, "name">, line: number, lastLine = line): string {
  const lines = line === lastLine ? ` ${line}` : `s ${line} to ${lastLine}`;
  return name === undefined ? `line${lines}` : `sheet ${JSON.stringify(name)}, row${lines}`;
}

/** Stands in a cell for a formula that was never worked out, in a file that does not fail for it. */
export const UNCALCULATED = "#UNCALCULATED!";

export const tableError = (code: string, sheet: Pick<Sheet, "name">, line: number, message: string) =>
  new PermanentError(code, `${placeOf(sheet, line)}: ${message}`);

/** From "B2:D9". */
export function rangeOf(text: string): Range | undefined {
  const [, left, top, right, bottom] = /^([A-Z]{1,3})(\d+):([A-Z]{1,3})(\d*)$/.exec(text.toUpperCase()) ?? [];
  if (!left || !right) return undefined;
  return {
    top: Number(top),
    bottom: Number(bottom || Infinity),
    left: columnIndex(left),
    right: columnIndex(right),
  };
}

/** "a" to "z", then "aa", as spreadsheets and Tarql name columns. */
export const columnLetters = (index: number): string =>
  (index < 26 ? "" : columnLetters(Math.floor(index / 26) - 1)) + String.fromCharCode(97 + (index % 26));

/** From 0, for a column's name in capitals. */
export const columnIndex = (letters: string): number =>
  [...letters].reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1;

/** Up to this width, it is quicker to look at each column than to ask which are there. */
const NARROW_COLUMNS = 1024;

/** In order, the indexes of a row's cells, or at least of those that are no holes. */
export const indexesIn = (cells: string[]): Iterable<number> =>
  cells.length <= NARROW_COLUMNS ? cells.keys() : Object.keys(cells).map(Number);
