import { z } from "zod";
import { messageOf } from "../../errors.js";
import { schema } from "../../rdf/vocabulary.js";
import { localName, tidyName } from "../entities/entity.js";
import { iriParam } from "../entities/iri-param.js";
import { NAME_KINDS } from "../entities/span.js";
import type { EntitiesValue, Entity, Mention, MentionedChunk } from "../entities/value.js";
import { BUILT_IN_PATTERNS, isInDoubt } from "./built-in.js";
import type { Fact } from "./facts.js";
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
  method: z.literal("patterns").default("patterns"),
  built_in: z.boolean().default(true),
  patterns: z.array(ownPattern).default([]),
});

export type PatternParams = z.infer<typeof patternParams>;

interface Rule {
  property: string;
  datatype?: string;
  template: Template;
  builtIn: boolean;
}

const compiled = new WeakMap<PatternParams, Rule[]>();

function rulesOf(params: PatternParams): Rule[] {
  const rules = compiled.get(params) ?? [
    ...params.patterns.map((own) => ({
      ...own,
      template: compileTemplate(own.pattern, own.ignore_case),
      builtIn: false,
    })),
    ...(params.built_in ? BUILT_IN_PATTERNS : []).map((rule) => ({
      ...rule,
      template: compileTemplate(rule.pattern, false),
      builtIn: true,
    })),
  ];
  compiled.set(params, rules);
  return rules;
}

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

function* factsOf({ iri, text }: MentionedChunk, fillers: Filler[], rule: Rule): Generator<Fact> {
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
      if (!match || (!lastSlot && !match.value) || (rule.builtIn && isInDoubt(text, match))) continue;
      const [subject, other] = firstSlot?.role === "subject" ? [first.of, last.of] : [last.of, first.of];
      const object = lastSlot ? other : { literal: tidyName(match.value ?? ""), datatype };
      yield { subject, property, object, chunk: iri, evidence: text.slice(match.start, match.end) };
    }
  }
}

export function factsByPatterns({ entities, chunks }: EntitiesValue, params: PatternParams): Fact[] {
  const byIri = new Map(entities.map((entity) => [entity.iri, entity]));
  return chunks.flatMap((chunk) => {
    const fillers = chunk.mentions.map((mention) => {
      const of = byIri.get(mention.entity) as Entity;
      return { ...mention, of, classes: classesOf(of, chunk.text.slice(mention.start, mention.end)) };
    });
    return rulesOf(params).flatMap((rule) => [...factsOf(chunk, fillers, rule)]);
  });
}
