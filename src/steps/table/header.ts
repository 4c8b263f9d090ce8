// Finds the header, below any title. If two rows are both likely, it fails and does not guess.
import { columnLetters, type Row, type Sheet, type Table, tableError } from "./sheet.js";

const SAMPLE_ROWS = 200;

const filled = ({ cells }: Row) => cells.filter(Boolean).length;
const width = ({ cells }: Row) => cells.findLastIndex(Boolean) + 1;
const median = (numbers: number[]) => numbers.toSorted((a, b) => a - b)[numbers.length >> 1] ?? 0;

/** Names, rather than numbers or dates. */
const isWordy = ({ cells }: Row) => !cells.some((cell) => /\d/.test(cell) && !/\p{L}/u.test(cell));

const withoutHoles = (row: Row): Row => ({ ...row, cells: Array.from(row.cells, (cell) => cell ?? "") });

export function sampleOf(sheet: Sheet): Row[] {
  const sample = [];
  for (const row of sheet.rows()) if (sample.push(withoutHoles(row)) === SAMPLE_ROWS) break;
  return sample;
}

function guessHeader(sheet: Sheet, sample: Row[], top: Row): Row {
  const either = (one: Row, other: Row) =>
    tableError(
      "ambiguous_table",
      sheet,
      one.line,
      `this may be the header, or a title above the one at ${other.line}. Set header_row to ${one.line} or ${other.line}.`,
    );
  const wide = sample.filter((row) => filled(row) > 1);
  const [first] = wide;
  if (!first) {
    const [, second, third] = sample;
    if (second?.afterGap && third && !third.afterGap) throw either(top, second);
    return top;
  }

  const above = sample.slice(0, sample.indexOf(first));
  const below = sample.slice(above.length + 1);
  const last = above.at(-1);
  if (last) {
    // ",total" heads two columns, the first of them unnamed.
    if (width(last) === 2 && width(first) === 2) return last;
    // One column with a stray delimiter, or a row of data under a header that names only its first column.
    const sparse = (wide.length - 1) * 2 < below.length && below.some(({ cells }) => cells.length === 1);
    const isData =
      first.cells.filter((cell) => /^[-+]?[\d.,]+$/.test(cell) && !/^(19|20)\d\d$/.test(cell)).length ===
      filled(first);
    if ((sparse && !(first.afterGap && isWordy(first))) || isData) throw either(last, first);
  }

  // A heading of several cells, such as "Account:,123", is narrower than the table or has gaps.
  const [usualWidth, usualFilled] = [median(wide.map(width)), median(wide.map(filled))];
  const isFull = (row: Row) => width(row) >= usualWidth && filled(row) >= usualFilled - 1;
  const full = wide.find(isFull);
  if (!full || full === first || !isWordy(full)) return first;
  if (full.afterGap || first.cells.find(Boolean)?.endsWith(":")) return full;
  throw either(first, full);
}

function* rowsBelow(sheet: Sheet, header: Row, limit: number): Iterable<Row> {
  for (const row of sheet.rows()) {
    if (row.line <= header.line) continue;
    if (row.cells.length > limit && width(row) > limit) {
      const message = `there is a value in column ${columnLetters(width(row) - 1).toUpperCase()}, but the header at line ${header.line} ends before it. Put quotes around a cell that holds the delimiter, or set delimiter or header_row.`;
      throw tableError("ambiguous_table", sheet, row.line, message);
    }
    yield row;
  }
}

/** `isHeader` knows the header by its names. Undefined for an empty sheet. */
export function tableOf(
  sheet: Sheet,
  headerRow: number | "none" | undefined,
  isHeader?: (cells: string[]) => boolean,
): Table | undefined {
  const sample = sampleOf(sheet);
  if (!sample[0]) return undefined;
  if (headerRow === "none") return { sheet, columns: [], rows: sheet.rows() };
  const header =
    headerRow === undefined
      ? (sample.find(({ cells }) => isHeader?.(cells)) ?? guessHeader(sheet, sample, sample[0]))
      : rowAt(sheet, headerRow);
  // A worksheet's cells can't shift, as those after an unquoted comma do.
  const limit = sheet.name === undefined ? header.cells.length : Infinity;
  return { sheet, columns: header.cells, rows: rowsBelow(sheet, header, limit) };
}

function rowAt(sheet: Sheet, line: number): Row {
  for (const row of sheet.rows()) {
    if (row.line === line) return withoutHoles(row);
    if (row.line > line) break;
  }
  throw tableError(
    "ambiguous_table",
    sheet,
    line,
    "header_row names this, but it is empty, or within a cell.",
  );
}
