// A step's questions to its run. The worker repeats each until it has the answer, and the run acts on each once,
// so a lost message neither hangs a step nor counts a call twice.
import type { ArchiveStorage } from "../storage/storage.js";
import { pack, type Parcel, unpack } from "./parcels.js";
import type { Transfer } from "./transfer.js";

export interface Asked {
  number: number;
  /** The worker has finished with every question below this number. */
  oldest: number;
  question: Parcel;
}

/** The worker's side, for one take of a job. */
export class Asker {
  readonly #open = new Map<number, { repeat?: () => void; resolve?: (answer: Parcel) => void }>();
  #asked = 0;

  constructor(
    private readonly send: (asked: Asked) => void,
    private readonly signal: AbortSignal,
  ) {}

  /** Never settles if the take is ended first. */
  async ask(transfer: ArchiveStorage, data: unknown): Promise<unknown> {
    const question = await pack(transfer, data, this.signal);
    const number = this.#asked++;
    const repeat = () => this.send({ number, oldest: this.#open.keys().next().value!, question });
    const answer = await new Promise<Parcel>((resolve) => {
      this.#open.set(number, { repeat, resolve });
      repeat();
    });
    this.#open.set(number, {});
    return unpack(transfer, answer, this.signal).finally(() => this.#open.delete(number));
  }

  answered(number: number, answer: Parcel): void {
    this.#open.get(number)?.resolve?.(answer);
  }

  repeat(): void {
    for (const { repeat } of this.#open.values()) repeat?.();
  }
}

/** The run's side, for one take of a job. */
export class Answerer {
  readonly #answers = new Map<number, { parcel?: Parcel }>();
  #oldest = 0;

  constructor(
    private readonly transfer: Transfer,
    private readonly reply: (question: never) => Promise<unknown>,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined if there is nothing to send, for now or ever. */
  async answer({ number, oldest, question }: Asked): Promise<Parcel | undefined> {
    const { transfer, signal } = this;
    this.forgetBelow(oldest);
    if (number < this.#oldest || this.#answers.has(number)) return this.#answers.get(number)?.parcel;
    const answer: { parcel?: Parcel } = {};
    this.#answers.set(number, answer);
    const data = await unpack<never>(transfer.storage, question, signal);
    void transfer.discard([question], signal);
    // A take that has been replaced must not touch what the next one holds.
    if (number < this.#oldest) return undefined;
    return (answer.parcel = await pack(transfer.storage, await this.reply(data), signal));
  }

  forgetBelow(oldest: number): void {
    this.#oldest = Math.max(this.#oldest, oldest);
    for (const [number, { parcel }] of this.#answers) {
      if (number >= oldest) continue;
      this.#answers.delete(number);
      if (parcel) void this.transfer.discard([parcel], this.signal);
    }
  }
}
