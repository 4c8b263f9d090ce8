// A file's bytes, out of its gzip if it has one.
import type { Size } from "../../config/units.js";
import type { StepContext } from "../../pipeline/define/step.js";
import { mediaTypeOf, SNIFF_BYTES } from "../media-type.js";
import { TYPES } from "../media-type/names.js";
import { unpacked } from "../rdf/content.js";
import { type Bytes, OpenFiles } from "./bytes.js";
import { type Batches, limitOf } from "./limits.js";

export interface Content {
  bytes: Bytes;
  mediaType: string;
  keep: OpenFiles["keep"];
}

/** The content can be read until `read` has given its last batch. */
export async function* withContent(
  { file, params, tempPath }: StepContext<{ max_size: Size }>,
  read: (content: Content) => Batches,
): Batches {
  const limit = limitOf(params, "max_size");
  limit(file.size);
  const open = new OpenFiles(tempPath);
  try {
    const isPacked = file.mediaType === TYPES.gz;
    const bytes = await (isPacked ? open.keep(unpacked(file, limit)) : open.bytesOf(file));
    const mediaType = isPacked ? sniffed(bytes) : file.mediaType;
    yield* read({ bytes, mediaType, keep: (chunks) => open.keep(chunks) });
  } finally {
    open.close();
  }
}

/** A step does not know the file's name, so what a gzip holds is known only by its content. */
function sniffed(bytes: Bytes): string {
  const size = bytes.length;
  const [head, tail] = [
    bytes.subarray(0, SNIFF_BYTES),
    bytes.subarray(Math.max(0, size - SNIFF_BYTES), size),
  ];
  return mediaTypeOf({ name: "", size, head, tail });
}
