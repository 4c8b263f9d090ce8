// Validates the graph, and gives the standard report, with IRIs in place of its blank nodes.
import factory from "@rdfjs/dataset";
import type { DatasetCore, Quad, Term } from "@rdfjs/types";
import { DataFactory, Parser } from "n3";
import Validator from "rdf-validate-shacl";
import type { Reads } from "../ledger/tables/readings.js";
import { hashJson } from "../pipeline/hash.js";
import { parseStatements, toStatement } from "../rdf/canonical.js";
import { splitNquad } from "../rdf/statement.js";
import { rdfs, sh } from "../rdf/vocabulary.js";
import { flattenSubclasses } from "./flat-subclasses.js";
import { covers, membersOf } from "./reads.js";
import type { Derived } from "./task.js";

export async function shaclReport(
  nquads: string[],
  { shapes: ntriples, base }: { shapes: string; base: string },
  loaded: Reads,
): Promise<Derived> {
  const data = factory.dataset(parseStatements(nquads.map((line) => splitNquad(line).triple)));
  // A member of a subclass is a member of the class.
  const subclasses = [...data.match(null, DataFactory.namedNode(rdfs("subClassOf")))];
  const alsoReads = [...new Set(subclasses.map(({ subject }) => membersOf(subject.value)))];
  if (!covers(loaded, alsoReads)) return { triples: [], alsoReads };

  const shapes = new Parser({ format: "N-Triples", blankNodePrefix: "" }).parse(ntriples);
  flattenSubclasses(data, shapes);
  const report = await validate(shapes, data);
  const ofShapes = new Set(shapes.flatMap(({ subject, object }) => [subject.value, object.value]));
  const names = new Map([[report.term.value, `${base}#report`]]);
  const nameOf = (label: string): string => {
    if (ofShapes.has(label)) return `${base}#shape/${label}`;
    if (!names.has(label)) {
      const said = [...report.dataset.match(DataFactory.blankNode(label))].map(({ predicate, object }) =>
        toStatement(DataFactory.quad(predicate, predicate, object), nameOf),
      );
      names.set(label, `${base}#result/${hashJson([...new Set(said)].sort()).slice(0, 32)}`);
    }
    return names.get(label)!;
  };
  const violations = report.results.filter(({ severity }) => severity.value === sh("Violation"));
  return {
    triples: [...new Set([...report.dataset].map((quad: Quad) => toStatement(quad, nameOf)))],
    violations: new Set(violations.map(({ term }: { term: Term }) => nameOf(term.value))).size,
    alsoReads,
  };
}

/**
 * By default the validator takes a node to conform once it has checked it 50 times, which would hide violations by
 * anything that many resources point to. That limit is only needed where recursive shapes meet a cycle in the data.
 */
async function validate(shapes: Quad[], data: DatasetCore) {
  // The library's types leave this option out.
  const unlimited: object = { maxNodeChecks: 0 };
  try {
    return await new Validator(factory.dataset(shapes), unlimited).validate(data);
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return new Validator(factory.dataset(shapes)).validate(data);
  }
}
