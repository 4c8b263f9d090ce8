// Data on its way between a run and a worker: in the message while it is small, else in object storage.
import { createHash, randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import { displayPath } from "../storage/open.js";
import type { ArchiveStorage } from "../storage/storage.js";

const INLINE_BYTES = 32 * 1024;

export type Parcel = { json: string } | { key: string; sha256: string };

const hashOf = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

export async function pack(storage: ArchiveStorage, data: unknown, signal: AbortSignal): Promise<Parcel> {
  const json = JSON.stringify(data ?? null);
  if (Buffer.byteLength(json) <= INLINE_BYTES) return { json };
  const [key, bytes] = [randomUUID(), Buffer.from(json)];
  try {
    await storage.write(key, bytes.length, () => Readable.from([bytes], { objectMode: false }), signal);
  } catch (cause) {
    signal.throwIfAborted();
    const message = `${messageOf(cause)} Large results pass through there; queue.transfer_path names another place.`;
    throw new QuadmillError(codeOf(cause) ?? "transfer_failed", message, { cause });
  }
  return { key, sha256: hashOf(bytes) };
}

export async function unpack<T>(storage: ArchiveStorage, parcel: Parcel, signal: AbortSignal): Promise<T> {
  if ("json" in parcel) return JSON.parse(parcel.json) as T;
  const bytes = await storage.read(parcel.key, ({ body }) => buffer(body), signal);
  if (bytes && hashOf(bytes) === parcel.sha256) return JSON.parse(bytes.toString()) as T;
  const problem = bytes
    ? "does not hold what was written there"
    : "was written, and cannot be found. A run and its workers must see the same storage";
  throw new QuadmillError("transfer_failed", `${displayPath(storage.root, parcel.key)} ${problem}.`);
}

/** A parcel for each batch, so that neither side holds more than one. */
export async function packEach(
  storage: ArchiveStorage,
  batches: Iterable<unknown> | AsyncIterable<unknown>,
  signal: AbortSignal,
): Promise<Parcel[]> {
  const parcels = [];
  for await (const batch of batches) parcels.push(await pack(storage, batch, signal));
  return parcels;
}

export async function* unpackEach<T>(storage: ArchiveStorage, parcels: Parcel[], signal: AbortSignal) {
  for (const parcel of parcels) yield await unpack<T>(storage, parcel, signal);
}
