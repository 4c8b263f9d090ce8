import type { Chunk } from "../chunk/value.js";

export interface Entity {
  iri: string;
  label: string;
  /** The IRI of its class. One from a gazetteer may have none. */
  class?: string;
}

export interface Mention {
  /** The IRI of one of the value's entities. */
  entity: string;
  /** In UTF-16 units, as `slice` takes them. The graph counts code points. */
  start: number;
  end: number;
  confidence?: number;
}

export interface MentionedChunk extends Chunk {
  /** In reading order. None overlaps another. */
  mentions: Mention[];
}

/** The value of the kind "entities". It has every chunk, so it also serves as a chunks value. */
export interface EntitiesValue {
  entities: Entity[];
  chunks: MentionedChunk[];
  /** The IRIs of the entities that were not found as names: the user's own, identifiers and surrogates. */
  fixed?: string[];
}

/** The first input that is an entities value, whatever its step is called. */
export function entitiesInput(inputs: Record<string, unknown>): EntitiesValue | undefined {
  return Object.values(inputs).find((value): value is EntitiesValue => {
    const { entities, chunks } = (value ?? {}) as Partial<EntitiesValue>;
    return Array.isArray(entities) && Array.isArray(chunks);
  });
}
