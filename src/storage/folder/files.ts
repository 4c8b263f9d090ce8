// Keys as files: where they are, what their version is, and how to read one version whole.
import { createHash } from "node:crypto";
import { constants, type BigIntStats } from "node:fs";
import { open, type FileHandle } from "node:fs/promises";
import { PermanentError } from "../../errors.js";
import { Fault, type Opened } from "../retry.js";
import type { Listed } from "../storage.js";
import { folderError, ifAbsent } from "./errors.js";
import type { SmallFiles } from "./small-files.js";

const CHUNK_BYTES = 256 * 1024;
export const MAX_NAME_BYTES = 255;

/** `folder` ends in "/". An S3 key may contain "..", "//" and more that would name another file here. */
export function pathOf(folder: string, key: string): string {
  const fits = (name: string) =>
    !["", ".", ".."].includes(name) && !name.includes("\0") && Buffer.byteLength(name) <= MAX_NAME_BYTES;
  if (key.isWellFormed() && key.split("/").every(fits)) return folder + key;
  throw new PermanentError(
    "bad_key",
    `${folder}: no file can be named ${JSON.stringify(key)}: a part of it is empty, "." or "..", or is not text of at most ${MAX_NAME_BYTES} bytes.`,
  );
}

export const versionOf = (stats: BigIntStats): string => `${stats.size}:${stats.mtimeNs}:${stats.ctimeNs}`;

export function listedOf(key: string, stats: BigIntStats): Listed {
  return { key, version: versionOf(stats), size: Number(stats.size), modifiedMs: Number(stats.mtimeMs) };
}

async function* bodyOf(file: FileHandle, before: BigIntStats, path: string, signal: AbortSignal) {
  const size = Number(before.size);
  let position = 0;
  try {
    while (position < size) {
      signal.throwIfAborted();
      const chunk = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size - position));
      const { bytesRead } = await file.read(chunk, 0, chunk.length, position);
      if (bytesRead === 0) break;
      position += bytesRead;
      yield chunk.subarray(0, bytesRead);
    }
    if (position === size && versionOf(await file.stat({ bigint: true })) === versionOf(before)) return;
  } catch (error) {
    throw folderError(error, "read", path);
  }
  throw new Fault(
    "object_changing",
    `${path}: it kept changing while it was read. The next run tries again.`,
  );
}

// eslint-disable-next-line @typescript-eslint/require-await -- a stream of it would cost more than the read
async function* only(bytes: Buffer) {
  if (bytes.length > 0) yield bytes;
}

/** Undefined if there is no regular file at `path`. */
export async function openFile(
  path: string,
  key: string,
  signal: AbortSignal,
  smallFiles?: SmallFiles,
): Promise<Opened | undefined> {
  const small = smallFiles?.read(path);
  if (small && versionOf(small.before) === versionOf(small.after)) {
    const reading = Object.assign(listedOf(key, small.before), { metadata: {}, body: only(small.bytes) });
    return { reading, close: () => undefined };
  }
  let file: FileHandle | undefined;
  try {
    // Without O_NONBLOCK, opening a FIFO waits for a writer, and nothing can interrupt that.
    file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch(ifAbsent);
    const stats = await file?.stat({ bigint: true });
    if (file && stats?.isFile()) {
      const reading = Object.assign(listedOf(key, stats), {
        metadata: {},
        body: bodyOf(file, stats, path, signal),
      });
      return { reading, close: () => file?.close() };
    }
    await file?.close();
    return undefined;
  } catch (error) {
    await file?.close();
    throw folderError(error, "read", path);
  }
}

/** Whether the file has this hash, and did not change while it was hashed. */
export async function hasHash(path: string, sha256: string, signal: AbortSignal): Promise<boolean> {
  const opened = await openFile(path, path, signal);
  if (!opened) return false;
  try {
    const hash = createHash("sha256");
    for await (const chunk of opened.reading.body) hash.update(chunk);
    return hash.digest("hex") === sha256;
  } catch (error) {
    if (error instanceof Fault) return false;
    throw error;
  } finally {
    await opened.close();
  }
}
