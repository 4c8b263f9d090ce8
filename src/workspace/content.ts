import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import { PassThrough, Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { codeOf, QuadmillError } from "../errors.js";
import type { PipelineFile } from "../pipeline/contract.js";
import { locationAt } from "../rdf/iri.js";
import { pathOf } from "../rdf/path.js";
import { isWeb } from "../rdf/web-location.js";
import { mediaTypeOf, SNIFF_BYTES } from "../steps/media-type.js";
import { isCold } from "../storage/cold.js";
import { type Listed, type Reader, type Reading, UNKNOWN_TIME_MS } from "../storage/storage.js";
import { measure } from "./measure.js";
import type { Room, Spool } from "./spool.js";

/** Up to this size, content waits in memory and not in the spool. */
export const MEMORY_BYTES = 1 << 20;

/** From this size on, a hash is worth the start of a thread. */
const THREADED_BYTES = 16 << 20;

export interface Place {
  storage: Reader;
  key: string;
}

export const pathOfPlace = ({ storage, key }: Place): string => pathOf(locationAt(storage.root, key));

type Kept = Buffer | Room;

/** A file's bytes: kept from their first reading, or else fetched on need and checked against the hash. */
export class Content {
  #fetching?: Promise<Kept | undefined>;
  #room?: Room;

  constructor(
    readonly file: { sha256: string; size: number },
    /** Where to look for them, in order. */
    readonly places: Place[],
    private readonly spool: Spool,
    private readonly signal: AbortSignal,
    kept?: Kept,
  ) {
    if (kept) this.#fetching = Promise.resolve(kept);
    if (kept && !Buffer.isBuffer(kept)) this.#room = kept;
  }

  /**
   * Waits until the spool has room for the bytes, if it ever can; nothing is fetched. Call it before the steps. `get`
   * cannot wait, since its caller occupies a process that the files in the spool need in order to finish.
   */
  async waitForRoom(): Promise<void> {
    if (this.file.size <= MEMORY_BYTES || this.#room) return;
    this.#room = await this.spool.waitForRoom(this.file.size, this.signal);
    // An earlier try found no room.
    this.#fetching = undefined;
  }

  async get(): Promise<Buffer | { path: string }> {
    const kept = await this.#fetch();
    if (kept) return Buffer.isBuffer(kept) ? kept : { path: kept.path };
    throw this.spool.noRoom(this.file.size);
  }

  /** An object with these bytes, as the pipeline takes it. */
  asFileOf({ mediaType, key, metadata }: Pick<PipelineFile, "mediaType" | "key" | "metadata">): PipelineFile {
    const { sha256, size } = this.file;
    return { sha256, size, mediaType, key, metadata, places: this.places, content: () => this.get() };
  }

  /** A way to stream the bytes, any number of times. One too large for the spool comes straight from its place. */
  async opener(): Promise<() => Readable> {
    const kept = await this.#fetch();
    if (kept)
      return () =>
        Buffer.isBuffer(kept) ? Readable.from([kept], { objectMode: false }) : createReadStream(kept.path);
    return () => this.#relay();
  }

  /** For bytes that a consumer may keep for any length of time: other files do not wait for their room. */
  detach(): void {
    this.#room?.detach();
  }

  async dispose(): Promise<void> {
    await this.#fetching?.catch(() => undefined);
    await this.#room?.free();
  }

  #fetch(): Promise<Kept | undefined> {
    return (this.#fetching ??= (async () => {
      const { size, sha256 } = this.file;
      if (size > MEMORY_BYTES && !(this.#room ??= await this.spool.reserve(size))) return undefined;
      const reads = this.#readEach(
        async ({ size: now = size, body, givesChunks }) =>
          now === size && digest({ size, body: upTo(size, body), givesChunks }, this.#room),
      );
      for await (const read of reads) if (read && read.sha256 === sha256) return read.kept;
      throw this.#unavailable();
    })());
  }

  /** Reads one place after another. That one is cold is thrown only if no other has served. */
  async *#readEach<T>(consume: (reading: Reading) => Promise<T>): AsyncGenerator<T | undefined> {
    const cold: unknown[] = [];
    for (const { storage, key } of this.places) {
      yield await storage.read(key, consume, this.signal).catch((error: unknown) => {
        if (!isCold(error)) throw error;
        return void cold.push(error);
      });
    }
    if (cold.length > 0) throw cold[0];
  }

  #relay(): Readable {
    const relay = new PassThrough();
    const { sha256 } = this.file;
    const unavailable = this.#unavailable();
    let started = false;
    // The hash is checked before the stream ends, so that other bytes are never stored under this file's name.
    async function* checked({ body }: Reading) {
      if (started)
        throw new QuadmillError("read_interrupted", "The download broke off while it was being archived.");
      started = true;
      const hash = createHash("sha256");
      for await (const chunk of body) {
        hash.update(chunk);
        yield chunk;
      }
      if (hash.digest("hex") !== sha256) throw unavailable;
    }
    const copy = async () => {
      const relayed = this.#readEach((reading) => pipeline(checked(reading), relay).then(() => true));
      for await (const done of relayed) if (done || started) return;
      throw unavailable;
    };
    copy().catch((error: Error) => relay.destroy(error));
    return relay;
  }

  #unavailable(): QuadmillError {
    const where = this.places.map(pathOfPlace).join(" or ");
    return where
      ? new QuadmillError("content_unavailable", `Its content is no longer at ${where}.`)
      : new QuadmillError("content_unavailable", "It has left its source, and has no archived copy.", {
          permanent: true,
        });
  }
}

/** A body of unstated size may have grown to any size. Once it has passed this one, its hash cannot match. */
async function* upTo(size: number, body: Reading["body"]): Reading["body"] {
  for await (const chunk of body) {
    size -= chunk.length;
    yield chunk;
    if (size < 0) return;
  }
}

export interface Read extends Required<Omit<Reading, "body" | "givesChunks">> {
  sha256: string;
  content: Content;
}

export interface ReadOptions {
  spool: Spool;
  keep: boolean;
  signal: AbortSignal;
  /** For what the reading does not say. */
  listed?: Listed;
}

/** Reads an object once, through SHA-256. Undefined if it is not there. The caller disposes of the content. */
export function readObject(place: Place, options: ReadOptions): Promise<Read | undefined> {
  return place.storage.read(place.key, (reading) => take(reading, place, options), options.signal);
}

/** As `readObject`, but where the source can say that it still has this version, nothing is fetched. */
export function readObjectIfChanged(
  place: Place,
  version: string,
  options: ReadOptions,
): Promise<Read | "unchanged" | undefined> {
  const consume = (reading: Reading) => take(reading, place, options);
  return (
    place.storage.readIfChanged?.(place.key, version, consume, options.signal) ?? readObject(place, options)
  );
}

async function take(
  reading: Reading,
  place: Place,
  { spool, keep, signal, listed }: ReadOptions,
): Promise<Read> {
  const {
    key,
    modifiedMs = listed?.modifiedMs ?? UNKNOWN_TIME_MS,
    version = listed?.version,
    metadata,
    givesChunks,
  } = reading;
  const { size, body, spooled } =
    reading.size === undefined
      ? await measure(reading.body, MEMORY_BYTES, spool)
      : { size: reading.size, body: reading.body, spooled: undefined };
  // Never wait for room here, since other objects may be waiting for this one's `Turn`. If there is no room, it is
  // read again later.
  const room = keep && size > MEMORY_BYTES && !spooled ? await spool.reserve(size) : undefined;
  const { sha256, head, tail, kept } = await digest({ size, body, givesChunks }, room).catch(
    async (error: unknown) => {
      await (room ?? spooled)?.free();
      throw error;
    },
  );
  const path = isWeb(place.storage.root) ? key.split("?", 1)[0]! : key;
  const name = path.slice(path.lastIndexOf("/") + 1);
  const mediaType = mediaTypeOf({ name, size, head, tail, stated: reading.mediaType ?? listed?.mediaType });
  const content = new Content({ sha256, size }, [place], spool, signal, spooled ?? kept);
  return { key, version: version ?? sha256, size, modifiedMs, metadata, sha256, mediaType, content };
}

/** The hash of what is at a place. Undefined if nothing is. */
export function hashAt({ storage, key }: Place, signal: AbortSignal): Promise<string | undefined> {
  return storage.read(
    key,
    async ({ size = Infinity, body, givesChunks }) => (await digest({ size, body, givesChunks })).sha256,
    signal,
  );
}

/** The bytes are kept in memory if they are few, or else in `room`. */
export async function digest(
  {
    size,
    body,
    givesChunks,
  }: { size: number; body: AsyncIterable<Buffer> | Iterable<Buffer>; givesChunks?: boolean },
  room?: Room,
): Promise<{ sha256: string; head: Buffer; tail: Buffer; kept?: Kept }> {
  const hash = createHash("sha256");
  const threaded =
    givesChunks && size >= THREADED_BYTES ? new (await import("./hashing.js")).ThreadedHash() : undefined;
  const small = size <= MEMORY_BYTES;
  const [first, last] = [[] as Buffer[], [] as Buffer[]];
  let offset = 0;
  try {
    const file = room && (await open(room.path, "w", 0o600));
    try {
      for await (const chunk of body) {
        if (small || offset < SNIFF_BYTES) first.push(chunk);
        offset += chunk.length;
        if (offset > size - SNIFF_BYTES) last.push(chunk);
        if (file) await file.writeFile(chunk);
        if (threaded) await threaded.update(chunk, chunk !== first.at(-1) && chunk !== last.at(-1));
        else hash.update(chunk);
      }
    } finally {
      await file?.close();
    }
  } catch (cause) {
    await threaded?.digest().catch(() => undefined);
    if (!room || !/^(ENOSPC|EDQUOT)$/.test(codeOf(cause) ?? "")) throw cause;
    throw new QuadmillError(
      "disk_full",
      `The disk of ${dirname(room.path)} is full. Free some space; the next run resumes.`,
      { cause },
    );
  }
  const start = first.length === 1 ? first[0]! : Buffer.concat(first);
  const tail = (small ? start : Buffer.concat(last)).subarray(-SNIFF_BYTES);
  return {
    sha256: threaded ? await threaded.digest() : hash.digest("hex"),
    head: start.subarray(0, SNIFF_BYTES),
    tail,
    kept: small ? start : room,
  };
}
