// Finds any of many phrases in a text, as whole words, whatever their case and spacing.
import { foldName } from "./entity.js";
import { type Span, spanOf } from "./span.js";

// Scripts that are written without spaces have a token for each character. Markdown's emphasis is passed over.
const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]`;
const TOKEN = new RegExp(String.raw`(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}\u00AD])+|[^\s*_\\]`, "gu");

/** Unlike `foldName`, it keeps a full stop: the end of a sentence is not inside a phrase. */
const fold = (token: string) => (token === "." ? token : foldName(token));

export class Phrases<Value> {
  readonly #values = new Map<string, Value[]>();
  /** Every beginning of a phrase, so that a search stops as soon as it cannot succeed. */
  readonly #beginnings = new Set<string>();

  add(phrase: string, value: Value): void {
    let key = "";
    for (const [token] of phrase.matchAll(TOKEN)) {
      if (key) this.#beginnings.add(key);
      key += ` ${fold(token)}`;
    }
    const values = this.#values.get(key);
    if (values) values.push(value);
    else this.#values.set(key, [value]);
  }

  /** By their start, and the longest first. They may overlap. */
  *find(text: string): Generator<Span & { values: Value[] }> {
    if (this.#values.size === 0) return;
    const tokens = Array.from(text.matchAll(TOKEN), (match) => ({ ...spanOf(match), key: fold(match[0]) }));
    for (const [first, { start }] of tokens.entries()) {
      const found = [];
      for (let at = first, key = "", token; (token = tokens[at]); at++) {
        key += ` ${token.key}`;
        const values = this.#values.get(key);
        if (values) found.unshift({ start, end: token.end, values });
        if (!this.#beginnings.has(key)) break;
      }
      yield* found;
    }
  }
}
