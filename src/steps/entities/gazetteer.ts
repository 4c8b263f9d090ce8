// Links the labels of a gazetteer to the user's own IRIs.
import { readGazetteer } from "./gazetteer-file.js";
import { Phrases } from "./phrases.js";
import type { Span } from "./span.js";
import type { Entity } from "./value.js";

interface Sense {
  entity: Entity;
  preferred: boolean;
  /** "WHO" and "IT" are other words in lower case. */
  needsCapitals: boolean;
}

export type Gazetteer = (text: string) => (Span & { entity: Entity })[];

export async function loadGazetteer(paths: readonly string[]): Promise<Gazetteer> {
  const phrases = new Phrases<Sense>();
  const entities = new Map<string, Entity>();
  for (const path of paths) {
    for (const entry of await readGazetteer(path)) {
      // Several rows may give labels to one IRI.
      const entity = entities.get(entry.entity.iri) ?? entry.entity;
      entities.set(entity.iri, entity);
      for (const label of [...entry.preferred, ...entry.others]) {
        const needsCapitals = /^\p{Lu}{1,3}$/u.test(label.trim());
        phrases.add(label, { entity, preferred: entry.preferred.includes(label), needsCapitals });
      }
    }
  }

  return (text) =>
    [...phrases.find(text)].flatMap(({ start, end, values }) => {
      const lower = /\p{Ll}/u.test(text.slice(start, end));
      const senses = values.filter(({ needsCapitals }) => !(needsCapitals && lower));
      const best = senses.some(({ preferred }) => preferred)
        ? senses.filter(({ preferred }) => preferred)
        : senses;
      const entity = best[0]?.entity;
      // A link to the wrong one of two would be worse than none.
      return entity && best.every((sense) => sense.entity === entity) ? [{ start, end, entity }] : [];
    });
}
