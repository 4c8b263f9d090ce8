import { isIri, properties, ref, select } from "./sparql.js";
import { loadThings, type Thing } from "./things.js";

export interface Passage {
  iri: string;
  text: string;
  /** Its place in its file, from 0. */
  index: number;
  file?: Thing;
  page?: string;
  section?: string;
  mentions: Thing[];
}

const PARTS = ["doc:content", "doc:isChunkOf", "doc:chunk_index", "qm:page", "qm:section", "schema:mentions"];

/** `pattern` binds ?chunk, and may order the chunks by binding ?file and ?index. */
export async function loadPassages(pattern: string, limit: number, signal: AbortSignal): Promise<Passage[]> {
  const rows = await select<"chunk">(
    `SELECT DISTINCT ?chunk { ${pattern} } ORDER BY ?file ?index ?chunk LIMIT ${limit}`,
    signal,
  );
  const chunks = rows.map(({ chunk }) => chunk.value);
  const of = await properties(chunks, PARTS, signal);
  const linked = chunks.flatMap((iri) => [...of(iri, "doc:isChunkOf"), ...of(iri, "schema:mentions")]);
  const things = await loadThings(linked, signal);
  return chunks.map((iri) => ({
    iri,
    text: of(iri, "doc:content")[0] ?? "",
    index: Number(of(iri, "doc:chunk_index")[0] ?? 0),
    file: of(iri, "doc:isChunkOf").map(things)[0],
    page: of(iri, "qm:page")[0],
    section: of(iri, "qm:section")[0],
    mentions: of(iri, "schema:mentions").map(things),
  }));
}

/** Several steps may each cut a file into passages, with the same numbers. */
const MAX_CUTS = 4;

/** A file's passages around one, which is given by its IRI or its number from 1. Without it, those at the start. */
export async function loadText(
  file: string,
  passage = "",
  { before, after }: { before: number; after: number },
  signal: AbortSignal,
): Promise<{ passages: Passage[]; count: number; chosen?: string }> {
  const inFile = `?chunk doc:isChunkOf ${ref(file)} ; doc:chunk_index ?index`;
  const number = /^\d{1,9}$/.test(passage) ? Number(passage) : 0;
  const isChosen = isIri(passage) ? `?chunk = ${ref(passage)}` : `?index = ${number - 1}`;
  const [[extent], [chosen]] = await Promise.all([
    select<"last">(`SELECT (MAX(?index) AS ?last) { ${inFile} }`, signal),
    passage
      ? select<"chunk" | "index">(`SELECT ?chunk ?index { ${inFile} FILTER (${isChosen}) } LIMIT 1`, signal)
      : [],
  ]);
  const at = Number(chosen?.index.value ?? 0);
  const near = `${inFile} FILTER (?index >= ${at - before} && ?index <= ${at + after})`;
  return {
    passages: await loadPassages(near, (before + 1 + after) * MAX_CUTS, signal),
    count: Number(extent?.last?.value ?? -1) + 1,
    chosen: chosen?.chunk.value,
  };
}
