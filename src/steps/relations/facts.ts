// What every method of `relations` finds, and how it is written.
import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { nodeIri } from "../../rdf/iri.js";
import { qm, rdf } from "../../rdf/vocabulary.js";
import { entityQuads } from "../entities/entity.js";
import type { Entity } from "../entities/value.js";

export interface Fact {
  subject: Entity;
  /** An IRI. */
  property: string;
  /** A literal with no datatype is a string. */
  object: Entity | { literal: string; datatype?: string };
  /** The IRI of the chunk that says so. */
  chunk: string;
  /** The words that say so, exactly as the chunk has them. */
  evidence: string;
}

/** The value of the kind "facts". */
export interface FactsValue {
  facts: Fact[];
}

export interface Origin {
  sha256: string;
  stepId: string;
  /** What found the facts, such as "patterns". */
  extractor: string;
}

const named = (iri: string) => DataFactory.namedNode(iri);

/** Each fact as a plain triple, and as a statement node that leads back to its passage. */
export function* factQuads(facts: Iterable<Fact>, { sha256, stepId, extractor }: Origin): Generator<Quad> {
  const described = new Set<string>();
  for (const { subject, property, object, chunk, evidence } of facts) {
    for (const entity of [subject, object]) {
      if (!("iri" in entity) || described.has(entity.iri)) continue;
      described.add(entity.iri);
      yield* entityQuads(entity);
    }
    const term =
      "iri" in object
        ? named(object.iri)
        : DataFactory.literal(object.literal, object.datatype ? named(object.datatype) : undefined);
    yield DataFactory.quad(named(subject.iri), named(property), term);

    const node = named(nodeIri(sha256, stepId, [subject.iri, property, term.id, chunk, evidence, extractor]));
    const state = (predicate: string, value: Quad["object"]) =>
      DataFactory.quad(node, named(predicate), value);
    yield state(rdf("type"), named(rdf("Statement")));
    yield state(rdf("subject"), named(subject.iri));
    yield state(rdf("predicate"), named(property));
    yield state(rdf("object"), term);
    yield state(qm("chunk"), named(chunk));
    yield state(qm("evidence"), DataFactory.literal(evidence));
    yield state(qm("extractor"), DataFactory.literal(extractor));
  }
}
