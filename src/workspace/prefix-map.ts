/** Finds the values whose keys start with a text, or that it starts with, without looking at the others. */
export class PrefixMap<Value> {
  readonly #values = new Map<string, Value[]>();
  readonly #keys: string[];
  readonly #lengths: number[];

  constructor(entries: Iterable<readonly [string, Value]>) {
    for (const [key, value] of entries)
      (this.#values.get(key) ?? this.#values.set(key, []).get(key)!).push(value);
    this.#keys = [...this.#values.keys()].sort();
    this.#lengths = [...new Set(this.#keys.map(({ length }) => length))];
  }

  at(key: string): readonly Value[] {
    return this.#values.get(key) ?? [];
  }

  /** Those whose key is the text or a start of it. */
  above(text: string): Value[] {
    return this.#lengths.flatMap((length) => (length <= text.length ? this.at(text.slice(0, length)) : []));
  }

  /** Those whose key starts with the text. */
  below(text: string): Value[] {
    let [start, end] = [0, this.#keys.length];
    while (start < end) {
      const middle = (start + end) >> 1;
      if (this.#keys[middle]! < text) start = middle + 1;
      else end = middle;
    }
    while (this.#keys[end]?.startsWith(text)) end++;
    return this.#keys.slice(start, end).flatMap((key) => this.at(key));
  }
}
