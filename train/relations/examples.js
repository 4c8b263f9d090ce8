// Turns labelled texts into examples. An example is a bag: every place where two things meet, for one property.
// It is true if any of those places says so, since the data seldom tells which.
import { schema } from "../../dist/rdf/vocabulary.js";
import { namedEntity } from "../../dist/steps/entities/entity.js";
import { withoutOverlaps } from "../../dist/steps/entities/span.js";
import entitiesStep from "../../dist/steps/entities/step.js";
import { hashText } from "../../dist/steps/learned/hash.js";
import { featuresOf } from "../../dist/steps/relations/learned/features.js";
import { pairsOf } from "../../dist/steps/relations/learned/pairs.js";
import { read } from "../../dist/steps/relations/learned/references.js";

const CLASSES = { P: schema("Person"), O: schema("Organization"), L: schema("Place") };

export const overlap = (a, b) => a.start < b.end && b.start < a.end;

/** What the step `entities` makes of a text. */
export async function tagged(text, given = {}) {
  const { value } = await entitiesStep.run({
    id: "entities",
    file: { sha256: "0".repeat(64) },
    inputs: { chunk: { chunks: [{ iri: "urn:chunk", index: 0, text }] } },
    params: entitiesStep.params.parse(given),
    signal: new AbortController().signal,
  });
  return value;
}

/** The value with these names, each `{ start, end, kind, label? }`, and those of `base` that overlap none of them. */
export function withNames(text, names, base) {
  const entities = new Map(base?.entities.map((entity) => [entity.iri, entity]));
  const given = names.map(({ start, end, kind, label = text.slice(start, end) }) => {
    const entity = namedEntity(CLASSES[kind], label);
    entities.set(entity.iri, entity);
    return { start, end, entity: entity.iri };
  });
  const mentions = withoutOverlaps([...given, ...(base?.chunks[0].mentions ?? [])]);
  return { entities: [...entities.values()], chunks: [{ iri: "urn:chunk", index: 0, text, mentions }] };
}

/**
 * `labeller` is given a function from a span to the keys of the arguments there. It returns a function of a property's name and
 * two keys, which gives a weight: above 0 for a fact, below 0 for none, and 0 where the data does not say.
 */
export function examplesOf(value, labeller, { asArticle = false } = {}) {
  const reading = read(value);
  const tokens = reading.sentences.flatMap((sentence) => sentence.tokens).filter(({ argument }) => argument);
  const label = labeller((span) =>
    tokens.filter((token) => overlap(token, span)).map(({ argument }) => argument.key),
  );
  const bags = new Map();
  for (const pair of pairsOf(asArticle ? reading : { sentences: reading.sentences })) {
    let hashes;
    for (const { property, head, subject, object } of pair.candidates) {
      const keys = [subject.argument.key, object.argument.key];
      const forward = label(property.name, ...keys, pair);
      const weight =
        property.symmetric && forward <= 0 && label(property.name, keys[1], keys[0], pair) > 0 ? 1 : forward;
      if (!weight) continue;
      hashes ??= Int32Array.from(featuresOf(pair), hashText);
      const id = [property.name, ...(property.symmetric ? keys.sort() : keys)].join(" ");
      if (!bags.has(id))
        bags.set(id, { isTrue: weight > 0, weight: Math.abs(weight), asArticle, places: [] });
      bags.get(id).places.push({ hashes, head });
    }
  }
  return [...bags.values()];
}

/** Facts whose ends are spans, or lists of spans, as a set of "property subject object" with the arguments' keys. */
export function keyed(facts, keysAt) {
  const keys = (end) => [end].flat().flatMap(keysAt);
  return new Set(
    facts.flatMap(({ subject, property, object }) =>
      keys(subject).flatMap((from) => keys(object).map((to) => `${property} ${from} ${to}`)),
    ),
  );
}
