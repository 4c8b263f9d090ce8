import { readContexts } from "../json/contexts.js";
import { readRecords } from "../json/json-ld.js";
import { recordsOf } from "../json/records.js";
import { type Batches, limitOf } from "../structured/limits.js";
import { decodeInPieces } from "../text/decode.js";
import type { RdfParams, ReadOptions } from "./params.js";

/** In memory, since an object's @context may come after all that it explains. */
export async function* readJsonLd(
  bytes: AsyncIterable<Buffer>,
  params: RdfParams,
  options: ReadOptions,
): Batches {
  const limit = limitOf(params, "max_jsonld_size");
  const chunks = [];
  let size = 0;
  for await (const chunk of bytes) {
    limit((size += chunk.length));
    chunks.push(chunk);
  }
  const contexts = await readContexts(params.contexts);
  yield* readRecords(recordsOf(decodeInPieces(Buffer.concat(chunks.splice(0))), false), {
    ...options,
    contexts,
  });
}
