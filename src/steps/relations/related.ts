// qm:related: two named entities that a verb joins, where no property fits.
import { qm, schema } from "../../rdf/vocabulary.js";
import type { EntitiesValue, Entity, Mention } from "../entities/value.js";
import { type Finding, RULE_CONFIDENCE } from "./findings.js";
import { referencesOf } from "./learned/references.js";
import { sentencesOf } from "./sentences.js";
import { verbBetween, type VerbPhrase } from "./verb-phrase.js";

const MAX_GAP_CHARS = 160;
/** An aside may name one or two others: "Acme, of Oslo, sued Bolt". */
const MAX_MENTIONS_BETWEEN = 2;
const MAX_MENTIONS_AHEAD = 8;
const LISTS = /^\.?(?:,|,?\s+and)\s+(?:the\s+)?$/;

/** In "the son of Ann Lee sued Bolt", she did not. Nor did Oslo, in "a firm in Bergen and Oslo sued Bolt". */
const NO_SUBJECT =
  /\b(?:of|for|with|to|from|at|in|on|by|near|about|against|between|into|than|as|like|under|over|via|including|called|named)\s+(?:the\s+)?(?:(?:north|south|east|west)\w*\s+|central\s+)?(?:\p{Lu}[\p{L}.'’-]*,?\s+(?:and\s+|or\s+)?){0,4}$|[-/]$/u;
/** What may follow a whole object. A noun would make it a modifier, and a verb the subject of another clause. */
const ENDS_OBJECT =
  /^[*_]*(?:\s*$|\.?\s*(?:[.,;:!()"”<>]|\n(?!\s*\p{Ll}))|\.\s+(?!\p{Ll})|\.?\s+(?:in|on|at|for|to|from|with|by|over|about|after|before|during|under|as|and|but|that|because|when|while|last|this|yesterday|today|earlier|again|since|until|of|an?|the|it|s?he|they|there|its|his|her|their|[$£€\d])(?![\p{L}-]))/u;

/** "Founded the Kansas City, Mo., firm". */
const STATE_THEN_NOUN = /^, \p{Lu}\p{Ll}{1,5}\.(?:-|, (?!and\b|[a-z]{2,3} )\p{Ll})/u;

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
    // "She sued Bolt". "His" and "its" are never the subject.
    const subjects = references[chunk]!.flatMap(({ start, end, entity }) =>
      /^(?:s?he|it|the\s.+)$/is.test(text.slice(start, end)) ? { start, end, entity: entity.iri } : [],
    );
    const names = all.filter(({ entity }) => isName(byIri.get(entity)!));
    const mentions = [...names, ...subjects].sort((a, b) => a.start - b.start);
    const sentences = mentions.length > 1 ? sentencesOf(text) : [];
    return mentions.flatMap((first, index) => {
      const { start = 0, end = text.length } = sentences.find(({ end }) => end > first.start) ?? {};
      if (NO_SUBJECT.test(text.slice(Math.max(start, first.start - 60), first.start))) return [];
      const following = mentions
        .slice(index + 1, index + 1 + MAX_MENTIONS_AHEAD)
        .filter((one) => one.start < end);
      return objectsOf(text, first, following).flatMap(({ last, verb, passive }) => {
        // As an object, a pronoun is too often someone else.
        const unfit = subjects.includes(last) || first.entity === last.entity;
        if (unfit || taken.has(pair(chunk, first.entity, last.entity))) return [];
        const [subject, object] = passive ? [last, first] : [first, last];
        // "Acme, called Bolt" gives a name, and "Ann called Tom" does not.
        if (verb === "called" && byIri.get(first.entity)!.class !== schema("Person")) return [];
        return {
          ...{ chunk, property: qm("related"), verb, confidence: RULE_CONFIDENCE },
          subject: byIri.get(subject.entity)!,
          object: byIri.get(object.entity)!,
          spans: { subject, object },
        };
      });
    });
  });
}

/** What the first name's verb leads to, with those that are listed after it, and those of a verb after "and". */
function objectsOf(text: string, first: Mention, following: Mention[]) {
  const objects: (VerbPhrase & { last: Mention })[] = [];
  for (const [index, last] of following.entries()) {
    const previous = objects.at(-1);
    const from = (previous?.last ?? first).end;
    if (last.start - from > MAX_GAP_CHARS) break;
    const between = text.slice(from, last.start);
    const after = text.slice(last.end, last.end + 16);
    const and = /^\.?,?\s+and(?=\s)/.exec(between)?.[0];
    const isListed = LISTS.test(between) && (and || /^\.?(?:,\s+\p{Lu}|,?\s+and\s)/u.test(after));
    let phrase: VerbPhrase | undefined;
    if (!previous) phrase = verbBetween(between);
    else if (isListed) phrase = previous;
    else if (and && !previous.passive) phrase = verbBetween(between.slice(and.length));
    if (phrase && ENDS_OBJECT.test(after) && !STATE_THEN_NOUN.test(after)) objects.push({ ...phrase, last });
    // A name that only describes the object, as in "met Bolt chairman Tom Lund", is stepped over.
    else if (previous || index >= MAX_MENTIONS_BETWEEN) break;
  }
  // "Met Tom Lund, Acme's chairman, and left" has a comma, but no list.
  while (
    objects.length > 1 &&
    /^\.?,\s+$/.test(text.slice(objects.at(-2)!.last.end, objects.at(-1)!.last.start))
  )
    objects.pop();
  return objects;
}
