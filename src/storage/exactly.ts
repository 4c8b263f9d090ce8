import type { Readable } from "node:stream";
import { QuadmillError } from "../errors.js";
import { unlessAborted } from "./retry.js";

/** The stream's chunks. Ends only once the stream has ended well, after exactly `size` bytes. */
export async function* exactly(
  open: () => Readable,
  size: number,
  where: string,
  signal: AbortSignal,
): AsyncGenerator<Buffer, void> {
  const stream = open();
  // Not `for await`: that waits for a stream's source to finish, which a stalled one never does.
  const chunks = stream[Symbol.asyncIterator]() as AsyncIterator<Buffer | string>;
  let count = 0;
  try {
    while (count <= size) {
      const next = await unlessAborted(chunks.next(), signal);
      if (next.done) break;
      const chunk = Buffer.isBuffer(next.value) ? next.value : Buffer.from(next.value);
      count += chunk.length;
      if (count <= size) yield chunk;
    }
  } finally {
    stream.destroy();
  }
  if (count !== size) {
    const got = count > size ? "more" : count;
    throw new QuadmillError("wrong_size", `${where}: not written: expected ${size} bytes and got ${got}.`);
  }
}
