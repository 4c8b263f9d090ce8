// Members' bytes, read from their container when a step or a download needs them.
import { QuadmillError } from "../errors.js";
import type { Container, Entry } from "../steps/unpack/entry.js";
import { digest, MEMORY_BYTES } from "./content.js";
import type { Room, Spool } from "./spool.js";

interface Wanted {
  position: number;
  sha256: string;
  size: number;
}

export type Bytes = Buffer | { path: string };

/**
 * One pass over a container, since a TAR can only be read forwards. It serves a batch of members at a time, and
 * reads nothing until one of them is asked for. The unpack step has read these same bytes within its limits.
 */
export class Extraction {
  #entries?: AsyncGenerator<Entry>;
  #position = 0;
  #batch: readonly Wanted[] = [];
  #reading?: Promise<Map<number, Bytes>>;
  #rooms: Room[] = [];

  constructor(
    private readonly container: { mediaType: string; content(): Promise<Container["content"]> },
    private readonly spool: Spool,
    private readonly signal: AbortSignal,
  ) {}

  /** Frees the batch before. These must lie after it, in order. */
  async turnTo(batch: readonly Wanted[]): Promise<void> {
    await this.#reading?.catch(() => undefined);
    await Promise.all(this.#rooms.splice(0).map((room) => room.free()));
    [this.#batch, this.#reading] = [batch, undefined];
  }

  async get({ position }: Wanted): Promise<Bytes> {
    return (await (this.#reading ??= this.#read())).get(position)!;
  }

  /** For bytes that a consumer may keep for any length of time: other files do not wait for their room. */
  detach(): void {
    for (const room of this.#rooms) room.detach();
  }

  async dispose(): Promise<void> {
    await this.turnTo([]);
    await this.#entries?.return(undefined);
  }

  async #read(): Promise<Map<number, Bytes>> {
    const read = new Map<number, Bytes>();
    for (const { position, sha256, size } of this.#batch) {
      const entry = await this.#entryAt(position);
      const room = size > MEMORY_BYTES ? this.#roomFor(size) : undefined;
      const found = entry && (await digest({ size, body: entry.open() }, room));
      if (found?.sha256 !== sha256)
        throw new QuadmillError(
          "content_unavailable",
          `Member ${position} is not what its container listed.`,
        );
      read.set(position, room ? { path: room.path } : (found.kept as Buffer));
    }
    return read;
  }

  async #entryAt(position: number): Promise<Entry | undefined> {
    const { mediaType } = this.container;
    this.#entries ??= (await import("../steps/unpack/entries.js")).entriesOf({
      mediaType,
      content: await this.container.content(),
    });
    for (;;) {
      this.signal.throwIfAborted();
      const next = await this.#entries.next();
      if (next.done) return undefined;
      if (++this.#position === position) return next.value;
    }
  }

  #roomFor(size: number): Room {
    const room = this.spool.reserveMore(size);
    if (!room) throw this.spool.noRoom(size);
    this.#rooms.push(room);
    return room;
  }
}
