// One pass over a sheet's rows. Each is in a table, in a header, or reported.
import type { Omissions } from "../../structured/omissions.js";
import type { TableParams } from "../params.js";
import { columnLetters, placeOf, type Row, type Sheet, type Table } from "../sheet.js";
import { blockFrom, hasOnlyFigures, isFigure, isYear, width } from "./cells.js";
import type { FirstHeader } from "./header.js";
import { headerAhead, headerAmongRows, repeatsHeader, ROWS_AHEAD, type TableSoFar } from "./next-table.js";
import { isNote, isUnits, Totals } from "./odd-rows.js";
import type { Header } from "./tall-header.js";
import { CellValues } from "./values.js";

/** How many rows are looked at to judge a layout. */
export const SAMPLE_ROWS = 200;

export interface Layout {
  params: TableParams;
  omissions: Omissions;
  /** Knows a header by its names. */
  isHeader?: (columns: string[]) => boolean;
}

export class TableReader {
  readonly #rest: Iterator<Row>;
  readonly #ahead: Row[] = [];
  readonly #values: CellValues;
  readonly #warned = new Set<string>();
  /** The header of the next table, once the last one has ended. */
  #next?: Header;
  /** The most columns that any header has had. */
  #widest = 0;

  constructor(
    private readonly sheet: Sheet,
    private readonly layout: Layout,
  ) {
    this.#rest = sheet.rows()[Symbol.iterator]();
    this.#values = new CellValues(sheet, layout.params.nulls, layout.omissions);
  }

  *tables(first: FirstHeader | undefined): Iterable<Table> {
    const { sheet } = this;
    const [top] = this.#peek(1);
    if (top && !first) yield { sheet, columns: [], line: top.line, rows: this.#rowsBelow() };
    for (this.#next = first; this.#next;) {
      const header = this.#next;
      this.#next = undefined;
      this.#skipTo(header);
      if (header === first) this.#doubt(header);
      const table = { header, rows: [], nextHeader: first?.nextHeader };
      yield { sheet, columns: header.columns, line: header.rows[0]!.line, rows: this.#rowsBelow(table) };
    }
    this.#values.report();
  }

  #peek(count: number): Row[] {
    for (let next; this.#ahead.length < count && !(next = this.#rest.next()).done;)
      this.#ahead.push(next.value);
    return this.#ahead;
  }

  /** Passes over the header, and what is above it. */
  #skipTo({ rows }: Header): void {
    const { params, omissions } = this.layout;
    const above: number[] = [];
    for (let row; (row = this.#peek(1)[0]) && row.line <= rows.at(-1)!.line; this.#ahead.shift()) {
      if (params.header_row !== undefined) continue;
      if (row.problem) omissions.badRow(placeOf(this.sheet, row.line), row.problem);
      else if (row.line < rows[0]!.line) above.push(row.line);
    }
    if (above.length === 0) return;
    omissions.unread({
      part: placeOf(this.sheet, above[0]!, above.at(-1)),
      code: "above_header",
      message: `this is taken for a title, above the header at ${rows[0]!.line}. Set header_row to say where the header is.`,
    });
  }

  /** A file with no header would lose its first row. */
  #doubt({ rows, columns }: Header): void {
    const { params, omissions, isHeader } = this.layout;
    if (params.header_row !== undefined || isHeader) return;
    const below = this.#peek(ROWS_AHEAD).slice(0, ROWS_AHEAD);
    const hasFigures = columns.some(
      (name, column) => isFigure(name) && !isYear(name) && hasOnlyFigures(below, column),
    );
    if (below.length > 0 && !hasFigures) return;
    const message = `this is read as the header, though it has ${hasFigures ? "figures" : "no row below it"}. If it is data, set header_row: none.`;
    omissions.warn({ part: placeOf(this.sheet, rows[0]!.line), code: "doubtful_header", message });
  }

  *#rowsBelow(table?: TableSoFar): Iterable<Row> {
    const { sheet, layout } = this;
    const columns = table?.header.columns ?? [];
    // A worksheet's cells can't shift, as those after an unquoted comma do.
    this.#widest = Math.max(this.#widest, columns.length);
    const limit = table && sheet.name === undefined ? this.#widest : Infinity;
    const totals = new Totals();
    let isFirst = table !== undefined;
    for (let row; (row = this.#peek(1)[0]); isFirst = false) {
      if (table && this.#ends(table, row)) return;
      this.#ahead.shift();
      if (row.problem) layout.omissions.badRow(placeOf(sheet, row.line), row.problem);
      else if (row.cells.length > limit && width(row) > limit) {
        const message = `there is a value in column ${columnLetters(width(row) - 1).toUpperCase()}, but the header at line ${table?.header.rows[0]!.line} ends before it. Put quotes around a cell that holds the delimiter, or set delimiter or header_row.`;
        layout.omissions.badRow(placeOf(sheet, row.line), { code: "ambiguous_table", message });
      } else {
        const units = isFirst && isUnits(row, blockFrom(this.#peek(ROWS_AHEAD), 0));
        const values = this.#values.of(row, table?.header);
        const kind = units ? "units" : totals.isTotal(values) && "totals";
        if (kind && this.#drops(kind, row)) continue;
        if (table && !kind && row.afterGap) this.#doubtNote(row, table);
        if (table && !kind && table.rows.length < SAMPLE_ROWS) table.rows.push(row);
        yield values;
      }
    }
  }

  /** Whether another table starts at this row. With `header_row`, none does. */
  #ends(table: TableSoFar, row: Row): boolean {
    const isRepeat = table.header.rows.length === 1 && repeatsHeader(row, table.header);
    const found = isRepeat
      ? { header: { ...table.header, rows: [row] }, isSure: true }
      : (row.afterGap && headerAhead(table, this.#peek(ROWS_AHEAD))) ||
        headerAmongRows(table, row, this.#peek(2)[1]);
    if (!found) return false;
    const ends = found.isSure && this.layout.params.header_row === undefined;
    if (ends) this.#next = found.header;
    const part = placeOf(this.sheet, found.header.rows[0]!.line);
    const message = ends
      ? "this is read as the header of another table. If it is a row of data, set header_row."
      : "this may be the header of another table, but is read as data. Set range to read one table.";
    // A file in groups would otherwise get a doubt for each.
    if (ends ? !isRepeat : !this.#warned.has(message))
      this.layout.omissions.warn({ part, code: "several_tables", message });
    this.#warned.add(message);
    return ends;
  }

  #doubtNote(row: Row, { rows }: TableSoFar): void {
    if (!isNote(row, rows, this.#peek(1)[0])) return;
    const message =
      "this may be a note under the table, or start a list, but is read as data. Set range to leave it out.";
    if (!this.#warned.has(message))
      this.layout.omissions.warn({ part: placeOf(this.sheet, row.line), code: "note_row", message });
    this.#warned.add(message);
  }

  #drops(kind: "units" | "totals", { line }: Row): boolean {
    const { params, omissions } = this.layout;
    const note = { part: placeOf(this.sheet, line), code: `${kind}_row` };
    const drops = params.drop_rows.includes(kind);
    const orHeader = kind === "units" ? " If it is part of the header, give header_row both lines." : "";
    if (drops) omissions.unread({ ...note, message: `this row of ${kind} is left out, as drop_rows says.` });
    else {
      const message = `this looks like a row of ${kind}, and is read as data. To leave it out, set drop_rows: [${kind}].${orHeader}`;
      omissions.warn({ ...note, message });
    }
    return drops;
  }
}
