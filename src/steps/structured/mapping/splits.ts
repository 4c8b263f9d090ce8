// apf:strSplit, which gives a solution for each part of a cell.
import type { Triple } from "sparqljs";
import { PREFIXES } from "../../../rdf/vocabulary.js";
import { APF } from "./functions.js";

export interface Split {
  column: string;
  separator: RegExp;
  target: string;
}

/** `?part apf:strSplit (?column ",")`, which the parser has spelled out as a list. */
export function splitsOf(triples: Triple[]): Split[] {
  const next = (node: unknown, name: string) =>
    triples.find(
      ({ subject, predicate }) =>
        subject.equals(node as never) && (predicate as { value?: string }).value === PREFIXES.rdf + name,
    )?.object;
  const calls = triples.filter(
    ({ predicate }) => (predicate as { value?: string }).value === `${APF}strSplit`,
  );
  if (triples.length !== calls.length * 5) {
    throw new Error(
      "a triple pattern in WHERE has nothing to match: a mapping sees only the row, through its variables",
    );
  }
  return calls.map(({ subject, object }) => {
    const [column, separator] = [next(object, "first"), next(next(object, "rest"), "first")];
    if (
      subject.termType !== "Variable" ||
      column?.termType !== "Variable" ||
      separator?.termType !== "Literal"
    ) {
      throw new Error('write apf:strSplit as ?part apf:strSplit (?column ",")');
    }
    return { column: column.value, separator: new RegExp(separator.value), target: subject.value };
  });
}

export const partsOf = (cell: string, { separator }: Split): string[] =>
  cell.split(separator).filter(Boolean);
