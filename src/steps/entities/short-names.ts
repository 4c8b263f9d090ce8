// "Daniel" and "Okwell", in a file that names one Daniel Okwell, are that person.
import { schema } from "../../rdf/vocabulary.js";
import { foldName } from "./entity.js";
import type { Span } from "./span.js";
import type { Entity } from "./value.js";

export interface Passage {
  text: string;
  found: (Span & { entity?: Entity })[];
}

const PERSON = schema("Person");

/** Gives the person whom a name of one word stands for, if only one in these passages has it as first or last name. */
export function fullNames(passages: Passage[]): (text: string, name: Span) => Entity | undefined {
  const bearers = new Map<string, Entity | undefined>();
  for (const { text, found } of passages) {
    for (const { start, end, entity } of found) {
      const words = entity?.class === PERSON ? foldName(text.slice(start, end)).split(" ") : [];
      if (words.length < 2) continue;
      for (const word of [words[0], words.at(-1)] as string[])
        bearers.set(word, !bearers.has(word) || bearers.get(word)?.iri === entity?.iri ? entity : undefined);
    }
  }
  return (text, { start, end }) =>
    // Mrs Okwell is likely to be someone else.
    /\b(?:Mrs|Lady)\.?\s$/i.test(text.slice(Math.max(0, start - 8), start))
      ? undefined
      : bearers.get(foldName(text.slice(start, end)));
}
