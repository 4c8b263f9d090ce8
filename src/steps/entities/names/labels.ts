// From a model's scores for each word to names.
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

export function namesOf(words: ScoredWord[], labels: Label[], text: string): Name[] {
  const written = ({ start, end }: Span) => text.slice(start, end);
  return groupsOf(words, labels, text).flatMap((group) => {
    const members = group.filter((word) => /[\p{L}\p{N}]/u.test(written(word)));
    const [best] = labels
      .filter(({ type }) => type !== "O")
      .map(({ type, kind }) => ({
        kind,
        total: sum(members.map((word) => chance(word, labels, (label) => label.type === type))),
      }))
      .sort((a, b) => b.total - a.total);
    const confidence = Math.round((1000 * (best?.total ?? 0)) / members.length) / 1000;

    const [first, last] = [members[0], members.at(-1)];
    if (!best?.kind || !first || !last) return [];
    const span = { start: first.start, end: last.end };
    if (best.kind === "Person" && /.['’]s$/.test(written(span))) span.end -= 2;
    const name = written(span).replace(/\.$/, "");
    const slight = /^[\p{Lu}\p{Ll}]$/u.test(name) || (name.length <= 3 && TITLES.has(name.toLowerCase()));
    return slight ? [] : [{ ...span, kind: best.kind, confidence }];
  });
}
