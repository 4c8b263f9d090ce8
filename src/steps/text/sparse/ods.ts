// One row or cell element of an ODS sheet can repeat many times. To close a sheet up, lower the repeat counts of the
// empty ones.
import { Grid } from "./grid.js";
import { withChangedParts } from "./zipped.js";

const SHEET_START = /(?=<table:table[\s>])/;
const ROW_OR_CELL = /<table:(?:covered-)?table-(row|cell)(?=[\s/>])[^<>]*>/g;
const REPEATS = /(number-(?:rows|columns)-repeated\s*=\s*["'])(\d+)/;
/** The converter has a limit of its own on repeated values, which is left to refuse more. */
const MAX_REPEATED_VALUES = 10_000_000;

const repeatsOf = (tag: string) => Number(REPEATS.exec(tag)?.[2] ?? 1);

/** Merged cells count as filled, so that their spans stay true. */
const isEmpty = (cell: string) => cell.endsWith("/>") && !/^<table:covered|value|-spanned/.test(cell);

/** The tags of rows and cells, with the position of the first that each stands for. */
function positions() {
  let [row, nextRow, nextColumn] = [0, 0, 0];
  return (tag: string, name: string) => {
    const repeats = repeatsOf(tag);
    if (name === "row") [row, nextRow, nextColumn] = [nextRow, nextRow + repeats, 0];
    const column = nextColumn;
    if (name === "cell") nextColumn += repeats;
    return { row, column, repeats };
  };
}

function closeUpSheet(sheet: string): string {
  const grid = new Grid();
  let place = positions();
  let repeatedValues = 0;
  for (const [tag, name = ""] of sheet.matchAll(ROW_OR_CELL)) {
    const { row, column, repeats } = place(tag, name);
    if (name === "row" || isEmpty(tag)) continue;
    if ((repeatedValues += repeats - 1) > MAX_REPEATED_VALUES) return sheet;
    for (let offset = 0; offset < repeats; offset++) grid.add(row, column + offset);
  }
  if (!grid.isSparse()) return sheet;

  place = positions();
  return sheet.replace(ROW_OR_CELL, (tag, name: string) => {
    const { row, column, repeats } = place(tag, name);
    const repeated = (count: number) => tag.replace(REPEATS, (_, start: string) => start + count);
    if (name === "row") return grid.rows.used.has(row) ? tag : repeated(1);
    if (!isEmpty(tag)) return tag;
    const kept =
      grid.rows.used.has(row) && grid.columns.before(column + repeats) - grid.columns.before(column);
    return kept ? repeated(kept) : "";
  });
}

export const closeUpOds = (bytes: Buffer): Uint8Array =>
  withChangedParts(bytes, /^content\.xml$/, (content) => {
    const sheets = content.split(SHEET_START);
    const closed = sheets.map(closeUpSheet);
    return closed.some((sheet, index) => sheet !== sheets[index]) ? closed.join("") : undefined;
  });
