// What a cell or a row looks like. The layout of a sheet is judged by these.
import { indexesIn, type Row, UNCALCULATED } from "../sheet.js";

/** Those that are not empty. It costs no more if one of them is in a far column. */
export function textsOf({ cells }: Row): string[] {
  const texts = [];
  for (const index of indexesIn(cells)) if (cells[index]) texts.push(cells[index]);
  return texts;
}

export const filled = (row: Row): number => textsOf(row).length;

export const width = ({ cells }: Row): number => cells.findLastIndex(Boolean) + 1;

export const withoutHoles = (row: Row): Row => ({
  ...row,
  cells: Array.from(row.cells, (cell) => cell ?? ""),
});

/** A number, an amount, a date or a time. */
export const isFigure = (cell = ""): boolean =>
  /\d/.test(cell) && (!/\p{L}/u.test(cell) || /^(\d{4}-\d\d-\d\dT|[-\d.]+e[-+]?\d+$)/i.test(cell));

export const isYear = (cell: string): boolean => /^(19|20)\d\d$/.test(cell);

export const isDate = (cell = ""): boolean => /^\d{4}-\d\d-\d\d(T|$)/.test(cell);

/** What a spreadsheet shows for a formula that failed. Saved as CSV, it is in the program's language. */
export const isError = (cell: string): boolean =>
  /^(#(¡?(DIV\/0|NULL|NUM|REF|VALUE|SPILL|CALC|WERT|BEZUG|ZAHL|VALEUR|NOMBRE|VALORE?)!|N\/A|NV|N\/D|NAME\?|NOM\?|GETTING_DATA)|Err:5\d\d)$/.test(
    cell,
  );

/** What people write where they have no value. */
export const isPlaceholder = (cell: string): boolean =>
  isError(cell) ||
  cell === UNCALCULATED ||
  /^([-–—.?x*]+|\\N|n[./]?[ad]\.?|nan|null|nil|none|tb[acd]|unknown|missing|pending|absent)$/i.test(cell);

/** Whether the cells could be the names of columns. */
export function areNames(cells: string[]): boolean {
  const names = cells.filter(Boolean);
  return (
    new Set(names).size === names.length &&
    names.every((name) => (isYear(name) || !isFigure(name)) && (name.length === 1 || !isPlaceholder(name)))
  );
}

/** Whether a column has figures in these rows, and no words. */
export const hasOnlyFigures = (rows: Row[], column: number): boolean =>
  rows.some(({ cells }) => isFigure(cells[column])) &&
  rows.every(({ cells: { [column]: cell } }) => !cell || isFigure(cell) || isPlaceholder(cell));

/** The rows from this one to the next empty row. */
export function blockFrom(rows: Row[], start: number): Row[] {
  const end = rows.findIndex(({ afterGap }, index) => index > start && afterGap);
  return rows.slice(start, end < 0 ? undefined : end);
}
