// Cuts a stream into payloads that can be sent more than once.
import { createHash, randomUUID } from "node:crypto";
import { open, unlink, type FileHandle } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Readable } from "node:stream";
import { folderError } from "../folder/errors.js";
import type { Payload } from "./bucket.js";

const MIB = 1024 * 1024;
const MAX_PARTS = 10_000;

/** Up to this size a part is kept in memory, and an object is sent in one request. */
export const PART_BYTES = 8 * MIB;

export const partBytesFor = (size: number): number =>
  Math.max(PART_BYTES, Math.ceil(size / MAX_PARTS / MIB) * MIB);

export function payloadOf(bytes: Buffer): Payload {
  return { size: bytes.length, md5: createHash("md5").update(bytes).digest(), open: () => bytes };
}

/** Room for one part. */
interface Slot {
  put(bytes: Buffer, at: number): unknown;
  open(size: number): Buffer | Readable;
  close(): unknown;
}

function memorySlot(capacity: number): Slot {
  const buffer = Buffer.allocUnsafe(capacity);
  return { put: (bytes, at) => bytes.copy(buffer, at), open: (size) => buffer.subarray(0, size), close() {} };
}

async function* readSlot(file: FileHandle, size: number) {
  for (let at = 0; at < size; at += MIB) {
    const chunk = Buffer.allocUnsafe(Math.min(MIB, size - at));
    const { bytesRead } = await file.read(chunk, 0, chunk.length, at);
    if (bytesRead < chunk.length) throw new Error("a spooled part is short");
    yield chunk;
  }
}

/** The file is unlinked at once, so that no crash leaves it behind. */
async function diskSlot(): Promise<Slot> {
  const path = join(tmpdir(), `quadmill-part-${randomUUID()}`);
  const failed = (error: unknown): never => {
    throw folderError(error, "spool a part of an upload", tmpdir());
  };
  const file = await open(path, "wx+", 0o600).catch(failed);
  await unlink(path);
  return {
    async put(bytes, at) {
      for (let done = 0; done < bytes.length;) {
        done += (await file.write(bytes, done, bytes.length - done, at + done).catch(failed)).bytesWritten;
      }
    },
    open: (size) => Readable.from(readSlot(file, size), { objectMode: false }),
    close: () => file.close(),
  };
}

/**
 * Sends each part while the next is being filled. There are two slots, which are on disk once parts outgrow
 * PART_BYTES, as they do for objects above 78 GiB. Resolves when `chunks` has ended and every part is sent.
 */
export async function sendParts(
  chunks: AsyncIterable<Buffer>,
  partBytes: number,
  send: (part: Payload, number: number) => Promise<void>,
): Promise<void> {
  const slots: Slot[] = [];
  let sending = Promise.resolve();
  let [number, filled, md5] = [1, 0, createHash("md5")];
  const current = async () =>
    (slots[(number - 1) % 2] ??= partBytes > PART_BYTES ? await diskSlot() : memorySlot(partBytes));
  const dispatch = async () => {
    const [slot, size] = [await current(), filled];
    await sending;
    sending = send({ size, md5: md5.digest(), open: () => slot.open(size) }, number);
    // If it fails, the error is thrown once the next part is ready.
    sending.catch(() => {});
    [number, filled, md5] = [number + 1, 0, createHash("md5")];
  };

  try {
    for await (let chunk of chunks) {
      while (chunk.length > 0) {
        const piece = chunk.subarray(0, partBytes - filled);
        await (await current()).put(piece, filled);
        md5.update(piece);
        filled += piece.length;
        chunk = chunk.subarray(piece.length);
        if (filled === partBytes) await dispatch();
      }
    }
    if (filled > 0) await dispatch();
    await sending;
  } finally {
    await sending.catch(() => {});
    for (const slot of slots) await slot.close();
  }
}
