// Finds a sheet's first header, below any title. If two rows are both likely, it fails and does not guess.
import { type Row, type Sheet, tableError } from "../sheet.js";
import { areNames, blockFrom, filled, isPlaceholder, textsOf, width, withoutHoles } from "./cells.js";
import { type Header, headerOf, joined, tallHeaderAt } from "./tall-header.js";

/** More rows of one cell than this, with no empty row, are not a title. */
const MAX_TITLE_ROWS = 5;

export interface FirstHeader extends Header {
  /** The line of a later header, if one was seen. */
  nextHeader?: number;
  /** The table has one column, and the delimiters in it are text. */
  isOneColumn?: boolean;
}

const median = (numbers: number[]) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? 0;

/** Names, rather than numbers or dates. */
const isWordy = ({ cells }: Row) => !cells.some((cell) => /\d/.test(cell) && !/\p{L}/u.test(cell));

const isNumber = (cell: string) => /^[-+]?[\d.,]+$/.test(cell);

const isLabel = ({ cells }: Row) => Boolean(cells.find(Boolean)?.endsWith(":"));

/** Rather than a heading such as "Exported by,HR". */
function isTable([top, ...rows]: Row[]): boolean {
  if (!top || rows.length === 0 || isLabel(top) || !areNames(top.cells)) return false;
  if (filled(top) > 2 || top.bold) return true;
  // A column has values of one kind, where a heading has a name here and a date there.
  const values = rows.flatMap((row) => textsOf(row)[1] ?? []).filter((value) => !isPlaceholder(value));
  if (values.some((value) => /\d[-/.]\d+[-/.]\d/.test(value)) && values.some((value) => !/\d/.test(value)))
    return false;
  return rows.length > 1 || rows[0]!.cells.some(isNumber);
}

/** Rows such as "Author:,Ada" above an empty row and a header. They may be as wide as the table. */
function labelsAtTop(sample: Row[]): Row[] {
  const start = sample.findIndex((row) => filled(row) > 1);
  const block = start < 0 ? [] : blockFrom(sample, start);
  const next = sample[start + block.length];
  const isPair = (row: Row) => isLabel(row) && filled(row) === 2 && !textsOf(row)[1]!.endsWith(":");
  return next && block.every(isPair) && isTable(blockFrom(sample, start + block.length)) ? block : [];
}

export function guessHeader(sheet: Sheet, sample: Row[]): FirstHeader {
  const either = (one: Row, other: Row) =>
    tableError(
      "ambiguous_table",
      sheet,
      one.line,
      `this may be the header, or a title above the one at ${other.line}. Set header_row to ${one.line} or ${other.line}, or to [${one.line}, ${other.line}] if the header has both.`,
    );
  const heading = labelsAtTop(sample);
  const wide = sample.filter((row) => filled(row) > 1 && !heading.includes(row));
  const [first] = wide;
  if (!first) {
    // Exports begin with comments such as "# Source: HR".
    const named = sample.findIndex(({ cells }) => !/^#.*:/.test(cells[0] ?? ""));
    const [top, second, third] = sample.slice(Math.max(0, named)) as [Row, ...Row[]];
    if (second?.afterGap && third && !third.afterGap) throw either(top, second);
    return headerOf(top);
  }

  const start = sample.indexOf(first);
  const [above, below] = [sample.slice(0, start), sample.slice(start + 1)];
  const last = above.at(-1);
  if (last && heading.length === 0) {
    // ",total" heads two columns, the first of them unnamed.
    if (width(last) === 2 && width(first) === 2) return headerOf(last);
    // One column with a stray delimiter, or a row of data under a header that names only its first column.
    const sparse = (wide.length - 1) * 2 < below.length && below.some(({ cells }) => cells.length === 1);
    const isData =
      first.cells.filter((cell) => isNumber(cell) && !/^(19|20)\d\d$/.test(cell)).length === filled(first);
    const isStray = sparse && !(first.afterGap && isWordy(first));
    if (
      isStray &&
      sheet.hasOddDelimiter &&
      filled(below[0]!) === 1 &&
      !above.some(({ afterGap }) => afterGap)
    )
      return { ...guessHeader(sheet, above), isOneColumn: true };
    if (isStray || isData) throw either(last, first);
    // The same, with the stray delimiters only in its last rows.
    const column = first.afterGap
      ? []
      : above.slice(
          Math.max(
            0,
            above.findLastIndex(({ afterGap }) => afterGap),
          ),
        );
    if (column.length > (below.length === 0 ? 1 : Math.max(MAX_TITLE_ROWS, wide.length * 2)) && !first.bold)
      return { ...headerOf(column[0]!), isOneColumn: true };
  }

  // A heading of several cells, such as "Account:,123", is narrower than the table or has gaps.
  const [usualWidth, usualFilled] = [median(wide.map(width)), median(wide.map(filled))];
  const isFull = (row: Row) => width(row) >= usualWidth && filled(row) >= usualFilled - 1;
  const headerAt = (row: Row) => tallHeaderAt(sample, sample.indexOf(row)) ?? headerOf(row);
  const full = wide.find((row) => isFull({ ...row, cells: headerAt(row).columns }));
  if (!full || full === first || !isWordy(full)) return headerAt(first);
  const block = blockFrom(sample, start);
  const isEven = sample.slice(start, sample.indexOf(full)).every((row) => width(row) <= first.cells.length);
  const upper = block.filter(({ line }) => line < full.line);
  const isApart = !block.includes(full) || (first.bold && full.bold && upper.some(({ bold }) => !bold));
  if (isApart && isTable(upper) && (isEven || sheet.name !== undefined))
    return { ...headerAt(first), nextHeader: full.line };
  if (full.afterGap || isLabel(first)) return headerAt(full);
  throw either(first, full);
}

/** The first header that has these columns. One row is tried first, so a mapping may name only the last row of two. */
export function findHeader(sample: Row[], isHeader: (columns: string[]) => boolean): Header | undefined {
  const index = sample.findIndex(({ cells }) => isHeader(cells));
  const found = index < 0 ? undefined : headerOf(sample[index]!);
  if (found) {
    const tall = tallHeaderAt(sample, index);
    return tall ? { rows: tall.rows, columns: isHeader(tall.columns) ? tall.columns : found.columns } : found;
  }
  return sample.map((_, start) => tallHeaderAt(sample, start)).find((tall) => tall && isHeader(tall.columns));
}

export function headerAtLines(sheet: Sheet, lines: number[]): Header {
  const rows: Row[] = [];
  for (const row of sheet.rows()) {
    if (row.line > lines.at(-1)!) break;
    if (lines.includes(row.line) && !row.problem) rows.push(withoutHoles(row));
  }
  const missing = lines.find((line) => !rows.some((row) => row.line === line));
  if (missing === undefined) return rows.length > 1 ? joined(rows) : headerOf(rows[0]!);
  throw tableError(
    "ambiguous_table",
    sheet,
    missing,
    "header_row names this, but it is empty, or within a cell.",
  );
}
