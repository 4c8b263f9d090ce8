// Reads a rule's files, and gives the task for a worker.
import type { Quad, Term } from "@rdfjs/types";
import { DataFactory, Writer } from "n3";
import { ruleIri } from "../config/rule-schema.js";
import { messageOf, Refusal } from "../errors.js";
import type { Reads } from "../ledger/tables/readings.js";
import { rdf, rdfs, sh } from "../rdf/vocabulary.js";
import { readShapes } from "../steps/shacl.js";
import { type Rule, textsOf } from "./definition.js";
import { LEVELS } from "./entailments.js";
import { checkQuery } from "./query-check.js";
import { membersOf, readOf } from "./reads.js";
import type { Task } from "./task.js";

/** `reads` is what it reads whatever the data. Throws the Refusal "invalid_rule". */
export async function compileRule(rule: Rule): Promise<{ task: Task; reads: Reads }> {
  if (rule.infer) return { task: { kind: "infer", level: rule.infer }, reads: LEVELS[rule.infer].schema };
  const [text] = textsOf(rule);
  const base = ruleIri(rule.name);
  try {
    if (rule.construct)
      return { task: { kind: "construct", sparql: text!, base }, reads: checkQuery(text!, "CONSTRUCT") };
    const shapes = numbered(await readShapes({ shapes: rule.files }, "shacl"));
    const ntriples = new Writer({ format: "N-Triples" }).quadsToString(shapes);
    return { task: { kind: "shacl", shapes: ntriples, base }, reads: readsOfShapes(shapes) };
  } catch (cause) {
    const place = rule.construct ? `${rule.files[0]}: ` : "";
    throw new Refusal("invalid_rule", place + messageOf(cause), { cause });
  }
}

/** The parser's labels for blank nodes depend on what else it has parsed, and they end up in the report. */
function numbered(quads: Quad[]): Quad[] {
  const labels = new Map<string, string>();
  const relabel = <T extends Term>(term: T) => {
    if (term.termType !== "BlankNode") return term;
    if (!labels.has(term.value)) labels.set(term.value, `s${labels.size + 1}`);
    return DataFactory.blankNode(labels.get(term.value));
  };
  return quads.map(({ subject, predicate, object }) =>
    DataFactory.quad(relabel(subject), predicate, relabel(object)),
  );
}

/** Any IRI in the shapes may be a property in a path, or a class. Only a closed shape looks at other properties. */
function readsOfShapes(shapes: Quad[]): Reads {
  if (shapes.some(({ predicate, object }) => predicate.value === sh("closed") && object.value !== "false"))
    return "all";
  const iris = shapes
    .flatMap(({ subject, predicate, object }) =>
      predicate.value === rdf("type") ? subject : [subject, object],
    )
    .flatMap((term) => (term.termType === "NamedNode" ? term.value : []));
  return [...new Set([readOf(rdfs("subClassOf")), ...iris.flatMap((iri) => [readOf(iri), membersOf(iri)])])];
}
