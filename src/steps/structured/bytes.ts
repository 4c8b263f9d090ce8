// Bytes that a reader can go through several times, without holding them all.
import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import type { StepContext, StepFile } from "../../pipeline/define/step.js";

/** A Buffer is one. */
export interface Bytes {
  readonly length: number;
  /** Both places are from 0, and `end` may be past the last byte. */
  subarray(start: number, end: number): Buffer;
}

const CHUNK_BYTES = 1 << 16;

/** So much of what is unpacked from one file stays in memory. */
const HELD_BYTES = 4 << 20;

export const wholeOf = (bytes: Bytes): Buffer => bytes.subarray(0, bytes.length);

export const asBuffer = (bytes: Uint8Array): Buffer =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

/** Each chunk also has the first `overlap` bytes of the next. */
export function* chunksOf(bytes: Bytes, overlap = 0): Iterable<Buffer> {
  for (let start = 0; start < bytes.length; start += CHUNK_BYTES)
    yield bytes.subarray(start, start + CHUNK_BYTES + overlap);
}

/** -1 if the bytes do not have the text. */
export function lastIndexIn(bytes: Bytes, text: string): number {
  for (let end = bytes.length; end > 0; end -= CHUNK_BYTES) {
    const start = Math.max(0, end - CHUNK_BYTES);
    const at = bytes.subarray(start, end + text.length).lastIndexOf(text);
    if (at >= 0) return start + at;
  }
  return -1;
}

const onDisk = (descriptor: number, length: number): Bytes => ({
  length,
  subarray(start, end) {
    const buffer = Buffer.allocUnsafe(Math.max(0, Math.min(end, length) - start));
    for (let done = 0, count; done < buffer.length; done += count) {
      count = readSync(descriptor, buffer, done, buffer.length - done, start + done);
      if (count === 0) throw new Error("the file became shorter while it was being read.");
    }
    return buffer;
  },
});

/** A step's file, and what is unpacked from it. They can be read until `close`. */
export class OpenFiles {
  readonly #descriptors: number[] = [];
  #heldBytes = 0;

  constructor(private readonly tempPath: StepContext["tempPath"]) {}

  async bytesOf(file: StepFile): Promise<Bytes> {
    const content = await file.content();
    return "path" in content ? onDisk(this.#open(content.path, "r"), file.size) : asBuffer(content);
  }

  /** In memory if they are few, and else in a temporary file. */
  async keep(chunks: AsyncIterable<Buffer> | Iterable<Buffer>): Promise<Bytes> {
    const held: Buffer[] = [];
    let [descriptor, length] = [undefined as number | undefined, 0];
    for await (const chunk of chunks) {
      held.push(chunk);
      length += chunk.length;
      // A file may have thousands of small parts, and a process only so many descriptors.
      if (!this.tempPath || length <= Math.max(HELD_BYTES - this.#heldBytes, HELD_BYTES / 4)) continue;
      descriptor ??= this.#open(await this.tempPath(), "wx+");
      for (const each of held.splice(0)) writeFileSync(descriptor, each);
    }
    if (descriptor !== undefined) return onDisk(descriptor, length);
    this.#heldBytes += length;
    return Buffer.concat(held);
  }

  close(): void {
    for (const descriptor of this.#descriptors.splice(0)) closeSync(descriptor);
  }

  #open(path: string, flags: string): number {
    this.#descriptors.push(openSync(path, flags, 0o600));
    return this.#descriptors.at(-1)!;
  }
}
