/** A process keeps most of the memory that it once needed. Another starts in half a second. */
export const IDLE_MS = 30_000;

/** Calls `onIdle` once no work has been under way for a while. */
export class Idleness {
  #underWay = 0;
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly idleMs: number,
    private readonly onIdle: () => void,
  ) {}

  async during<T>(work: () => Promise<T>): Promise<T> {
    this.#underWay++;
    clearTimeout(this.#timer);
    try {
      return await work();
    } finally {
      if (--this.#underWay === 0) this.#timer = setTimeout(this.onIdle, this.idleMs).unref();
    }
  }
}
