// What every method of `relations` finds, and how it is written.
import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { nodeIri } from "../../rdf/iri.js";
import { qm, rdf, schema, xsd } from "../../rdf/vocabulary.js";
import { entityQuads } from "../entities/entity.js";
import type { Entity } from "../entities/value.js";
import type { Evidence } from "../resolve/evidence.js";

/** One with no datatype is a string. */
export interface Literal {
  literal: string;
  datatype?: string;
}

export interface Fact {
  subject: Entity;
  /** An IRI. */
  property: string;
  object: Entity | Literal;
  /** The IRI of the chunk that says so. */
  chunk: string;
  /** The words that say so, exactly as the chunk has them. */
  evidence: string;
  /** From 0 to 1. Only `method: learned` gives one. */
  confidence?: number;
  /** For qm:related: the words that join the two. */
  verb?: string;
  roleName?: string;
  startDate?: Literal;
  endDate?: Literal;
  /** The passage says that it holds no more. */
  ended?: true;
}

/** The value of the kind "facts". */
export interface FactsValue {
  facts: Fact[];
  /** Kept apart, so that a later step which reads `facts` never takes one for current. */
  ended: Fact[];
  /** For `resolve`, which follows this step and so does not see the entities themselves. */
  names: Evidence;
}

export interface Origin {
  sha256: string;
  stepId: string;
  /** What found the facts, such as "patterns". */
  extractor: string;
}

const named = (iri: string) => DataFactory.namedNode(iri);

const literalOf = ({ literal, datatype }: Literal) =>
  DataFactory.literal(literal, datatype ? named(datatype) : undefined);

function detailsOf({ confidence, verb, roleName, startDate, endDate, ended }: Fact): [string, Literal][] {
  const details: Record<string, Literal | undefined> = {
    [qm("confidence")]:
      confidence === undefined ? undefined : { literal: confidence.toFixed(2), datatype: xsd("decimal") },
    [qm("verb")]: verb ? { literal: verb } : undefined,
    [schema("roleName")]: roleName ? { literal: roleName } : undefined,
    [schema("startDate")]: startDate,
    [schema("endDate")]: endDate,
    [qm("ended")]: ended && { literal: "true", datatype: xsd("boolean") },
  };
  return Object.entries(details).filter((detail): detail is [string, Literal] => detail[1] !== undefined);
}

/** Each fact as a statement node that leads back to its passage and, unless it has ended, as a plain triple. */
export function* factQuads(facts: Iterable<Fact>, { sha256, stepId, extractor }: Origin): Generator<Quad> {
  const described = new Set<string>();
  for (const fact of facts) {
    const { subject, property, object, chunk, evidence } = fact;
    for (const entity of [subject, object]) {
      if (!("iri" in entity) || described.has(entity.iri)) continue;
      described.add(entity.iri);
      yield* entityQuads(entity);
    }
    const term = "iri" in object ? named(object.iri) : literalOf(object);
    if (!fact.ended) yield DataFactory.quad(named(subject.iri), named(property), term);

    const details = detailsOf(fact);
    const node = named(
      nodeIri(sha256, stepId, [subject.iri, property, term.id, chunk, evidence, extractor, ...details]),
    );
    const state = (predicate: string, value: Quad["object"]) =>
      DataFactory.quad(node, named(predicate), value);
    yield state(rdf("type"), named(rdf("Statement")));
    yield state(rdf("subject"), named(subject.iri));
    yield state(rdf("predicate"), named(property));
    yield state(rdf("object"), term);
    yield state(qm("chunk"), named(chunk));
    yield state(qm("evidence"), DataFactory.literal(evidence));
    yield state(qm("extractor"), DataFactory.literal(extractor));
    for (const [predicate, value] of details) yield state(predicate, literalOf(value));
  }
}
