import { isUtf8 } from "node:buffer";
import { crc32 } from "node:zlib";
import yauzl from "yauzl";
import {
  type Check,
  type Container,
  damaged,
  damagedEntry,
  type Entry,
  isFinderData,
  LINK,
} from "./entry.js";

const UTF8_FLAG = 0x800;
const [STORED, DEFLATED] = [0, 8];
const [FILE_TYPE_BITS, SYMLINK] = [0o170000, 0o120000];

/** Info-ZIP and macOS write UTF-8 without the flag that says so. Other names are in code page 437 (APPNOTE D.1). */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: yauzl.Entry): string {
  const flags = generalPurposeBitFlag | (isUtf8(fileNameRaw) ? UTF8_FLAG : 0);
  return yauzl.getFileNameLowLevel(flags, fileNameRaw, extraFields, false);
}

function problemOf(entry: yauzl.Entry): Entry["problem"] {
  if (entry.isEncrypted()) return { code: "encrypted", message: "it is encrypted. Zip it with no password." };
  if (((entry.externalFileAttributes >>> 16) & FILE_TYPE_BITS) === SYMLINK) return LINK;
  if (entry.compressionMethod === STORED || entry.compressionMethod === DEFLATED) return undefined;
  const message = `it is compressed by method ${entry.compressionMethod}. Zip it again with Deflate.`;
  return { code: "unsupported", message };
}

/** yauzl holds an entry to its stated size, but does not look at its checksum. */
async function* bytesOf(zip: yauzl.ZipFile, entry: yauzl.Entry): AsyncGenerator<Buffer> {
  let sum = 0;
  try {
    for await (const chunk of (await zip.openReadStreamPromise(entry)) as AsyncIterable<Buffer>) {
      sum = crc32(chunk, sum);
      yield chunk;
    }
  } catch {
    throw damagedEntry();
  }
  if (sum !== entry.crc32) throw damagedEntry();
}

export async function* zipEntries({ content }: Container, check: Check): AsyncGenerator<Entry> {
  const refuse = () => Promise.reject(damaged("a ZIP file"));
  // Left to decode names itself, yauzl gives up on the whole file at one such as "../a".
  const options = { decodeStrings: false, autoClose: false };
  const zip = await (
    "path" in content
      ? yauzl.openPromise(content.path, options)
      : yauzl.fromBufferPromise(Buffer.from(content.buffer, content.byteOffset, content.length), options)
  ).catch(refuse);
  try {
    // The whole directory first, so that a file past a limit is refused before anything is inflated.
    const entries: Entry[] = [];
    let bytes = 0;
    const directory = zip.eachEntry();
    for (let next; !(next = await directory.next().catch(refuse)).done;) {
      const entry = next.value;
      const name = nameOf(entry);
      if (name.endsWith("/") || isFinderData(name)) continue;
      const size = entry.uncompressedSize;
      entries.push({ name, size, problem: problemOf(entry), open: () => bytesOf(zip, entry) });
      check({ members: entries.length, bytes: (bytes += size) });
    }
    yield* entries;
  } finally {
    zip.close();
  }
}
