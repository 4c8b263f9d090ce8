// The converter keeps a sheet as a full rectangle, so one distant cell costs gigabytes. Empty rows and columns are no
// part of the text, so they are removed ("closed up") before the converter sees a sparse sheet.
import { PermanentError } from "../../../errors.js";

/** A rectangle of this many cells is cheap, however empty. */
const SMALL_CELLS = 500_000;
/** One of this many takes about as much memory as a step has. */
const HUGE_CELLS = 20_000_000;
const MAX_EMPTY_CELLS_PER_VALUE = 20;

/** The rows or the columns that hold something, counted from 0. */
class Axis {
  readonly used = new Set<number>();
  private sorted?: Float64Array;

  get length(): number {
    return (this.inOrder().at(-1) ?? -1) + 1;
  }

  /** How many used positions are before this one. For one that is used, that is its new position. */
  before(position: number): number {
    const sorted = this.inOrder();
    let [low, high] = [0, sorted.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (sorted[middle]! < position) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  private inOrder(): Float64Array {
    return (this.sorted ??= Float64Array.from(this.used).sort());
  }
}

export type Range = [top: number, left: number, bottom: number, right: number];

/** Where a sheet's values are. Add all of them before asking anything. */
export class Grid {
  readonly rows = new Axis();
  readonly columns = new Axis();
  private values = 0;

  add(row: number, column: number): void {
    this.rows.used.add(row);
    this.columns.used.add(column);
    this.values++;
  }

  /** Whether closing it up is worth the work. Throws if even that would leave it huge and nearly empty. */
  isSparse(): boolean {
    const closed = this.rows.used.size * this.columns.used.size;
    if (closed > Math.max(HUGE_CELLS, this.values * MAX_EMPTY_CELLS_PER_VALUE)) {
      throw new PermanentError(
        "over_limit",
        `a sheet has its values scattered over ${this.rows.used.size} rows and ${this.columns.used.size} columns, too many to read as one table. Split it into several sheets.`,
      );
    }
    return this.rows.length * this.columns.length > Math.max(SMALL_CELLS, 2 * closed);
  }

  /** Where merged cells are once the sheet is closed up; undefined if nothing is left of them. */
  moved([top, left, bottom, right]: Range): Range | undefined {
    const { rows, columns } = this;
    if (!rows.used.has(top) || !columns.used.has(left)) return undefined;
    return [
      rows.before(top),
      columns.before(left),
      rows.before(bottom + 1) - 1,
      columns.before(right + 1) - 1,
    ];
  }
}
