// The validator finds a class's subclasses by recursion, at every check. That never ends on a cycle, such as two
// equivalent classes, and takes exponential time on a hierarchy that inference has closed.
import type { DatasetCore, Quad, Term } from "@rdfjs/types";
import { DataFactory } from "n3";
import { rdf, rdfs } from "../rdf/vocabulary.js";

const SUBCLASS = DataFactory.namedNode(rdfs("subClassOf"));
const TYPE = DataFactory.namedNode(rdf("type"));

/**
 * Has the dataset answer "what is a subclass of this?" with all those at any depth that have members, and with none
 * when it is asked again about a term of that answer. It is left alone if the shapes have rdfs:subClassOf in a path.
 */
export function flattenSubclasses(data: DatasetCore, shapes: Quad[]): void {
  if (shapes.some(({ object }) => SUBCLASS.equals(object))) return;
  const match = data.match.bind(data);
  const answers = new Map<string, DatasetCore>();
  const answered = new WeakSet<Term>();
  // The validator only iterates over an answer, and a real dataset would not keep the terms' identity.
  const asDataset = (quads: Quad[]) => quads as unknown as DatasetCore;

  const subclassesOf = (top: string): DatasetCore => {
    const found = new Set([top]);
    for (const iri of found)
      for (const { subject } of match(null, SUBCLASS, DataFactory.namedNode(iri))) found.add(subject.value);
    const terms = [...found].map((iri) => DataFactory.namedNode(iri));
    const withMembers = terms.filter((term) => match(null, TYPE, term).size > 0);
    for (const term of withMembers) answered.add(term);
    return asDataset(withMembers.map((term) => DataFactory.quad(term, SUBCLASS, DataFactory.namedNode(top))));
  };

  data.match = (subject, predicate, object, graph) => {
    if (subject || object?.termType !== "NamedNode" || !predicate?.equals(SUBCLASS))
      return match(subject, predicate, object, graph);
    if (answered.has(object)) return asDataset([]);
    if (!answers.has(object.value)) answers.set(object.value, subclassesOf(object.value));
    return answers.get(object.value)!;
  };
}
