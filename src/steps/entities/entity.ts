// How an entity is named and described.
import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { foldName, tidyName } from "../../fold.js";
import { encodeName } from "../../rdf/iri.js";
import { rdf, rdfs } from "../../rdf/vocabulary.js";
import type { Entity } from "./value.js";

export { foldName, tidyName };

export const localName = (iri: string): string => /[^/#:]*$/.exec(iri)?.[0] || iri;

export const entityIri = (kind: string, key: string): string =>
  `urn:quadmill:entity:${encodeName(kind)}:${encodeName(key)}`;

/** The entity of this class and name, in any file: urn:quadmill:entity:Organization:acme. */
export function namedEntity(classIri: string, name: string): Entity {
  return { iri: entityIri(localName(classIri), foldName(name)), label: tidyName(name), class: classIri };
}

export function* entityQuads(entity: Entity): Generator<Quad> {
  const state = (predicate: string, object: Quad["object"]) =>
    DataFactory.quad(DataFactory.namedNode(entity.iri), DataFactory.namedNode(predicate), object);
  if (entity.class) yield state(rdf("type"), DataFactory.namedNode(entity.class));
  yield state(rdfs("label"), DataFactory.literal(entity.label));
}
