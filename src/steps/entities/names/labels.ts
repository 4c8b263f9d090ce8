// From a model's scores for each word to names.
import { foldName } from "../entity.js";
import type { Name, NameKind, Span } from "../span.js";
import { TITLES } from "./cues.js";

const KINDS: [RegExp, NameKind][] = [
  [/^PER(S|SON)?$/i, "Person"],
  [/^ORG(ANI[SZ]ATION)?$/i, "Organization"],
  [/^(LOC(ATION)?|GPE)$/i, "Place"],
];

export interface Label {
  /** "O" outside any name. */
  type: string;
  kind?: NameKind;
  begins: boolean;
}

export interface ScoredWord extends Span {
  /** For each label, adding up to 1. */
  probabilities: number[];
}

/** A name whose class is still open. */
export interface Candidate extends Span {
  key: string;
  /** The probability of each of the model's classes, including those that we have no kind for. */
  chances: { kind?: NameKind; chance: number }[];
}

const SURE = 0.98;

/** Of a scheme such as O, B-PER, I-PER. */
export function parseLabel(label: string): Label {
  const type = label.replace(/^[BIESLU][-_]/, "");
  return { type, kind: KINDS.find(([pattern]) => pattern.test(type))?.[1], begins: /^[BSU][-_]/.test(label) };
}

const sum = (numbers: number[]) => numbers.reduce((total, one) => total + one, 0);

const chance = ({ probabilities }: ScoredWord, labels: Label[], test: (label: Label) => boolean) =>
  sum(labels.map((label, id) => (test(label) ? (probabilities[id] ?? 0) : 0)));

/** Bounds are settled before classes: a model that wavers over a name's class would otherwise cut it in pieces. */
function groupsOf(words: ScoredWord[], labels: Label[], text: string): ScoredWord[][] {
  const groups: ScoredWord[][] = [];
  let previous: ScoredWord | undefined;
  for (const word of words) {
    const outside = chance(word, labels, ({ type }) => type === "O");
    // Whatever the model says, no name spans two cells or two paragraphs.
    if (outside > 0.5 || text[word.start] === "|") {
      previous = undefined;
      continue;
    }
    const gap = text.slice(previous?.end ?? word.start, word.start);
    const afterInitial = previous && /^\p{Lu}\.$/u.test(text.slice(previous.start, previous.end));
    const begins =
      chance(word, labels, (label) => label.begins) > (1 - outside) / 2 && gap !== "" && !afterInitial;
    if (previous && !begins && !/\n\s*\n|#/.test(gap)) groups.at(-1)?.push(word);
    else groups.push([word]);
    previous = word;
  }
  return groups;
}

export function candidatesOf(words: ScoredWord[], labels: Label[], text: string): Candidate[] {
  const written = ({ start, end }: Span) => text.slice(start, end);
  return groupsOf(words, labels, text).flatMap((group) => {
    const members = group.filter((word) => /[\p{L}\p{N}]/u.test(written(word)));
    const [first, last] = [members[0], members.at(-1)];
    if (!first || !last) return [];
    const key = foldName(written({ start: first.start, end: last.end }));
    if (/^\p{Ll}$/u.test(key) || (key.length <= 3 && TITLES.has(key))) return [];
    const chances = [...new Map(labels.map((label) => [label.type, label.kind]))]
      .filter(([type]) => type !== "O")
      .map(([type, kind]) => ({
        kind,
        chance:
          sum(members.map((word) => chance(word, labels, (label) => label.type === type))) / members.length,
      }));
    return [{ start: first.start, end: last.end, key, chances }];
  });
}

const likeliest = (chances: number[]) => chances.indexOf(Math.max(...chances));

/** Where the model is unsure of a name's class, the file's other mentions decide: one name should be one entity. */
export function namesOf(texts: Candidate[][]): Name[][] {
  const votes = new Map<string, number[]>();
  for (const { key, chances } of texts.flat()) {
    votes.set(
      key,
      chances.map(({ chance }, index) => chance + (votes.get(key)?.[index] ?? 0)),
    );
  }
  return texts.map((candidates) =>
    candidates.flatMap(({ start, end, key, chances }) => {
      const best = chances.find(({ chance }) => chance >= SURE) ?? chances[likeliest(votes.get(key) ?? [])];
      if (!best?.kind) return [];
      const possessive = best.kind === "Person" && /.'s$/.test(key);
      return [
        {
          start,
          end: possessive ? end - 2 : end,
          kind: best.kind,
          confidence: Math.round(best.chance * 1000) / 1000,
        },
      ];
    }),
  );
}
