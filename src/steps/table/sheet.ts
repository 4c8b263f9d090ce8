// What the readers of CSV and XLSX give, and what the mappings take.
import { PermanentError } from "../../errors.js";

export interface Row {
  /** Trimmed; "" for an empty cell. */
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
