import type { Quad } from "@rdfjs/types";
import { DataFactory } from "n3";
import { z } from "zod";
import { defineStep } from "../../pipeline/define/step.js";
import { nodeIri } from "../../rdf/iri.js";
import { doc, qm, rdf, schema, xsd } from "../../rdf/vocabulary.js";
import { textInput, type TextPart } from "../text/value.js";
import { sectionsOf } from "./sections.js";
import { split } from "./split.js";
import { tableHeaders } from "./tables.js";
import type { Chunk, ChunksValue } from "./value.js";

export const chunkParams = z
  .strictObject({
    max_chars: z.number().int().min(20).default(2000),
    overlap: z.number().int().nonnegative().default(0),
  })
  .refine(({ max_chars, overlap }) => overlap <= max_chars / 2, {
    path: ["overlap"],
    error: "overlap may be at most half of max_chars",
  });

type ChunkParams = z.infer<typeof chunkParams>;

function* passages(
  parts: TextPart[],
  { max_chars, overlap }: ChunkParams,
): Generator<Omit<Chunk, "iri" | "index">> {
  let heading: string | undefined;
  for (const [index, { text: whole, page, attachment, plain, slide }] of parts.entries()) {
    // A section runs on over a page break, but not into the next slide or attachment.
    if (attachment !== parts[index - 1]?.attachment || slide) heading = undefined;
    for (const next of plain ? [{ text: whole, heading }] : sectionsOf(whole)) {
      heading = next.heading ?? heading;
      const section = [attachment, heading].filter(Boolean).join(": ");
      const place = { ...(page !== undefined && { page }), ...(section && { section }) };
      const headerAt = tableHeaders(next.text);
      for (const { at, ...piece } of split(next.text, max_chars, overlap)) {
        const tableHeader = headerAt(at);
        yield { ...piece, ...place, ...(tableHeader && { tableHeader }) };
      }
    }
  }
}

const named = (iri: string) => DataFactory.namedNode(iri);
const integer = (value: number) => DataFactory.literal(String(value), named(xsd("integer")));

export function* chunkQuads(fileIri: string, chunks: Chunk[]): Generator<Quad> {
  for (const { iri, index, text, page, section, overlap, tableHeader, about } of chunks) {
    const quad = (predicate: string, object: Quad["object"]) =>
      DataFactory.quad(named(iri), named(predicate), object);
    yield quad(rdf("type"), named(doc("Chunk")));
    yield quad(doc("isChunkOf"), named(fileIri));
    yield quad(doc("chunk_index"), integer(index));
    yield quad(doc("content"), DataFactory.literal(text));
    if (about !== undefined) yield quad(schema("about"), named(about));
    if (page !== undefined) yield quad(qm("page"), integer(page));
    if (section !== undefined) yield quad(qm("section"), DataFactory.literal(section));
    if (overlap !== undefined) yield quad(qm("overlap"), integer(overlap));
    if (tableHeader !== undefined) yield quad(qm("tableHeader"), DataFactory.literal(tableHeader));
  }
}

export default defineStep<ChunkParams, ChunksValue>({
  type: "chunk",
  version: "2",
  params: chunkParams,
  takes: ["text"],
  gives: "chunks",

  run({ id, file, inputs, params }) {
    const text = textInput(inputs);
    if (!text) return;
    const chunks = Array.from(passages(text.parts, params), (passage, index) => ({
      iri: nodeIri(file.sha256, id, [
        index,
        passage.text,
        passage.page,
        passage.section,
        ...(passage.overlap ? [passage.overlap] : []),
      ]),
      index,
      ...passage,
    }));
    return { value: { chunks }, quads: chunkQuads(file.iri, chunks) };
  },
});
