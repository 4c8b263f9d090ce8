// A header of several rows, such as "Sales" over "Q1" and "Q2". A column's name is then "Sales Q1".
import type { Row } from "../sheet.js";
import { areNames, filled, hasOnlyFigures, isFigure, isYear } from "./cells.js";

export const MAX_HEADER_ROWS = 4;

export interface Header {
  /** One or more, from the top. */
  rows: Row[];
  columns: string[];
}

export const headerOf = (row: Row): Header => ({ rows: [row], columns: row.cells });

/**
 * Where nothing is merged, as in a CSV file, a name above the last row stands for the empty cells to its right, if
 * they and it have names below.
 */
export function joined(rows: Row[]): Header {
  const last = rows.at(-1)!;
  const isMerged = rows.some(({ merges }) => merges);
  const count = Math.max(...rows.map(({ cells }) => cells.length));
  const parts = Array.from({ length: count }, (): string[] => []);
  for (const [level, { cells, merges = [], line }] of rows.entries()) {
    const hasNameBelow = (column: number) => rows.slice(level + 1).some((row) => row.cells[column]);
    const startsGroup = (column: number) => rows.slice(0, level).some((row) => row.cells[column]);
    let carried = "";
    for (const [column, names] of parts.entries()) {
      if (cells[column] || startsGroup(column) || !hasNameBelow(column - 1)) carried = "";
      const merge = merges.find(({ top, left, right }) => top === line && left < column && column <= right);
      const spread = line < last.line && hasNameBelow(column) && (isMerged ? merge?.value : carried);
      const name = cells[column] || spread;
      if (name) names.push((carried = name));
    }
  }
  return { rows, columns: parts.map((names) => names.join(" ")) };
}

const hasNoFigures = ({ cells }: Row) => cells.every((cell) => !isFigure(cell) || isYear(cell));

/** Whether `lower` names the columns that the merged cells of `upper` span, and is not a row of data. */
function subdivides(upper: Row, lower: Row, data: Row[]): boolean {
  const spans = (upper.merges ?? []).filter(({ top, left, right }) => top === upper.line && left < right);
  const under = spans.map(({ left, right }) => lower.cells.slice(left, right + 1));
  if (spans.length === 0 || !under.every((cells) => cells.filter(Boolean).length > 1)) return false;
  const singles = upper.cells.flatMap((cell, at) =>
    cell && !spans.some(({ left }) => left === at) ? at : [],
  );
  // Figures can be names too, such as "0-17" or the days of a month, in a row that lacks what each row of data has.
  if (!hasNoFigures(lower))
    return (
      singles.length > 0 &&
      data.length > 0 &&
      singles.every((at) => !lower.cells[at]) &&
      data.every(({ cells }) => cells[singles[0]!])
    );
  if (!under.every(areNames)) return false;
  const repeats = new Set(under.map((cells) => cells.filter(Boolean).join())).size < under.length;
  const headsFigures = spans.some(({ left, right }) =>
    lower.cells.some(
      (cell, at) =>
        at >= left && at <= right && cell && hasOnlyFigures(data, at) && !isYear(data[0]?.cells[at] ?? ""),
    ),
  );
  const leavesSingleNames = upper.cells.some((cell, column) => cell && !lower.cells[column]);
  const looksLikeUpper = Boolean(upper.bold && lower.bold && data[0] && !data[0].bold);
  return repeats || headsFigures || leavesSingleNames || looksLikeUpper || singles.length === 0;
}

/** The header that starts at this row of the sample, if its merged cells show that it has further rows. */
export function tallHeaderAt(sample: Row[], start: number): Header | undefined {
  const rows = [sample[start]!];
  // A title is one merged cell, and a label such as "Account:" is no column's name.
  if (filled(rows[0]!) < 2 || rows[0]!.cells.some((cell) => cell.endsWith(":"))) return undefined;
  for (let next = start + 1; rows.length < MAX_HEADER_ROWS; next++) {
    const [upper, lower] = [rows.at(-1)!, sample[next]];
    if (!lower || lower.afterGap) break;
    const reachesDown = lower.merges?.some(({ top }) => top < lower.line);
    const isSpanned = upper.merges?.some(({ left, right }) => left < right);
    // pandas puts the names of its index in a row of their own.
    const { columns } = joined(rows);
    const namesTheRest = rows.length > 1 && lower.cells.every((cell, column) => !cell || !columns[column]);
    const data = sample.slice(next + 1, next + 20);
    const belongs =
      (reachesDown && isSpanned) ||
      (hasNoFigures(lower) && (reachesDown || namesTheRest)) ||
      subdivides(upper, lower, data);
    if (!belongs) break;
    rows.push(lower);
  }
  return rows.length > 1 && rows.length < sample.length - start ? joined(rows) : undefined;
}
