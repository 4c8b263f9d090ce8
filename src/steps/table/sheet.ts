// What the readers of CSV and XLSX give, and what the mappings take.
import { PermanentError } from "../../errors.js";

export interface Row {
  /** Trimmed. An empty cell is "", or in a workbook a hole, so that a far cell costs no more than a near one. */
  cells: string[];
  /** Where it starts, from 1: a line of a CSV file, a row of a worksheet. */
  line: number;
  /** Whether an empty row comes before it. */
  afterGap?: boolean;
}

export interface Sheet {
  /** Only in a workbook. */
  name?: string;
  /** Each call starts again. Empty rows are left out. */
  rows(): Iterable<Row>;
}

export interface Table {
  sheet: Sheet;
  /** "" for a column with no name. With no header there are none. */
  columns: string[];
  /** Those below the header. */
  rows: Iterable<Row>;
}

export function tableError(code: string, { name }: Pick<Sheet, "name">, line: number, message: string) {
  const where = name === undefined ? `line ${line}` : `sheet ${JSON.stringify(name)}, row ${line}`;
  return new PermanentError(code, `${where}: ${message}`);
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
