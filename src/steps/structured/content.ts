// A file in memory, out of its gzip if it has one.
import { buffer } from "node:stream/consumers";
import type { Size } from "../../config/units.js";
import type { StepFile } from "../../pipeline/define/step.js";
import { mediaTypeOf, SNIFF_BYTES } from "../media-type.js";
import { TYPES } from "../media-type/names.js";
import { unpacked } from "../rdf/content.js";
import { limitOf } from "./limits.js";

/** A step does not know the file's name, so what a gzip holds is known only by its content. */
export async function contentOf(
  file: StepFile,
  params: { max_size: Size },
): Promise<{ bytes: Buffer; mediaType: string }> {
  const limit = limitOf(params, "max_size");
  limit(file.size);
  if (file.mediaType !== TYPES.gz) return { bytes: await file.bytes(), mediaType: file.mediaType };
  const bytes = await buffer(unpacked(file, limit));
  const [head, tail] = [bytes.subarray(0, SNIFF_BYTES), bytes.subarray(-SNIFF_BYTES)];
  return { bytes, mediaType: mediaTypeOf({ name: "", size: bytes.length, head, tail }) };
}
