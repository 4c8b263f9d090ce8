// Checks a model's claims against the chunk and the ontology. A server may ignore the schema, and a model may invent.
import { isWellTyped } from "../../rdf/literal.js";
import type { Chunk } from "../chunk/value.js";
import { foldName, namedEntity, tidyName } from "../entities/entity.js";
import type { Entity } from "../entities/value.js";
import type { Fact } from "./facts.js";
import { type Class, LITERAL, type Ontology } from "./llm-ontology.js";
import type { Claim } from "./llm-prompt.js";
import { sentencesOf } from "./sentences.js";
import { type Tenure, tenureOf } from "./tenure.js";
import { wordingOf } from "./wording.js";

const plainQuotes = (text: string) => text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

/** The chunk's own words for a quotation. Models join wrapped lines and straighten quotation marks. */
function quoted(text: string, evidence: string): string | undefined {
  if (!/[\p{L}\p{N}]/u.test(evidence)) return undefined;
  const words = plainQuotes(evidence).trim().split(/\s+/);
  const wanted = words.join(" ");
  // Where each character of the text with single spaces stands in the text itself.
  const places = Array.from(text.matchAll(/\s+|\S/g), ({ index }) => index);
  const at = plainQuotes(text).replace(/\s+/g, " ").indexOf(wanted);
  return at < 0 ? undefined : text.slice(places[at], places[at + wanted.length - 1]! + 1);
}

/** Read from the sentence that the model quoted, so that it is as sure as the quotation. */
function tenureIn(text: string, fact: Fact, claim: Claim, propertyName: string): Tenure {
  const from = text.indexOf(fact.evidence);
  const to = from + fact.evidence.length;
  const sentences = sentencesOf(text).filter(({ start, end }) => start < to && end > from);
  const around = { start: sentences[0]?.start ?? from, end: sentences.at(-1)?.end ?? to };
  const spanOf = (name: string) => {
    const words = quoted(text.slice(around.start, around.end), name);
    const start = words === undefined ? -1 : text.indexOf(words, around.start);
    return words === undefined ? undefined : { start, end: start + words.length };
  };
  const [subject, object] = [spanOf(claim.subject), spanOf(claim.object)];
  return object ? tenureOf(wordingOf(text, around, { subject, object }), fact, propertyName) : {};
}

/** `known` has what an earlier step found in the chunk, by its folded name, so that a gazetteer's IRIs are used. */
export function factsOf(
  claims: Claim[],
  chunk: Chunk,
  ontology: Ontology,
  known: Map<string, Entity>,
): Fact[] {
  const folded = foldName(chunk.text);
  const entity = (name: string, className: string, allowed: Class[]): Entity | undefined => {
    const chosen = allowed.find((each) => each.name === className);
    const key = foldName(name);
    if (!chosen || !key || !folded.includes(key)) return undefined;
    const found = known.get(key);
    const fits = found && (found.class === undefined || chosen.kinds.has(found.class));
    return fits ? { ...found, class: chosen.iri } : namedEntity(chosen.iri, name);
  };
  const literal = (value: string, datatypes: string[] = []) => {
    const datatype = value ? datatypes.find((type) => isWellTyped(value, type)) : undefined;
    return datatype === undefined ? undefined : { literal: value, datatype };
  };

  const facts = new Map<string, Fact>();
  for (const claim of claims) {
    const property = ontology.properties.find(({ name }) => name === claim.property);
    const evidence = quoted(chunk.text, claim.evidence);
    if (!property || !evidence) continue;
    const subject = entity(claim.subject, claim.subject_class, property.subjects);
    const object =
      claim.object_class === LITERAL || property.objects.length === 0
        ? literal(tidyName(claim.object), property.datatypes)
        : entity(claim.object, claim.object_class, property.objects);
    if (!subject || !object) continue;
    const fact = { subject, property: property.iri, object, chunk: chunk.iri, evidence };
    facts.set(JSON.stringify(fact), { ...fact, ...tenureIn(chunk.text, fact, claim, property.name) });
  }
  return [...facts.values()];
}
