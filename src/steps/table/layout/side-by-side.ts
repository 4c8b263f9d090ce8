// Tables that stand next to each other. An empty column alone is not enough: tables have those inside them.
import type { Range, Row, Sheet } from "../sheet.js";
import { areNames, filled, isFigure, isYear } from "./cells.js";
import { MAX_HEADER_ROWS } from "./tall-header.js";

/** Each takes a pass over the sheet. */
const MAX_SIDES = 20;

/** Its columns keep their places. */
const within = (row: Row, { left, right }: Pick<Range, "left" | "right">): Row => ({
  ...row,
  cells: row.cells.slice(0, right + 1).fill("", 0, left),
  merges: row.merges?.filter((merge) => merge.left >= left && merge.left <= right),
});

export function cropped(sheet: Sheet, range: Range): Sheet {
  function* rows(): Iterable<Row> {
    let afterGap = false;
    for (const whole of sheet.rows()) {
      if (whole.line > range.bottom) return;
      const row = within(whole, range);
      const isKept: boolean = row.line >= range.top && Boolean(row.problem ?? row.cells.some(Boolean));
      if (isKept) yield { ...row, afterGap: afterGap || row.afterGap };
      afterGap = !isKept;
    }
  }
  return { name: sheet.name, rows };
}

/** The runs of columns that have values, each with its rows from its header down. */
function sidesOf(sample: Row[]) {
  const used = new Set(sample.flatMap(({ cells }) => cells.flatMap((cell, column) => (cell ? column : []))));
  const lefts = [...used]
    .filter((column) => !used.has(column - 1) && used.has(column + 1))
    .sort((a, b) => a - b);
  return (lefts.length > MAX_SIDES ? [] : lefts).map((left, index) => {
    const range = {
      top: 1,
      bottom: Infinity,
      left: index > 0 ? left : 0,
      right: (lefts[index + 1] ?? Infinity) - 1,
    };
    const rows = sample.map((row) => within(row, range)).filter((row) => filled(row) > 0);
    return {
      range,
      rows: rows.slice(
        Math.max(
          0,
          rows.findIndex((row) => filled(row) > 1),
        ),
      ),
    };
  });
}

const hasHeader = ([header, ...rows]: Row[]) =>
  header !== undefined && areNames(header.cells) && rows.length > 0;

const hasAmount = ({ cells }: Row) => cells.some((cell) => isFigure(cell) && !isYear(cell));

const hasLabels = (rows: Row[]) => rows.every(({ cells }) => cells.some((cell) => cell && !isFigure(cell)));

/**
 * The ranges of the tables, if there seem to be several, and why: "names" if two have a name in common, "heights" if
 * one starts or ends beside the data of another, and "doubt" if they could as well be one table.
 */
export function sideBySide(
  sample: Row[],
): { ranges: Range[]; by: "names" | "heights" | "doubt" } | undefined {
  const sides = sidesOf(sample);
  if (sides.length < 2 || !sides.every(({ rows }) => hasHeader(rows))) return undefined;
  const ranges = sides.map(({ range }) => range);
  const tops = sides.map(({ rows }) => rows[0]!.line);
  const overlap = sides.every(({ rows }) => rows.at(-1)!.line >= Math.max(...tops));
  const startsSolid = sides.every(({ rows: [top, , third] }) => third?.line === top!.line + 2);
  const lowest = Math.max(...tops);
  const isBesideData =
    lowest - Math.min(...tops) >= MAX_HEADER_ROWS ||
    (sides.every(({ rows }) => rows.some(hasAmount)) &&
      sides.some(({ rows }) => rows.some((row) => row.line <= lowest && hasAmount(row))));
  if (overlap && startsSolid && isBesideData) return { ranges, by: "heights" };

  if (!overlap) return undefined;
  const ends = new Set(sides.map(({ rows }) => rows.findLast((row) => filled(row) > 1)?.line));
  const isSolid = sides.every(
    ({ rows }) => rows.length > 2 && rows.at(-1)!.line - rows[0]!.line < rows.length,
  );
  const isUneven = ends.size > 1 && isSolid;
  // Groups of figures under one header have their labels in common.
  if (!sides.every(({ rows }) => hasLabels(rows))) return isUneven ? { ranges, by: "doubt" } : undefined;
  if (!areNames(sides.flatMap(({ rows }) => rows[0]!.cells))) return { ranges, by: "names" };
  return { ranges, by: isUneven ? "heights" : "doubt" };
}
