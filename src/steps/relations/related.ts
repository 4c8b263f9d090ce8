// qm:related: two named entities that a verb joins, where no property fits.
import { qm } from "../../rdf/vocabulary.js";
import type { EntitiesValue, Entity, Mention } from "../entities/value.js";
import type { Finding } from "./findings.js";
import { referencesOf } from "./learned/references.js";
import { verbBetween } from "./verb-phrase.js";

/** A rule has no score of its own. This is about the share of its facts that were right (docs/knowledge.md). */
const CONFIDENCE = 0.8;
const MAX_GAP_CHARS = 160;
/** An aside may name one or two others: "Acme, of Oslo, sued Bolt". */
const MAX_MENTIONS_BETWEEN = 2;

/** In "the son of Ann Lee sued Bolt", she did not. Nor did Oslo, in "a firm in Bergen and Oslo sued Bolt". */
const NO_SUBJECT =
  /\b(?:of|for|with|to|from|at|in|on|by|near|about|against|between|into|than|as|like|under|over|via|including|called|named)\s+(?:the\s+)?(?:\p{Lu}[\p{L}.'’-]*,?\s+(?:and\s+|or\s+)?){0,4}$|[-/]$/u;
/** What may follow a whole object. A noun would make it a modifier, and a verb the subject of another clause. */
const ENDS_OBJECT =
  /^[*_]*(?:\s*$|\.?\s*[.,;:!()"”\n]|\.\s|\s+(?:in|on|at|for|to|from|with|by|over|about|after|before|during|under|as|and|but|that|because|when|while|last|this|yesterday|today|earlier|again|since|until|of|an?|the|its|his|her|their|[$£€\d])(?![\p{L}-]))/u;

const isName = ({ class: type }: Entity) => !type?.startsWith(qm(""));

/** `found` are the findings that have a property. No pair of theirs is related again in the same place. */
export function findRelated(value: EntitiesValue, found: Finding[]): Finding[] {
  const { entities, chunks } = value;
  const references = referencesOf(value);
  const byIri = new Map(entities.map((entity) => [entity.iri, entity]));
  const pair = (chunk: number, ...iris: string[]) => `${chunk} ${iris.sort().join(" ")}`;
  const taken = new Set(
    found.flatMap(({ chunk, subject, object }) =>
      "iri" in object ? pair(chunk, subject.iri, object.iri) : [],
    ),
  );

  return chunks.flatMap(({ text, mentions: all }, chunk) => {
    // "She sued Bolt". "His" and "its" are never the subject, and as an object a pronoun is too often someone else.
    const subjects = references[chunk]!.flatMap(({ start, end, entity }) =>
      /^(?:s?he|it|the\s.+)$/is.test(text.slice(start, end)) ? { start, end, entity: entity.iri } : [],
    );
    const names = all.filter(({ entity }) => isName(byIri.get(entity)!));
    const mentions = [...names, ...subjects].sort((a, b) => a.start - b.start);
    return mentions.flatMap((first, index) => {
      if (NO_SUBJECT.test(text.slice(Math.max(0, first.start - 60), first.start))) return [];
      for (const last of mentions.slice(index + 1, index + 2 + MAX_MENTIONS_BETWEEN)) {
        if (last.start - first.end > MAX_GAP_CHARS) break;
        const phrase = verbBetween(text.slice(first.end, last.start));
        if (!phrase) continue;
        const unfit =
          subjects.includes(last) ||
          first.entity === last.entity ||
          taken.has(pair(chunk, first.entity, last.entity));
        if (unfit || !ENDS_OBJECT.test(text.slice(last.end, last.end + 16))) break;
        const [subject, object]: Mention[] = phrase.passive ? [last, first] : [first, last];
        return {
          ...{ chunk, property: qm("related"), verb: phrase.verb, confidence: CONFIDENCE },
          subject: byIri.get(subject!.entity)!,
          object: byIri.get(object!.entity)!,
          spans: { subject, object: object! },
        };
      }
      return [];
    });
  });
}
