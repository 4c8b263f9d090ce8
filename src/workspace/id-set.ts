const PAGE_BITS = 4096;

/** A set of row ids at one bit each, so that a listing of a hundred million keys can be ticked off in memory. */
export class IdSet {
  readonly #pages = new Map<number, Uint8Array>();

  add(id: number): void {
    const number = Math.floor(id / PAGE_BITS);
    let page = this.#pages.get(number);
    if (!page) this.#pages.set(number, (page = new Uint8Array(PAGE_BITS / 8)));
    page[(id % PAGE_BITS) >> 3]! |= 1 << (id % 8);
  }

  delete(id: number): void {
    const page = this.#pages.get(Math.floor(id / PAGE_BITS));
    if (page) page[(id % PAGE_BITS) >> 3]! &= ~(1 << (id % 8));
  }

  has(id: number): boolean {
    const byte = this.#pages.get(Math.floor(id / PAGE_BITS))?.[(id % PAGE_BITS) >> 3] ?? 0;
    return (byte & (1 << (id % 8))) !== 0;
  }
}
