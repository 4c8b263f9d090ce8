// What a whole file shows of a name: how it reads elsewhere, and which fuller name it may be short for.
import { acronymsOf, shortFormsOf } from "../../short-forms.js";
import type { Stretch } from "./candidates.js";
import { CLASSES, keyOf } from "./features.js";
import { isEnglish, type Token } from "./tokens.js";

export interface Reading extends Stretch {
  key: string;
  /** Of each class, and their sum. */
  chances: number[];
  chance: number;
}

// These are added to scores, which are logarithms of odds.
const SAME_NAME = 2;
const SHORT_FORM = 5;
const ORDINARY_WORD = -2;

const SURE = 0.6;

export class FileEvidence {
  /** By key: for each class, the highest chance of any mention. */
  readonly #names = new Map<string, number[]>();
  readonly #shortForms = new Map<string, number[]>();
  readonly #inLowerCase = new Set<string>();

  constructor(passages: { tokens: Token[]; readings: Reading[] }[]) {
    const note = (map: Map<string, number[]>, key: string, chances: number[]) =>
      map.set(
        key,
        chances.map((chance, column) => Math.max(chance, map.get(key)?.[column] ?? 0)),
      );

    for (const { tokens, readings } of passages) {
      for (const { spelling } of tokens) if (spelling.shape === "x") this.#inLowerCase.add(spelling.key);
      for (const { first, last, key, chances } of readings) {
        const best = Math.max(...chances);
        const kind = CLASSES[chances.indexOf(best)];
        // Headlines give poor evidence.
        if (best < SURE || (tokens[first]?.line === "upper" && best < 0.95)) continue;
        note(this.#names, key, chances);
        if (first === last || !kind) continue;
        const words = key.split(" ").filter((word) => word !== ",");
        if (kind !== "Other")
          for (const form of shortFormsOf(words, kind)) note(this.#shortForms, form, chances);
        const [open, inner, close] = [1, 2, 3].map((step) => tokens[last + step]?.spelling);
        const bracketed = /[(<]/.test(open?.key ?? "") && /[)>]/.test(close?.key ?? "") && inner?.capital;
        if (bracketed && acronymsOf(words).includes(inner.key)) note(this.#shortForms, inner.key, chances);
      }
    }
  }

  has(key: string): boolean {
    return this.#names.has(key);
  }

  /** A candidate's scores, given the rest of the file. */
  revise(tokens: Token[], stretch: Stretch, scores: number[]): number[] {
    const { spelling, opens, line } = tokens[stretch.first] as Token;
    const key = keyOf(tokens, stretch);
    const ordinary = stretch.first === stretch.last && isEnglish(spelling) && (opens || line !== "prose");
    const usedAsWord = ordinary && this.#inLowerCase.has(key);
    const [same, short] = [this.#names.get(key), this.#shortForms.get(key)];
    if (!same && !short && !usedAsWord) return scores;
    return scores.map(
      (score, column) =>
        score +
        (usedAsWord ? ORDINARY_WORD : 0) +
        (short ? SHORT_FORM * (short[column] ?? 0) : SAME_NAME * (same?.[column] ?? 0)),
    );
  }
}
