// Which column each variable of a mapping stands for.
import { PermanentError } from "../../errors.js";
import type { Mapping } from "../structured/mapping/compile.js";
import { indexesOf, inputsOf, isRequired } from "../structured/mapping/variables.js";
import { columnLetters, type Table } from "./sheet.js";

/** Under a header, only a column with no name goes by its letters. */
function positionOf(name: string, titles: string[]): number[] {
  const unnamed = titles.length > 0 ? titles : Array<string>(26 * 27).fill("");
  return unnamed.flatMap((title, index) => (!title && columnLetters(index) === name ? [index] : []));
}

/** Whether this row names some of the mapping's columns, and has all that it requires. */
export function hasColumns(cells: string[], mapping: Mapping): boolean {
  const names = inputsOf(mapping);
  const isNamed = (name: string) => indexesOf(name, cells).length > 0;
  return (
    names.some(isNamed) &&
    names.every((name) => !isRequired(name, mapping) || isNamed(name) || positionOf(name, cells).length > 0)
  );
}

const nameOf = ({ sheet }: Table) =>
  sheet.name === undefined ? "the table" : `the sheet ${JSON.stringify(sheet.name)}`;

export function columnsOf(
  table: Table,
  mapping: Mapping,
): { columns: Map<string, number>; missing: string[] } {
  const titles = table.columns;
  const columns = new Map<string, number>();
  const missing = [];
  for (const name of inputsOf(mapping)) {
    const named = indexesOf(name, titles);
    const [index, other] = named.length > 0 ? named : positionOf(name, titles);
    if (other !== undefined) {
      throw new PermanentError(
        "ambiguous_table",
        `${nameOf(table)} has more than one column for the mapping's ?${name}. Rename one.`,
      );
    }
    if (index !== undefined) columns.set(name, index);
    else if (isRequired(name, mapping)) missing.push(`?${name}`);
  }
  return { columns, missing };
}

export function missingColumns(table: Table, missing: string[]): Error {
  return new PermanentError(
    "missing_column",
    `${nameOf(table)} has no column for the mapping's ${missing.join(", ")}. Check its header, or leave the file out with the step's include.`,
  );
}
