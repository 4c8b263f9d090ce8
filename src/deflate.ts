import { deflateRawSync, inflateRawSync } from "node:zlib";

/** How far back deflate can refer. */
export const WINDOW_CHARS = 32_000;

/** For a text this short, setting zlib up costs far more than it saves. */
const STORED_CHARS = 200;

/** Whatever the text repeats of `dictionary` takes almost no room. It can be unpacked only with the same one. */
export function pack(text: string, { dictionary }: { dictionary?: Buffer } = {}): Buffer {
  if (text.length > STORED_CHARS)
    return deflateRawSync(text, { level: text.length > WINDOW_CHARS ? 1 : 6, dictionary });
  // RFC 1951, section 3.2.4: one last block, which is not compressed.
  const block = Buffer.from(`\x01\0\0\0\0${text}`);
  block.writeUInt16LE(block.length - 5, 1);
  block.writeInt16LE(~(block.length - 5), 3);
  return block;
}

export const unpack = (data: Buffer, { dictionary }: { dictionary?: Buffer } = {}): string =>
  inflateRawSync(data, { dictionary }).toString();
