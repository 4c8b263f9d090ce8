// An RDF or XML file as a stream of bytes, and of text.
import { pipeline } from "node:stream";
import { createGunzip } from "node:zlib";
import { codeOf, PermanentError } from "../../errors.js";
import type { StepFile } from "../../pipeline/define/step.js";
import type { Limit } from "../structured/limits.js";
import { lineBreaksIn, syntaxError } from "../structured/line-error.js";
import { corrupt } from "../text/reading.js";

export async function* unpacked(file: StepFile, limit: Limit): AsyncIterable<Buffer> {
  if (!file.mediaType.endsWith("gzip")) {
    yield* file.stream();
    return;
  }
  let size = 0;
  try {
    // A failure of either stream comes out of the iteration.
    for await (const chunk of pipeline(file.stream(), createGunzip({ chunkSize: 1 << 16 }), () => {})) {
      limit((size += (chunk as Buffer).length));
      yield chunk;
    }
  } catch (error) {
    throw codeOf(error)?.startsWith("Z_") ? corrupt("complete gzip") : error;
  }
}

/** What the file says of itself, by a byte order mark or an XML declaration. Else it is UTF-8, as RDF requires. */
function decoderFor(head: Buffer) {
  const start = head.toString("latin1", 0, 200);
  const declared = /^<\?xml[^>]*encoding\s*=\s*["'](?!utf)([\w.-]+)/i.exec(start)?.[1] ?? "utf-8";
  const encoding = start.startsWith("\xff\xfe")
    ? "utf-16le"
    : start.startsWith("\xfe\xff")
      ? "utf-16be"
      : declared;
  try {
    return new TextDecoder(encoding, { fatal: true });
  } catch {
    throw new PermanentError(
      "unknown_encoding",
      `the encoding ${encoding} is not known. Save the file as UTF-8.`,
    );
  }
}

/** A parser makes all the quads of a piece before any is counted, and a long prefix can make each of them huge. */
const PIECE_BYTES = 4096;

export async function* textOf(bytes: AsyncIterable<Buffer>): AsyncIterable<string> {
  let decoder: ReturnType<typeof decoderFor> | undefined;
  let line = 1;
  const decode = (chunk?: Buffer) => {
    try {
      const text = decoder?.decode(chunk, { stream: chunk !== undefined }) ?? "";
      line += lineBreaksIn(text);
      return text;
    } catch {
      // The chunk may start with the end of a good character.
      const text = new TextDecoder(decoder?.encoding).decode(chunk).replace(/^\ufffd{1,3}/, "");
      line += lineBreaksIn(text, 0, Math.max(0, text.indexOf("\ufffd")));
      throw syntaxError(line, `the text is not valid ${decoder?.encoding.toUpperCase()}`);
    }
  };
  for await (const chunk of bytes) {
    decoder ??= decoderFor(chunk);
    for (let at = 0; at < chunk.length; at += PIECE_BYTES) yield decode(chunk.subarray(at, at + PIECE_BYTES));
  }
  yield decode();
}
