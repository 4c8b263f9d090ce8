// Chunks of the text that another step's quads hold, such as a ticket's description.
import type { Quad } from "@rdfjs/types";
import { z } from "zod";
import { defineStep } from "../../pipeline/define/step.js";
import { nodeIri } from "../../rdf/iri.js";
import { qm } from "../../rdf/vocabulary.js";
import { split } from "../chunk/split.js";
import { chunkParams, chunkQuads } from "../chunk/step.js";
import type { Chunk, ChunksValue } from "../chunk/value.js";
import { iriParam } from "../entities/iri-param.js";

const passagesParams = chunkParams.safeExtend({
  properties: z
    .array(iriParam, { error: "expected a list of properties, such as [schema:description]" })
    .min(1),
});

/** By subject, in the order in which subjects come, and then by property. A repeated triple counts once. */
async function literalsOf(batches: AsyncIterable<Quad[]>, properties: string[]) {
  const bySubject = new Map<string, Set<string>[]>();
  let isEmpty = true;
  for await (const batch of batches) {
    for (const { subject, predicate, object } of batch) {
      isEmpty &&= predicate.value === qm("unread");
      const index = properties.indexOf(predicate.value);
      if (index < 0 || object.termType !== "Literal") continue;
      const texts = bySubject.get(subject.value) ?? properties.map(() => new Set<string>());
      bySubject.set(subject.value, texts);
      texts[index]!.add(object.value.replace(/\r\n?/g, "\n"));
    }
  }
  return { bySubject, isEmpty };
}

export default defineStep<z.infer<typeof passagesParams>, ChunksValue>({
  type: "passages",
  version: "1",
  params: passagesParams,
  takes: ["quads"],
  gives: "chunks",

  async run(context) {
    const { file, params, quads, warn } = context;
    const { bySubject, isEmpty } = await literalsOf(quads(), params.properties);
    if (bySubject.size === 0) {
      const message = "the steps before it give no text under any of its properties.";
      return isEmpty ? undefined : warn({ code: "no_passages", message });
    }
    const chunks: Chunk[] = [];
    for (const [about, texts] of bySubject) {
      for (const text of new Set(texts.flatMap((each) => [...each]))) {
        for (const piece of split(text, params.max_chars, params.overlap)) {
          const index = chunks.length;
          const iri = nodeIri(file.sha256, context.id, [index, piece.text, about, piece.overlap]);
          chunks.push({ iri, index, about, ...piece });
        }
      }
    }
    return { value: { chunks }, quads: chunkQuads(file.iri, chunks) };
  },
});
