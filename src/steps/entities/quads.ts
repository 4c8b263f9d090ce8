import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { nodeIri } from "../../rdf/iri.js";
import { qm, rdf, schema, xsd } from "../../rdf/vocabulary.js";
import { entityQuads } from "./entity.js";
import type { EntitiesValue } from "./value.js";

const named = (iri: string) => DataFactory.namedNode(iri);
const number = (value: number, type: string) => DataFactory.literal(String(value), named(xsd(type)));

export function* linkQuads({ entities, chunks }: EntitiesValue): Generator<Quad> {
  for (const entity of entities) yield* entityQuads(entity);
  for (const { iri, mentions } of chunks) {
    for (const entity of new Set(mentions.map((mention) => mention.entity))) {
      yield DataFactory.quad(named(iri), named(schema("mentions")), named(entity));
    }
  }
}

export function* mentionQuads({ chunks }: EntitiesValue, sha256: string, stepId: string): Generator<Quad> {
  for (const { iri, text, mentions } of chunks) {
    // SPARQL's SUBSTR counts code points. Mentions are in order, so the text is counted once.
    let [units, points] = [0, 0];
    const codePoints = (offset: number) => (points += [...text.slice(units, (units = offset))].length);

    for (const { entity, confidence, ...span } of mentions) {
      const [start, end] = [codePoints(span.start), codePoints(span.end)];
      const node = named(nodeIri(sha256, stepId, [iri, entity, start, end, confidence]));
      const state = (predicate: string, object: Quad["object"]) =>
        DataFactory.quad(node, named(predicate), object);
      yield state(rdf("type"), named(qm("Mention")));
      yield state(qm("chunk"), named(iri));
      yield state(qm("entity"), named(entity));
      yield state(qm("start"), number(start, "integer"));
      yield state(qm("end"), number(end, "integer"));
      if (confidence !== undefined) yield state(qm("confidence"), number(confidence, "decimal"));
    }
  }
}
