// Data that travels between a run and a worker: inside the message if it is small, else through object
// storage.
import { createHash, randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import { displayPath } from "../storage/open.js";
import type { ArchiveStorage } from "../storage/storage.js";

const INLINE_BYTES = 32 * 1024;

export type Payload = { json: string } | { key: string; sha256: string };

const hashOf = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");

export async function pack(storage: ArchiveStorage, data: unknown, signal: AbortSignal): Promise<Payload> {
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

export async function unpack<T>(storage: ArchiveStorage, payload: Payload, signal: AbortSignal): Promise<T> {
  if ("json" in payload) return JSON.parse(payload.json) as T;
  const bytes = await storage.read(payload.key, ({ body }) => buffer(body), signal);
  if (bytes && hashOf(bytes) === payload.sha256) return JSON.parse(bytes.toString()) as T;
  const problem = bytes
    ? "does not hold what was written there"
    : "was written, and cannot be found. A run and its workers must see the same storage";
  throw new QuadmillError("transfer_failed", `${displayPath(storage.root, payload.key)} ${problem}.`);
}

/** One payload for each batch, so that neither side has more than one batch in memory. */
export async function packEach(
  storage: ArchiveStorage,
  batches: Iterable<unknown> | AsyncIterable<unknown>,
  signal: AbortSignal,
): Promise<Payload[]> {
  const payloads = [];
  for await (const batch of batches) payloads.push(await pack(storage, batch, signal));
  return payloads;
}

export async function* unpackEach<T>(storage: ArchiveStorage, payloads: Payload[], signal: AbortSignal) {
  for (const payload of payloads) yield await unpack<T>(storage, payload, signal);
}
