// Carries a step's questions from a worker to its run. The worker repeats each question until it has the
// answer, and the run acts on each only once. So a lost message neither hangs a step nor counts a call twice.
import type { ArchiveStorage } from "../storage/storage.js";
import { pack, type Payload, unpack } from "./payloads.js";
import type { Asked } from "./protocol.js";
import type { Transfer } from "./transfer.js";

/** The worker's side, for one delivery of a job. */
export class QuestionClient {
  readonly #open = new Map<number, { repeat?: () => void; resolve?: (answer: Payload) => void }>();
  #asked = 0;

  constructor(
    private readonly send: (asked: Asked) => void,
    private readonly signal: AbortSignal,
  ) {}

  /** Never settles if the delivery is ended first. */
  async ask(transfer: ArchiveStorage, data: unknown): Promise<unknown> {
    const question = await pack(transfer, data, this.signal);
    const number = this.#asked++;
    const repeat = () => this.send({ number, oldest: this.#open.keys().next().value!, question });
    const answer = await new Promise<Payload>((resolve) => {
      this.#open.set(number, { repeat, resolve });
      repeat();
    });
    this.#open.set(number, {});
    return unpack(transfer, answer, this.signal).finally(() => this.#open.delete(number));
  }

  answered(number: number, answer: Payload): void {
    this.#open.get(number)?.resolve?.(answer);
  }

  repeat(): void {
    for (const { repeat } of this.#open.values()) repeat?.();
  }
}

/** The run's side, for one delivery of a job. */
export class QuestionServer {
  readonly #answers = new Map<number, { payload?: Payload }>();
  #oldest = 0;

  constructor(
    private readonly transfer: Transfer,
    private readonly reply: (question: never) => Promise<unknown>,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined if the answer is still being worked out, or the worker no longer needs it. */
  async answer({ number, oldest, question }: Asked): Promise<Payload | undefined> {
    const { transfer, signal } = this;
    this.forgetBelow(oldest);
    if (number < this.#oldest || this.#answers.has(number)) return this.#answers.get(number)?.payload;
    const answer: { payload?: Payload } = {};
    this.#answers.set(number, answer);
    const data = await unpack<never>(transfer.storage, question, signal);
    void transfer.discard([question], signal);
    // A newer delivery has replaced this one. Acting on the question could release the newer one's tickets.
    if (number < this.#oldest) return undefined;
    return (answer.payload = await pack(transfer.storage, await this.reply(data), signal));
  }

  forgetBelow(oldest: number): void {
    this.#oldest = Math.max(this.#oldest, oldest);
    for (const [number, { payload }] of this.#answers) {
      if (number >= oldest) continue;
      this.#answers.delete(number);
      if (payload) void this.transfer.discard([payload], this.signal);
    }
  }
}
