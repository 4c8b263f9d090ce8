// The variables of a mapping, and the names in a file that they stand for.
import type { Mapping } from "./compile.js";
import { OWN } from "./functions.js";

/** These stand for a column only if one has exactly that name. */
const BUILT_IN = ["ROWNUM", "FILE", "SHEET"];

const variableOf = (title: string) => title.normalize().replace(/[^\p{L}\p{M}\p{N}_]/gu, "_");

/** A header that is typed again may change its case and its spacing. */
const loose = (name: string) => name.toLowerCase().replace(/_+/g, "_").replace(/^_|_$/g, "");

/** Which of the titles the variable may stand for. */
export function indexesOf(name: string, titles: string[]): number[] {
  const where = (test: (variable: string) => boolean) =>
    titles.flatMap((title, index) => (title && test(variableOf(title)) ? [index] : []));
  const exact = where((variable) => variable === name.normalize());
  return exact.length > 0 || BUILT_IN.includes(name)
    ? exact
    : where((variable) => loose(variable) === loose(name.normalize()));
}

export const inputsOf = ({ queries }: Mapping): string[] =>
  [...new Set(queries.flatMap(({ inputs }) => inputs))].filter((name) => !name.startsWith(OWN));

export const isRequired = (name: string, { optional }: Mapping): boolean =>
  !optional.has(name) && !BUILT_IN.includes(name);
