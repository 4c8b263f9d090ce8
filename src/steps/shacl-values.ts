// A guard sees quads as they are published, with literals in canonical form. Shapes are put into the same form, or
// nothing could satisfy `sh:datatype xsd:int` or `sh:in (2.50)`.
import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { parseStatements } from "../rdf/canonical.js";
import { typedTerm } from "../rdf/literal.js";
import { rdf, xsd } from "../rdf/vocabulary.js";

export const SH = "http://www.w3.org/ns/shacl#";

const signed = (bits: bigint) => [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n];
const unsigned = (bits: bigint) => [0n, 2n ** bits - 1n];

/** The least and the greatest value of each type that is published as xsd:integer. */
const RANGES = new Map(
  Object.entries({
    byte: signed(8n),
    short: signed(16n),
    int: signed(32n),
    long: signed(64n),
    unsignedByte: unsigned(8n),
    unsignedShort: unsigned(16n),
    unsignedInt: unsigned(32n),
    unsignedLong: unsigned(64n),
    positiveInteger: [1n],
    nonNegativeInteger: [0n],
    negativeInteger: [undefined, -1n],
    nonPositiveInteger: [undefined, 0n],
  }).map(([name, range]) => [xsd(name), range]),
);

export function spelledByValue(shapes: Quad[]): Quad[] {
  const languages = listCells(shapes, `${SH}languageIn`);
  return shapes.flatMap((original): Quad[] => {
    const { subject, predicate, object } = original;
    if (predicate.value === `${SH}datatype`) return datatypeConstraints(original);
    if (object.termType !== "Literal" || object.language) return [original];
    const text = languages.has(subject.value) ? object.value.toLowerCase() : object.value;
    const [spelled] = parseStatements([`<urn:s> <urn:p> ${typedTerm(text, object.datatype.value)}`]);
    return [DataFactory.quad(subject, predicate, spelled!.object)];
  });
}

function datatypeConstraints(original: Quad): Quad[] {
  const { subject, predicate, object } = original;
  if (object.value === xsd("dateTimeStamp"))
    return [DataFactory.quad(subject, predicate, DataFactory.namedNode(xsd("dateTime")))];
  const range = RANGES.get(object.value);
  if (!range) return [original];
  const integer = DataFactory.namedNode(xsd("integer"));
  const bounds = ["minInclusive", "maxInclusive"].flatMap((name, end) =>
    range[end] === undefined
      ? []
      : DataFactory.quad(
          subject,
          DataFactory.namedNode(SH + name),
          DataFactory.literal(`${range[end]}`, integer),
        ),
  );
  return [DataFactory.quad(subject, predicate, integer), ...bounds];
}

/** The nodes of the lists that are values of that predicate. */
function listCells(quads: Quad[], predicate: string): Set<string> {
  const having = (iri: string) => quads.filter((found) => found.predicate.value === iri);
  const rest = new Map(having(rdf("rest")).map(({ subject, object }) => [subject.value, object.value]));
  const cells = new Set(having(predicate).map(({ object }) => object.value));
  for (const cell of cells) cells.add(rest.get(cell) ?? cell);
  return cells;
}
