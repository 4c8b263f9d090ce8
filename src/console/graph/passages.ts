import { properties } from "./sparql.js";
import { loadThings, type Thing } from "./things.js";

export interface Passage {
  iri: string;
  text: string;
  file?: Thing;
  page?: string;
  section?: string;
  mentions: Thing[];
}

const PARTS = ["doc:content", "doc:isChunkOf", "qm:page", "qm:section", "schema:mentions"];

/** In the order given. */
export async function loadPassages(chunks: string[], signal: AbortSignal): Promise<Passage[]> {
  const of = await properties(chunks, PARTS, signal);
  const linked = chunks.flatMap((iri) => [...of(iri, "doc:isChunkOf"), ...of(iri, "schema:mentions")]);
  const things = await loadThings(linked, signal);
  return chunks.map((iri) => ({
    iri,
    text: of(iri, "doc:content")[0] ?? "",
    file: of(iri, "doc:isChunkOf").map(things)[0],
    page: of(iri, "qm:page")[0],
    section: of(iri, "qm:section")[0],
    mentions: of(iri, "schema:mentions").map(things),
  }));
}
