// The XML parts of a workbook, by their paths in lower case.
import { Readable } from "node:stream";
import yauzl from "yauzl";
import { PermanentError } from "../../../errors.js";
import { asBuffer, type Bytes, chunksOf, wholeOf } from "../../structured/bytes.js";
import type { Content } from "../../structured/content.js";
import type { Limit } from "../../structured/limits.js";
import { entriesOf, unpackedSize } from "../../text/zip.js";

type Source = Pick<Content, "bytes" | "keep">;

const IS_XML = /\.(xml|rels)$/i;

const pathOf = (name: string) => name.replaceAll("\\", "/").toLowerCase();

class BytesReader extends yauzl.RandomAccessReader {
  constructor(private readonly bytes: Bytes) {
    super();
  }

  override _readStreamForRange(start: number, end: number): Readable {
    const range: Bytes = {
      length: end - start,
      subarray: (from, to) => this.bytes.subarray(start + from, Math.min(start + to, end)),
    };
    return Readable.from(chunksOf(range), { objectMode: false });
  }
}

async function streamed({ bytes, keep }: Source, limit: Limit): Promise<Map<string, Bytes>> {
  const zip = await yauzl.fromRandomAccessReaderPromise(new BytesReader(bytes), bytes.length, {
    autoClose: false,
  });
  const entries = [];
  for await (const entry of zip.eachEntry()) entries.push(entry);
  // yauzl holds each entry to the size that it states.
  limit(entries.reduce((sum, { uncompressedSize }) => sum + uncompressedSize, 0));
  const parts = new Map<string, Bytes>();
  for (const entry of entries.filter(({ fileName }) => IS_XML.test(fileName)))
    parts.set(pathOf(entry.fileName), await keep(await zip.openReadStreamPromise(entry)));
  return parts;
}

function inMemory(bytes: Buffer, limit: Limit): Map<string, Bytes> {
  limit(unpackedSize(bytes));
  return new Map(
    Object.entries(entriesOf(bytes, IS_XML)).map(([name, part]) => [pathOf(name), asBuffer(part)]),
  );
}

export async function partsOf(content: Source, limit: Limit): Promise<Map<string, Bytes>> {
  try {
    return await streamed(content, limit);
  } catch (error) {
    // A full disk is no fault of the file.
    if (error instanceof PermanentError || (error as NodeJS.ErrnoException).syscall) throw error;
    // yauzl refuses some files that spreadsheet programs open, such as one with bytes after its end.
    return inMemory(wholeOf(content.bytes), limit);
  }
}
