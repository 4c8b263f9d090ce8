// Opens a container of any kind. The same bytes always give the same entries in the same order.
import { createReadStream } from "node:fs";
import { readFile } from "node:fs/promises";
import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf } from "../../errors.js";
import { isTar, TAR_BLOCK } from "../media-type/containers.js";
import { TYPES } from "../media-type/names.js";
import { type Check, type Container, damaged, type Entry } from "./entry.js";

const streamOf = ({ content }: Container): Readable =>
  "path" in content ? createReadStream(content.path) : Readable.from([Buffer.from(content)]);

async function* gunzipped(container: Container, check: Check): AsyncGenerator<Buffer> {
  let bytes = 0;
  try {
    const stream = pipeline(streamOf(container), createGunzip({ chunkSize: 1 << 18 }), () => undefined);
    for await (const chunk of stream as AsyncIterable<Buffer>) {
      check({ bytes: (bytes += chunk.length) });
      yield chunk;
    }
  } catch (error) {
    throw codeOf(error)?.startsWith("Z_") ? damaged("a gzip file") : error;
  }
}

async function firstBlock(bytes: AsyncIterable<Buffer>): Promise<Buffer> {
  let block = Buffer.alloc(0);
  for await (const chunk of bytes) if ((block = Buffer.concat([block, chunk])).length >= TAR_BLOCK) break;
  return block;
}

export async function* entriesOf(
  container: Container,
  check: Check = () => undefined,
): AsyncGenerator<Entry> {
  const { mediaType, content } = container;
  const untar = async (bytes: () => AsyncIterable<Buffer>) => (await import("./tar.js")).tarEntries(bytes());
  if (mediaType === TYPES.zip) yield* (await import("./zip.js")).zipEntries(container, check);
  else if (mediaType === TYPES.tar) yield* await untar(() => streamOf(container));
  else if (mediaType === TYPES.gz) {
    // A gzipped TAR is one container, as people think of it.
    const open = () => gunzipped(container, check);
    if (isTar(await firstBlock(open()))) yield* await untar(open);
    else yield { name: "", open };
  } else {
    const bytes = "path" in content ? await readFile(content.path) : Buffer.from(content);
    yield* (await import("./mail.js")).mailEntries(bytes, mediaType);
  }
}
