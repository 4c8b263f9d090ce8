// From what a method found between two places in a text, to facts.
import type { Span } from "../entities/span.js";
import type { EntitiesValue } from "../entities/value.js";
import { isAsserted } from "./assertion.js";
import type { Fact } from "./facts.js";
import { sentencesOf } from "./sentences.js";
import { tenureOf } from "./tenure.js";
import { type Ends, wordingOf } from "./wording.js";

export interface Finding extends Pick<Fact, "subject" | "property" | "object" | "confidence" | "verb"> {
  /** Its index among the value's chunks. */
  chunk: number;
  /** Where each end is said in that chunk, by a name or a pronoun. A subject that is only implied has no span. */
  spans: Ends;
  /** The words that say so, if not its sentence. */
  evidence?: Span;
  /** The user's own pattern that found it, which is taken at its word. */
  ownPattern?: string;
}

/** A rule has no score of its own. This is about the share of its facts that were right (docs/knowledge.md). */
export const RULE_CONFIDENCE = 0.8;

/** A longer sentence is quoted only around the fact. */
const MAX_CONTEXT_CHARS = 200;

const inCapitals = (text: string) => !/\p{Ll}/u.test(text);

/**
 * Leaves out what is only asked, denied, planned or rumoured, and gives the rest its evidence, role and time. A
 * headline in capitals is left out too: it does not show where its names end, and the text below says it again.
 */
export function factsOfFindings({ chunks }: EntitiesValue, findings: Finding[]): Fact[] {
  const sentencesByChunk = new Map<number, Span[]>();
  const facts = new Map<string, Fact>();
  for (const { chunk, spans, evidence: quoted, ownPattern, ...found } of findings) {
    const { iri, text } = chunks[chunk]!;
    const sentences = sentencesByChunk.get(chunk) ?? sentencesOf(text);
    sentencesByChunk.set(chunk, sentences);
    const around = sentencesAround(text, sentences, spans);
    const wording = wordingOf(text, around, spans);
    const isHeadline = inCapitals(text.slice(around.start, around.end)) && !inCapitals(text);
    if (ownPattern === undefined && (isHeadline || !isAsserted(wording, found.property))) continue;

    const tenure = tenureOf(wording, found, ownPattern);
    const hasTime = tenure.startDate ?? tenure.endDate ?? tenure.ended;
    const { start, end } = hasTime || !quoted ? around : quoted;
    const fact = { ...found, ...tenure, chunk: iri, evidence: text.slice(start, end) };
    const key = JSON.stringify([
      fact.subject.iri,
      fact.property,
      fact.object,
      fact.verb,
      tenure,
      chunk,
      fact.evidence,
    ]);
    if ((fact.confidence ?? 1) > (facts.has(key) ? (facts.get(key)!.confidence ?? 1) : -1))
      facts.set(key, fact);
  }
  return [...facts.values()];
}

function sentencesAround(text: string, sentences: Span[], { object, subject = object }: Ends): Span {
  const [from, to] = [Math.min(subject.start, object.start), Math.max(subject.end, object.end)];
  let start = Math.min(from, sentences.find(({ end }) => end > from)?.start ?? from);
  let end = Math.max(to, sentences.findLast(({ start }) => start < to)?.end ?? to);
  if (from - start > MAX_CONTEXT_CHARS)
    start = Math.min(from, text.indexOf(" ", from - MAX_CONTEXT_CHARS) + 1 || from);
  if (end - to > MAX_CONTEXT_CHARS) end = Math.max(to, text.lastIndexOf(" ", to + MAX_CONTEXT_CHARS));
  return { start, end };
}
