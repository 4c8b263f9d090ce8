// Whether a table ends, and another starts below it. An empty row alone is not enough: tables have those inside them.
import type { Row } from "../sheet.js";
import { areNames, blockFrom, filled, hasOnlyFigures, isFigure, textsOf, withoutHoles } from "./cells.js";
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

/** Whether the names are unlike the rows of the table above, or head rows that are. */
function differs({ header, rows }: TableSoFar, candidate: Header, below: Row[]): boolean {
  if (candidate.rows[0]!.bold && header.rows[0]!.bold && ![...rows, below[0]!].some(({ bold }) => bold))
    return true;
  return candidate.columns.some((name, column) => {
    const title = header.columns[column];
    if (!name) return false;
    if (name === title) return true;
    const above = rows.flatMap(({ cells }) => cells[column] || []);
    if (!title && above.length === 0) return Boolean(below[0]!.cells[column]);
    // A remark in place of a figure, such as "see note", is seldom spelled as the header is.
    if (!/^\p{L}/u.test(name) || (isCapital(title) && !isCapital(name))) return false;
    return (
      hasOnlyFigures(rows, column) ||
      (above.length > 0 && !above.some(isFigure) && hasOnlyFigures(below, column))
    );
  });
}

/** `ahead` starts after an empty row. Without `isSure`, the header could as well be a row of the table above. */
export function headerAhead(
  table: TableSoFar,
  ahead: Row[],
): { header: Header; isSure: boolean } | undefined {
  const rows = ahead.filter(({ problem }) => !problem);
  const start = rows.findIndex((row) => filled(row) > 1);
  if (start < 0 || start > MAX_TITLE_ROWS || table.rows.length === 0) return undefined;
  // Most rows after a gap are plainly data.
  const mayBeHeader = areNames([...new Set(textsOf(rows[start]!))]) && rows[start + 1]?.afterGap !== true;
  if (!mayBeHeader && rows[start]!.line !== table.nextHeader) return undefined;
  const sample = rows.map(withoutHoles);
  const header = tallHeaderAt(sample, start) ?? headerOf(sample[start]!);
  if (header.rows[0]!.line === table.nextHeader) return { header, isSure: true };
  const below = blockFrom(sample, start).slice(header.rows.length);
  if (below.length === 0 || !areNames(header.columns)) return undefined;
  if (differs(table, header, below)) return { header, isSure: true };
  const isKnown = header.columns.some(
    (name, column) => name && table.rows.some(({ cells }) => cells[column] === name),
  );
  const hasFigures = table.rows.some(({ cells }) => cells.some(isFigure));
  return isKnown || hasFigures ? undefined : { header, isSure: false };
}
