// Rows that look like data and are not: units under the header, and totals.
import { indexesIn, type Row } from "../sheet.js";
import { filled, hasOnlyFigures, isFigure, isPlaceholder, isYear, textsOf } from "./cells.js";

const TOTAL =
  "(?:grand |sub[- ]?)?totals?|sum|(?:gesamt|zwischen)?summe|(?:ins)?gesamt|totaal|totale|totalt|suma|razem|(?:ито|все)го|[合総总小][計计]|합계";
const IS_TOTAL = new RegExp(`^(?:${TOTAL})\\s*:?$`, "iu");
const MENTIONS_TOTAL = new RegExp(`(?<!\\p{L})(?:${TOTAL}|all|overall)(?!\\p{L})`, "iu");
const IS_MEAN = /^(?:average|avg\.?|mean|durchschnitt|mittelwert|moyenne|promedio|media|平均)\s*:?$/iu;

/** Also of "$1,200.50" and "1.200,5 €". 0 for anything else. */
function amountOf(cell = ""): number {
  const plain = Number(cell);
  if (!Number.isNaN(plain)) return plain;
  const [, whole, fraction = "0"] =
    /^\p{Sc}? ?(-?\d{1,3}(?:[.,'\s]?\d{3})*)(?:[.,](\d\d?))?\s?\p{Sc}?$/u.exec(cell) ?? [];
  return whole ? Number(`${whole.replace(/[^-\d]/g, "")}.${fraction}`) : 0;
}

/** Knows a total by its label. If that is longer, as "Total Energies" is, or missing, its numbers must add up too. */
export class Totals {
  /** For each column, since the start and since the last total. */
  readonly #all: number[] = [];
  #recent: number[] = [];
  #rows = 0;
  #hadLabel = false;

  /** Call it with each row, in order. */
  isTotal(row: Row): boolean {
    const [{ cells }, [label = "", second = ""]] = [row, textsOf(row)];
    const hasLabel = /\p{L}/u.test(label);
    const isTotal = IS_TOTAL.test(label)
      ? cells.some(isFigure)
      : (hasLabel ? MENTIONS_TOTAL.test(label) : IS_TOTAL.test(second) || (!cells[0] && this.#hadLabel)) &&
        this.#addsUp(cells);
    if (isTotal || (IS_MEAN.test(label) && this.#isMean(cells))) {
      this.#recent = [];
      return true;
    }
    this.#rows++;
    this.#hadLabel = Boolean(cells[0]) || hasLabel;
    for (const column of indexesIn(cells)) {
      const amount = amountOf(cells[column]);
      this.#all[column] = (this.#all[column] ?? 0) + amount;
      this.#recent[column] = (this.#recent[column] ?? 0) + amount;
    }
    return false;
  }

  /** As far as its numbers were rounded. The label is not enough: "Average" is also a grade. */
  #isMean(cells: string[]): boolean {
    const isNear = (amount: number, sum = 0) =>
      Math.abs(amount - sum / this.#rows) <=
      0.5001 * 10 ** -(String(amount).split(".")[1]?.slice(0, 9).length ?? 0);
    const columns = [...indexesIn(cells)].filter((column) => amountOf(cells[column]));
    return (
      this.#rows > 1 &&
      columns.length > 0 &&
      columns.every((column) => isNear(amountOf(cells[column]), this.#all[column]))
    );
  }

  #addsUp(cells: string[]): boolean {
    const isSum = (amount: number, sum = 0) => Math.abs(amount - sum) < Math.abs(amount) * 1e-9;
    // Some columns of a total have a mean or a rate.
    const needed = Math.floor(cells.filter((cell) => amountOf(cell)).length / 2) || 1;
    const matches = (sums: number[]) =>
      cells.filter((cell, column) => isSum(amountOf(cell), sums[column])).length >= needed;
    return this.#rows > 1 && (matches(this.#all) || matches(this.#recent));
  }
}

/** Whether a row after an empty one has one cell, as none above has, and is no heading of further rows. */
export const isNote = (row: Row, above: Row[], next: Row | undefined): boolean =>
  filled(row) === 1 &&
  (!next || filled(next) === 1) &&
  above.length > 0 &&
  above.every((each) => filled(each) > 1);

const MAX_UNIT_CHARS = 16;
const IS_UNIT = /^(\(.*\)|\[.*\]|units?:?|einheit|unité|unidad)$/i;

/** Whether the first row under the header has short words where the rows below have figures, and no value of its own. */
export function isUnits({ cells }: Row, below: Row[]): boolean {
  let [units, others] = [0, 0];
  for (const [column, cell] of cells.entries()) {
    if (!cell || isPlaceholder(cell)) continue;
    if (isFigure(cell) && !isYear(cell) && !IS_UNIT.test(cell)) return false;
    const isShort = cell.length <= MAX_UNIT_CHARS && !isYear(cell);
    if (isShort && hasOnlyFigures(below, column)) units++;
    else if (!IS_UNIT.test(cell)) others++;
  }
  // Beside text, it takes two different words: "Bo,sick,sick" is a row of data.
  return units > 0 && (others === 0 || (units > 1 && new Set(cells.filter(Boolean)).size === units + others));
}
