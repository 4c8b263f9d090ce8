// The pairs of arguments that might make a fact, and the facts that each might make.
import { PROPERTIES, type Property } from "./properties.js";
import type { Reading } from "./references.js";
import { type Argument, type ArgumentToken, argumentToken, isArgument, type Sentence } from "./tokens.js";

/** These bound the pairs of a table or a list of names. */
const MAX_ARGUMENTS_APART = 12;
const MAX_TOKENS_APART = 60;
/** How far outside a pair its cue may stand. */
const CUE_REACH = 5;

export interface Candidate {
  property: Property;
  /** Which of the model's classifiers judges it: one for each property and direction. */
  head: number;
  subject: ArgumentToken;
  object: ArgumentToken;
}

export interface Pair {
  sentence: Sentence;
  /** Indexes of tokens. The first is -1 for an article's topic, where the sentence does not mention it. */
  first: number;
  second: number;
  ends: [ArgumentToken, ArgumentToken];
  candidates: Candidate[];
}

export const HEADS = 2 * PROPERTIES.length;

function candidatesOf([first, second]: Pair["ends"]): Candidate[] {
  const candidates: Candidate[] = [];
  const fit = (property: Property, subject: ArgumentToken, object: ArgumentToken) =>
    property.subject === subject.argument.kind && property.objects.includes(object.argument.kind);
  PROPERTIES.forEach((property, index) => {
    if (fit(property, first, second))
      candidates.push({ property, head: 2 * index, subject: first, object: second });
    if (!property.symmetric && fit(property, second, first))
      candidates.push({ property, head: 2 * index + 1, subject: second, object: first });
  });
  return candidates;
}

/** Keeps the candidates for which the sentence has a word or a shape that could say so. */
export function cued({ sentence: { tokens }, first, second, candidates }: Pair): Candidate[] {
  const groups = (from: number, to: number) =>
    tokens.slice(Math.max(0, from), to + 1).map(({ group }) => group);
  const near = new Set(groups(first - CUE_REACH, second + CUE_REACH));
  const shape = groups(first, second).join(" ");
  return candidates.filter(
    ({ property }) => property.cues.some((cue) => near.has(cue)) || property.shapes?.test(shape),
  );
}

function* pairsIn(sentence: Sentence, topic: Argument | undefined): Generator<Pair> {
  const { tokens } = sentence;
  const found = tokens.flatMap((token, index) => (isArgument(token) ? [{ token, index }] : []));
  const implied =
    topic && !found.some(({ token }) => token.argument.key === topic.key)
      ? argumentToken({ start: 0, end: 0 }, { ...topic, by: "topic" })
      : undefined;

  for (const [at, { token: last, index: second }] of found.entries()) {
    // Of two mentions of one thing only the nearer counts, unless it is a possessive.
    const seen = new Set<string>();
    const earlier = found.slice(Math.max(0, at - MAX_ARGUMENTS_APART), at).reverse();
    if (at > MAX_ARGUMENTS_APART && found[0]) earlier.push(found[0]);
    if (implied) earlier.push({ token: implied, index: -1 });
    for (const { token, index: first } of earlier) {
      const { key } = token.argument;
      if (second - first > MAX_TOKENS_APART) break;
      if (key === last.argument.key || seen.has(key)) continue;
      if (tokens[first + 1]?.group !== "'s") seen.add(key);
      const ends: Pair["ends"] = [token, last];
      const candidates = candidatesOf(ends);
      if (candidates.length > 0) yield { sentence, first, second, ends, candidates };
    }
  }
}

/** What is learned of articles is learned from their openings, and holds no further. */
export const OPENING_SENTENCES = 20;

export function* pairsOf({ sentences, article }: Reading): Generator<Pair> {
  for (const [index, sentence] of sentences.entries())
    yield* pairsIn(sentence, index < OPENING_SENTENCES ? article?.topic : undefined);
}
