// The tables of a sheet: those that stand side by side, and in each of those, the ones below it.
import { columnLetters, placeOf, type Row, type Sheet, type Table } from "../sheet.js";
import { width, withoutHoles } from "./cells.js";
import { type FirstHeader, findHeader, guessHeader, headerAtLines } from "./header.js";
import { cropped, sideBySide } from "./side-by-side.js";
import { type Layout, SAMPLE_ROWS, TableReader } from "./table-reader.js";

/** The first rows that can be read. */
export function sampleOf(sheet: Sheet): Row[] {
  const sample = [];
  let seen = 0;
  for (const row of sheet.rows()) {
    if (!row.problem) sample.push(withoutHoles(row));
    if (++seen === SAMPLE_ROWS) break;
  }
  return sample;
}

export function* tablesOf(sheet: Sheet, layout: Layout, sample = sampleOf(sheet)): Iterable<Table> {
  const { params, omissions, isHeader } = layout;
  const sides = params.header_row === undefined ? sideBySide(sample) : undefined;
  if (sides) {
    const part = placeOf(sheet, sample[0]!.line);
    const column = `column ${columnLetters(sides.ranges[1]!.left).toUpperCase()}`;
    // A mapping says which columns belong together.
    if (sides.by === "names" || (sides.by === "heights" && !isHeader)) {
      const message = `${column} starts another table. If it is all one table, set header_row.`;
      omissions.warn({ part, code: "several_tables", message });
      for (const range of sides.ranges) yield* stacked(cropped(sheet, range), layout);
      return;
    }
    const message = `${column} may start another table, but is read as part of the first. Set range, or header_row if that is right.`;
    if (!isHeader) omissions.warn({ part, code: "several_tables", message });
  }
  yield* stacked(sheet, layout, sample);
}

function stacked(sheet: Sheet, layout: Layout, sample = sampleOf(sheet)): Iterable<Table> {
  const { params, isHeader } = layout;
  const lines = params.header_row;
  let header: FirstHeader | undefined;
  if (lines !== "none" && sample.length > 0) {
    header = lines
      ? headerAtLines(sheet, [lines].flat())
      : ((isHeader && findHeader(sample, isHeader)) ?? guessHeader(sheet, sample));
  }
  // A delimiter that was found in a few rows of one column, and splits nothing off, is the end of a cell: "A&amp;".
  const split = sample.filter(({ cells }) => cells.length > 1);
  const isText =
    header?.columns.length === 1 &&
    split.length * 2 < sample.length &&
    split.every((row) => width(row) === 1);
  const unsplit = header?.isOneColumn || isText ? sheet.unsplit?.() : undefined;
  return new TableReader(unsplit ?? sheet, layout).tables(header);
}
