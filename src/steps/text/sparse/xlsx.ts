import { columnIndex, columnLetters } from "../../table/sheet.js";
import { Grid } from "./grid.js";
import { withChangedParts } from "./zipped.js";

export const ROW_OR_CELL = /<(?:\w+:)?(row|c)(?=[\s/>])[^<>]*>/g;
export const POSITION = /\sr\s*=\s*["']([A-Z]*)(\d+)["']/i;
const MERGE = /<(?:\w+:)?mergeCell\s[^<>]*?([A-Z]{1,3})(\d{1,7}):([A-Z]{1,3})(\d{1,7})[^<>]*\/>/g;
export const DIMENSION = /<(?:\w+:)?dimension\s[^<>]*\/>/;

export const reference = (row: number, column: number): string =>
  `${columnLetters(column).toUpperCase()}${row + 1}`;

/** Follows the tags of rows and cells in order, since one that states no position comes after the last. */
export class Cursor {
  row = -1;
  column = -1;

  moveTo(tag: string, name: string): void {
    const [, letters, digits] = POSITION.exec(tag) ?? [];
    if (digits) this.row = Number(digits) - 1;
    else if (name === "row") this.row++;
    if (name === "row") this.column = -1;
    else this.column = letters ? columnIndex(letters.toUpperCase()) : this.column + 1;
  }
}

function closeUp(sheet: string): string | undefined {
  const grid = new Grid();
  let cursor = new Cursor();
  for (const [tag, name = ""] of sheet.matchAll(ROW_OR_CELL)) {
    cursor.moveTo(tag, name);
    if (name === "c" && !tag.endsWith("/>")) grid.add(cursor.row, cursor.column);
  }
  if (!grid.isSparse()) return undefined;

  cursor = new Cursor();
  return sheet
    .replace(DIMENSION, "")
    .replace(ROW_OR_CELL, (tag, name: string) => {
      cursor.moveTo(tag, name);
      if (tag.endsWith("/>")) return "";
      const row = grid.rows.before(cursor.row);
      const position = name === "row" ? row + 1 : reference(row, grid.columns.before(cursor.column));
      return `${tag.replace(POSITION, "").slice(0, -1)} r="${position}">`;
    })
    .replace(MERGE, (tag, left: string, top: string, right: string, bottom: string) => {
      const to = grid.moved([Number(top) - 1, columnIndex(left), Number(bottom) - 1, columnIndex(right)]);
      if (!to) return "";
      return tag.replace(
        `${left}${top}:${right}${bottom}`,
        `${reference(to[0], to[1])}:${reference(to[2], to[3])}`,
      );
    });
}

export const closeUpXlsx = (bytes: Buffer): Uint8Array => withChangedParts(bytes, /sheet.*\.xml$/i, closeUp);
