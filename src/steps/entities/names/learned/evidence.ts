// What a whole file shows of a name: how it reads elsewhere, and which fuller name it may be short for.
import { acronymsOf, shortFormsOf } from "../../short-forms.js";
import { CLASSES } from "./features.js";
import { addTo, type Candidate, type Group, overlapsPartly } from "./reading.js";
import { isEnglish } from "./spelling.js";
import type { Token } from "./tokens.js";

// These are added to scores, which are logarithms of odds.
const SAME_NAME = 4;
const NO_NAME = -1.5;
const SHORT_FORM = 5;
const ORDINARY_WORD = -2;

const EVERY_CLASS = CLASSES.map(() => 1);

const SURE = 0.6;
const SURE_IN_CAPITALS = 0.95;

/** A headline says little about a name. */
const weightOf = (tokens: Token[], { first }: Candidate) => (tokens[first]?.line === "prose" ? 1 : 0.3);

export class FileEvidence {
  /** By key: the chances of each class, summed over its mentions. */
  readonly #mentions = new Map<string, { weight: number; chances: number[] }>();
  readonly #shortForms = new Map<string, number[]>();
  /** Names of several words with no "and" in them, and their short forms. */
  readonly #whole = new Set<string>();
  readonly #inLowerCase = new Set<string>();

  add(tokens: Token[], groups: Group[]): void {
    for (const { spelling } of tokens) if (spelling.shape === "x") this.#inLowerCase.add(spelling.key);
    for (const { candidates, names } of groups) {
      for (const candidate of candidates) {
        if (names.some((name) => overlapsPartly(candidate, name))) continue;
        const weight = weightOf(tokens, candidate);
        let known = this.#mentions.get(candidate.key);
        if (!known) this.#mentions.set(candidate.key, (known = { weight: 0, chances: CLASSES.map(() => 0) }));
        known.weight += weight;
        addTo(known.chances, candidate.chances, weight);
      }
      for (const name of names) this.#addShortForms(tokens, name);
    }
  }

  #addShortForms(tokens: Token[], { first, last, key, chances }: Candidate): void {
    if (first === last) return;
    const best = Math.max(...chances);
    const kind = CLASSES[chances.indexOf(best)];
    if (!kind || best < (tokens[first]?.line === "upper" ? SURE_IN_CAPITALS : SURE)) return;
    const words = key.replaceAll(" ,", "").split(" ");
    const forms = kind === "Other" ? [] : shortFormsOf(words, kind);
    const [open, inner, close] = [1, 2, 3].map((step) => tokens[last + step]?.spelling);
    const bracketed = inner?.capital && open?.key === "(" && close?.key === ")";
    if (bracketed && acronymsOf(words).includes(inner.key)) forms.push(inner.key);
    for (const form of forms) {
      const known = this.#shortForms.get(form);
      this.#shortForms.set(
        form,
        chances.map((chance, column) => Math.max(chance, known?.[column] ?? 0)),
      );
    }
    if (!words.includes("and")) for (const form of [key, ...forms]) this.#whole.add(form);
  }

  /** Whether the file may speak for a candidate that is part of a name. It is no reason to cut "Ann Lee" that "Lee" is one. */
  #mayCut(tokens: Token[], candidate: Candidate, name: Candidate): boolean {
    const { first, last, key } = candidate;
    if (tokens[first]?.line === "upper") return (this.#mentions.get(name.key)?.weight ?? 0) < 1;
    const besideAnd = [first - 1, last + 1].some((index) => tokens[index]?.spelling.key === "and");
    return besideAnd && this.#whole.has(key) && tokens[name.last - 1]?.spelling.key !== "and";
  }

  /** Changes a candidate's scores by the rest of the file, and says if it did. `names` are those of the first reading. */
  revise(tokens: Token[], candidate: Candidate, names: Candidate[]): boolean {
    const { first, last, key, scores, chances } = candidate;
    const short = this.#shortForms.get(key);
    const all = this.#mentions.get(key);
    const { spelling, opens, line } = tokens[first] as Token;
    const ordinary =
      first === last && isEnglish(spelling) && (opens || line !== "prose") && this.#inLowerCase.has(key);
    if (!short && !all && !ordinary) return false;
    const cut = names.filter((name) => overlapsPartly(candidate, name));
    if (!cut.every((name) => this.#mayCut(tokens, candidate, name))) return false;

    const own = cut.length > 0 ? 0 : weightOf(tokens, candidate);
    const others = (all?.weight ?? 0) - own;
    if (ordinary) addTo(scores, EVERY_CLASS, ORDINARY_WORD);
    if (short) addTo(scores, short, SHORT_FORM);
    else if (all && others > 0.1) {
      const trust = Math.min(1, others);
      addTo(scores, EVERY_CLASS, trust * NO_NAME);
      // The mean chances of its other mentions.
      addTo(scores, all.chances, (trust * SAME_NAME) / others);
      addTo(scores, chances, (-own * trust * SAME_NAME) / others);
    } else return ordinary;
    return true;
  }
}
