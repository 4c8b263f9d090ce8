import { inputValues } from "../../pipeline/process/watch-inputs.js";

export interface Chunk {
  iri: string;
  /** Its place in the file, from 0. */
  index: number;
  /** The same string as its doc:content. */
  text: string;
  /** From `passages`: the subject whose literal it is part of. */
  about?: string;
  /** The page or slide, from 1, where the format has them. */
  page?: number;
  /** The nearest heading above it. In an attachment, the attachment's name comes first. */
  section?: string;
  /** How many code points at the start of its text repeat the chunk before. */
  overlap?: number;
  /** If it begins inside a table, that table's header row. */
  tableHeader?: string;
}

/** The value of the kind "chunks". */
export interface ChunksValue {
  chunks: Chunk[];
}

/** The first input that is a chunks value, whatever its step is called. */
export function chunksInput(inputs: Record<string, unknown>): ChunksValue | undefined {
  return inputValues(inputs).find((value): value is ChunksValue =>
    Array.isArray((value as Partial<ChunksValue> | null)?.chunks),
  );
}
