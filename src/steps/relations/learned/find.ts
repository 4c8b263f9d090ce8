// Finds facts with the model that ships in the package.
import type { EntitiesValue } from "../../entities/value.js";
import { hashText } from "../../learned/hash.js";
import type { Finding } from "../findings.js";
import { featuresOf } from "./features.js";
import { isMisread } from "./misreadings.js";
import { probability } from "./model.js";
import { type Candidate, cued, OPENING_SENTENCES, type Pair, pairsOf } from "./pairs.js";
import { PROPERTIES } from "./properties.js";
import { read } from "./references.js";
import type { Sentence } from "./tokens.js";

/** The least confidence that is reported. In an article's opening it is `article`, or `plain` by the weights for all text. */
export const THRESHOLDS = { article: 0.5, plain: 0.99, other: 0.55 };

type Scored = Candidate & { confidence: number };

/** A date is one person's birth or death, and a pair's tie has one direction and, within a family, one kind. */
function rivalry({ property, subject, object }: Scored): string {
  if (object.argument.kind === "D") return `${property.subject} ${object.start}`;
  const ends = [subject.argument.key, object.argument.key].sort().join(" ");
  const isExclusive = subject.group === "P" && (object.group === "P" || object.group === "O");
  return isExclusive || property.name === "investsIn" || property.name === "parentOrganization"
    ? ends
    : `${property.name} ${ends}`;
}

function findingOf(chunk: number, { property, subject, object, confidence }: Scored): Finding[] {
  const [from, to] = [subject.argument.value, object.argument.value];
  if (!from || !to || !("iri" in from)) return [];
  // An implied object is said by nothing but the subject's place in the article.
  const [said, other] = object.argument.by === "topic" ? [subject, object] : [object, subject];
  const span = ({ start, end }: typeof said) => ({ start, end });
  const spans = { object: span(said), ...(other.argument.by !== "topic" && { subject: span(other) }) };
  const rounded = Math.round(confidence * 100) / 100;
  return [{ chunk, subject: from, property: property.iri, object: to, spans, confidence: rounded }];
}

/** Training gives other `thresholds`, to try them. */
export function findByLearning(value: EntitiesValue, thresholds = THRESHOLDS): Finding[] {
  const reading = read(value);
  const opening = new Set(reading.article && reading.sentences.slice(0, OPENING_SENTENCES));

  const score = (pair: Pair): Scored[] => {
    if (pair.ends.some(({ argument }) => !argument.value)) return [];
    const isArticle = opening.has(pair.sentence);
    const withCue = cued(pair).filter((candidate) => !isMisread(pair, candidate));
    const candidates = isArticle && reading.article?.topic ? pair.candidates : withCue;
    if (candidates.length === 0) return [];
    const hashes = featuresOf(pair).map(hashText);
    return candidates.flatMap((candidate) => {
      const inArticle = isArticle ? probability(hashes, candidate.head, true) : 0;
      if (inArticle >= thresholds.article) return [{ ...candidate, confidence: inArticle }];
      // The articles' labels leave out much that is plainly said, so they cannot overrule that.
      const confidence =
        pair.first >= 0 && withCue.includes(candidate) ? probability(hashes, candidate.head, false) : 0;
      return confidence >= (isArticle ? thresholds.plain : thresholds.other)
        ? [{ ...candidate, confidence }]
        : [];
    });
  };

  const winners = new Map<Sentence, Map<string, Scored>>();
  for (const pair of pairsOf(reading)) {
    for (const scored of score(pair)) {
      const best = winners.get(pair.sentence) ?? new Map<string, Scored>();
      winners.set(pair.sentence, best);
      const key = rivalry(scored);
      if (scored.confidence > (best.get(key)?.confidence ?? 0)) best.set(key, scored);
    }
  }
  return [...winners].flatMap(([{ chunk }, best]) =>
    [...best.values()]
      .sort(
        (a, b) =>
          PROPERTIES.indexOf(a.property) - PROPERTIES.indexOf(b.property) ||
          a.subject.start - b.subject.start ||
          a.object.start - b.object.start,
      )
      .flatMap((scored) => findingOf(chunk, scored)),
  );
}
