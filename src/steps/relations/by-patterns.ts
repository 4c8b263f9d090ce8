import { z } from "zod";
import { messageOf } from "../../errors.js";
import { schema } from "../../rdf/vocabulary.js";
import { localName, tidyName } from "../entities/entity.js";
import { iriParam } from "../entities/iri-param.js";
import { NAME_KINDS } from "../entities/span.js";
import type { EntitiesValue, Entity, Mention } from "../entities/value.js";
import { BUILT_IN_PATTERNS } from "./built-in.js";
import type { Finding } from "./findings.js";
import { compileTemplate, type Slot, type Template } from "./template.js";

/** How far apart two mentions may be. It keeps the work linear in a table full of names. */
const MAX_GAP_CHARS = 300;

const ownPattern = z.strictObject({
  property: iriParam,
  pattern: z.string().superRefine((pattern, context) => {
    try {
      compileTemplate(pattern, false);
    } catch (error) {
      context.addIssue(messageOf(error));
    }
  }),
  datatype: iriParam.optional(),
  ignore_case: z.boolean().default(false),
});

export const patternParams = z.strictObject({
  method: z.enum(["learned", "patterns"]),
  min_confidence: z.number().min(0).max(1).default(0),
  built_in: z.boolean().default(true),
  patterns: z.array(ownPattern).default([]),
});

export type PatternParams = z.infer<typeof patternParams>;

interface Rule {
  property: string;
  datatype?: string;
  template: Template;
  ownPattern?: string;
}

const compiled = new WeakMap<PatternParams, Rule[]>();
let builtIn: Rule[] | undefined;

interface Filler extends Mention {
  of: Entity;
  /** The names by which a slot may ask for it. */
  classes: readonly string[];
}

function classesOf(entity: Entity, written: string): string[] {
  const [, label] = /^urn:quadmill:entity:(\w+):/.exec(entity.iri) ?? [];
  const names = [label, entity.class && localName(entity.class)].filter((name) => name !== undefined);
  // A gazetteer need not say what its entries are. One that is written as a name may then be any name.
  const unknown = !label && !NAME_KINDS.some((kind) => entity.class === schema(kind));
  return unknown && /^\p{Lu}/u.test(written) ? [...names, ...NAME_KINDS] : names;
}

const fits = (slot: Slot | undefined, { classes }: Filler) =>
  slot?.classes.length === 0 || slot?.classes.some((name) => classes.includes(name));

function* matchesOf(text: string, fillers: Filler[], rule: Rule): Generator<Omit<Finding, "chunk">> {
  const { template, property, datatype } = rule;
  const [firstSlot, lastSlot] = template.slots;
  for (const [index, first] of fillers.entries()) {
    if (!fits(firstSlot, first)) continue;
    const lasts = lastSlot ? [] : [first];
    for (
      let at = index + 1, next;
      lastSlot && (next = fillers[at]) && next.start - first.end <= MAX_GAP_CHARS;
      at++
    ) {
      if (next.entity !== first.entity && fits(lastSlot, next)) lasts.push(next);
    }
    for (const last of lasts) {
      const match = template.match(text, first, last);
      if (!match || (!lastSlot && !match.value)) continue;
      const [subject, other] = firstSlot?.role === "subject" ? [first, last] : [last, first];
      const object = lastSlot ? other.of : { literal: tidyName(match.value ?? ""), datatype };
      const spans = { subject, object: lastSlot ? other : { start: match.end, end: match.end } };
      yield { subject: subject.of, property, object, spans, evidence: match, ownPattern: rule.ownPattern };
    }
  }
}

function findBy(rules: Rule[], { entities, chunks }: EntitiesValue): Finding[] {
  if (rules.length === 0) return [];
  const byIri = new Map(entities.map((entity) => [entity.iri, entity]));
  return chunks.flatMap(({ text, mentions }, chunk) => {
    const fillers = mentions.map((mention) => {
      const of = byIri.get(mention.entity) as Entity;
      return { ...mention, of, classes: classesOf(of, text.slice(mention.start, mention.end)) };
    });
    return rules.flatMap((rule) =>
      Array.from(matchesOf(text, fillers, rule), (found) => ({ ...found, chunk })),
    );
  });
}

export function findByOwnPatterns(value: EntitiesValue, params: PatternParams): Finding[] {
  const rules =
    compiled.get(params) ??
    params.patterns.map((own) => ({
      ...own,
      template: compileTemplate(own.pattern, own.ignore_case),
      ownPattern: own.pattern,
    }));
  compiled.set(params, rules);
  return findBy(rules, value);
}

export function findByBuiltInPatterns(value: EntitiesValue): Finding[] {
  builtIn ??= BUILT_IN_PATTERNS.map((rule) => ({ ...rule, template: compileTemplate(rule.pattern, false) }));
  return findBy(builtIn, value);
}
