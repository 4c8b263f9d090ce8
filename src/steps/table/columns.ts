// Which column each variable of a mapping stands for.
import { PermanentError } from "../../errors.js";
import { OWN } from "./functions.js";
import type { Mapping } from "./mapping.js";
import { columnLetters, type Table } from "./sheet.js";

/** These stand for a column only if one has exactly that name. */
const BUILT_IN = ["ROWNUM", "FILE", "SHEET"];

const variableOf = (title: string) => title.normalize().replace(/[^\p{L}\p{M}\p{N}_]/gu, "_");

/** A header that is typed again may change its case and its spacing. */
const loose = (name: string) => name.toLowerCase().replace(/_+/g, "_").replace(/^_|_$/g, "");

function indexesOf(name: string, titles: string[]): number[] {
  const where = (test: (variable: string) => boolean) =>
    titles.flatMap((title, index) => (title && test(variableOf(title)) ? [index] : []));
  const exact = where((variable) => variable === name.normalize());
  return exact.length > 0 || BUILT_IN.includes(name)
    ? exact
    : where((variable) => loose(variable) === loose(name.normalize()));
}

/** Under a header, only a column with no name goes by its letters. */
function positionOf(name: string, titles: string[]): number[] {
  const unnamed = titles.length > 0 ? titles : Array<string>(26 * 27).fill("");
  return unnamed.flatMap((title, index) => (!title && columnLetters(index) === name ? [index] : []));
}

const inputsOf = ({ queries }: Mapping) =>
  [...new Set(queries.flatMap(({ inputs }) => inputs))].filter((name) => !name.startsWith(OWN));

const isRequired = (name: string, { optional }: Mapping) => !optional.has(name) && !BUILT_IN.includes(name);

/** Whether this row names some of the mapping's columns, and has all that it requires. */
export function hasColumns(cells: string[], mapping: Mapping): boolean {
  const names = inputsOf(mapping);
  const isNamed = (name: string) => indexesOf(name, cells).length > 0;
  return (
    names.some(isNamed) &&
    names.every((name) => !isRequired(name, mapping) || isNamed(name) || positionOf(name, cells).length > 0)
  );
}

export function columnsOf({ columns: titles, sheet }: Table, mapping: Mapping): Map<string, number> {
  const columns = new Map<string, number>();
  const missing = [];
  const table = sheet.name === undefined ? "the table" : `the sheet ${JSON.stringify(sheet.name)}`;
  for (const name of inputsOf(mapping)) {
    const named = indexesOf(name, titles);
    const [index, other] = named.length > 0 ? named : positionOf(name, titles);
    if (other !== undefined) {
      throw new PermanentError(
        "ambiguous_table",
        `${table} has more than one column for the mapping's ?${name}. Rename one.`,
      );
    }
    if (index !== undefined) columns.set(name, index);
    else if (isRequired(name, mapping)) missing.push(`?${name}`);
  }
  if (missing.length === 0) return columns;
  throw new PermanentError(
    "missing_column",
    `${table} has no column for the mapping's ${missing.join(", ")}. Check its header, or leave the file out with the step's include.`,
  );
}
