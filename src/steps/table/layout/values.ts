// A row's values: merged cells are filled in, and what stands for no value is taken out.
import type { Omissions } from "../../structured/omissions.js";
import { indexesIn, placeOf, type Row, type Sheet, UNCALCULATED } from "../sheet.js";
import { filled, isError } from "./cells.js";
import type { Header } from "./tall-header.js";

/** What databases write for NULL. It could be text, so it is kept unless `nulls` lists it. */
const NULL_MARKERS = ["\\N", "NULL"];

/** What a cell has in place of a value. */
const LACKS = {
  error_value: "a spreadsheet's error, such as #DIV/0!, and no value. List it in nulls if that is expected.",
  uncalculated:
    "a formula with no saved result. Recalculate the workbook in a spreadsheet program, and save it.",
};

/** Fills each row of a merged cell, and each of its columns that has a name. */
function unmerged(row: Row, header: Header | undefined): string[] {
  const { columns = [], rows = [] } = header ?? {};
  const merges = row.merges?.filter(({ top }) => top > (rows.at(-1)?.line ?? 0)) ?? [];
  // One cell across the table is a heading or a note, and not the value of every column.
  if (merges.length === 1 && merges[0]!.top === row.line && filled(row) === 1) return row.cells;
  const cells = row.cells.slice();
  for (const { left, right, value } of merges) {
    cells[left] ||= value;
    const end = Math.min(right, columns.length - 1);
    for (let column = left + 1; column <= end; column++) if (columns[column]) cells[column] ||= value;
  }
  return cells;
}

export class CellValues {
  readonly #nulls: Set<string>;
  readonly #lacking = new Map<keyof typeof LACKS, { cells: number; first: number; last: number }>();
  #warned = false;

  constructor(
    private readonly sheet: Sheet,
    nulls: string[],
    private readonly omissions: Omissions,
  ) {
    this.#nulls = new Set(nulls);
  }

  of(row: Row, header: Header | undefined): Row {
    const cells = row.merges ? unmerged(row, header) : row.cells;
    const values: string[] = [];
    for (const column of indexesIn(cells)) {
      const cell = cells[column];
      if (cell && this.#isValue(cell, row.line)) values[column] = cell;
    }
    return { line: row.line, cells: values };
  }

  /** Call it at the end of the sheet. */
  report(): void {
    for (const [code, { cells, first, last }] of this.#lacking) {
      const message = `${cells === 1 ? "a cell has" : `${cells} cells have`} ${LACKS[code]}`;
      this.omissions.unread({ part: placeOf(this.sheet, first, last), code, message });
    }
  }

  #isValue(cell: string, line: number): boolean {
    if (this.#nulls.size > 0 && this.#nulls.has(cell)) return false;
    const code = cell === UNCALCULATED ? "uncalculated" : isError(cell) && "error_value";
    if (code) {
      const { cells = 0, first = line } = this.#lacking.get(code) ?? {};
      this.#lacking.set(code, { cells: cells + 1, first, last: line });
      return false;
    }
    if (!this.#warned && NULL_MARKERS.includes(cell)) {
      this.#warned = true;
      const message = `${cell} is read as text. If it stands for no value, set nulls: ['${cell}'].`;
      this.omissions.warn({ part: placeOf(this.sheet, line), code: "null_marker", message });
    }
    return true;
  }
}
