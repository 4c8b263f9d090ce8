import { z } from "zod";
import { defineStep } from "../../pipeline/define/step.js";
import { qm, schema } from "../../rdf/vocabulary.js";
import { chunksInput } from "../chunk/value.js";
import { findPlaceholders } from "../privacy/placeholders.js";
import { entityIri, foldName, namedEntity, tidyName } from "./entity.js";
import type { Gazetteer } from "./gazetteer.js";
import { findIdentifiers } from "./identifiers.js";
import { iriParam } from "./iri-param.js";
import { findNames, nameModelParam, nameTraits } from "./names/find.js";
import { labelledPattern, patternFinder } from "./patterns.js";
import { linkQuads, mentionQuads } from "./quads.js";
import { fullNames } from "./short-names.js";
import { type Name, NAME_KINDS, type Span, withoutOverlaps } from "./span.js";
import type { EntitiesValue, Entity } from "./value.js";
import { valueQuads } from "./values/quads.js";

const entitiesParams = z.strictObject({
  method: z.enum(["learned", "rules", "model", "none"]).default("learned"),
  model: nameModelParam,
  identifiers: z.boolean().default(true),
  patterns: z.array(labelledPattern.extend({ class: iriParam.optional() })).default([]),
  gazetteer: z
    .union([z.string().min(1), z.array(z.string().min(1))], {
      error: "expected the path of a SKOS or CSV file, or a list of paths",
    })
    .default([]),
  values: z.boolean().default(true),
  mentions: z.boolean().default(false),
  min_confidence: z.number().min(0).max(1).default(0),
});

type Params = z.infer<typeof entitiesParams>;
type Found = Span & { entity?: Entity; confidence?: number; mayBeShort?: boolean };

const gazetteers = new WeakMap<Params, Gazetteer>();

async function gazetteerOf(params: Params): Promise<Gazetteer> {
  const paths = [params.gazetteer].flat();
  if (paths.length === 0) return () => [];
  const gazetteer = gazetteers.get(params) ?? (await (await import("./gazetteer.js")).loadGazetteer(paths));
  gazetteers.set(params, gazetteer);
  return gazetteer;
}

function ownLabels({ patterns }: Params): (text: string) => Found[] {
  const finders = patterns.map((pattern) => {
    const { label } = pattern;
    const builtIn = NAME_KINDS.some((kind) => kind === label);
    const type = pattern.class ?? (builtIn ? schema(label) : `urn:quadmill:class:${label}`);
    const entity = (name: string) => ({
      iri: entityIri(label, foldName(name)),
      label: tidyName(name),
      class: type,
    });
    const find = patternFinder(pattern);
    return (text: string) =>
      find(text).map((span) => ({ ...span, entity: entity(text.slice(span.start, span.end)) }));
  });
  return (text) => finders.flatMap((find) => find(text));
}

function identifiers(text: string): Found[] {
  return findIdentifiers(text).map(({ start, end, kind, canonical }) => ({
    start,
    end,
    entity: { iri: entityIri(kind, canonical), label: canonical, class: qm(kind) },
  }));
}

const entityOf = (text: string, { start, end, kind, confidence }: Name, mayBeShort = false): Found => ({
  start,
  end,
  confidence,
  mayBeShort,
  entity: kind && namedEntity(schema(kind), text.slice(start, end).replaceAll("**", "")),
});

export default defineStep<Params, EntitiesValue>({
  type: "entities",
  version: "2",
  params: entitiesParams,
  takes: ["chunks"],
  gives: "entities",
  files: (params) => ["gazetteer", ...nameTraits.files(params)],
  network: nameTraits.network,

  async check(params) {
    await gazetteerOf(params);
    await nameTraits.check(params);
  },

  async run({ id, file, inputs, params, signal }) {
    const input = chunksInput(inputs);
    if (!input) return;
    const [gazetteer, own] = [await gazetteerOf(params), ownLabels(params)];
    const names = await findNames(
      input.chunks.map(({ text }) => text),
      params,
      signal,
    );

    const passages = input.chunks.map((chunk, index) => {
      const { text } = chunk;
      const sure = (names[index] ?? []).filter(
        ({ kind, confidence = 1 }) => kind && confidence >= params.min_confidence,
      );
      // In order of precedence. An identifier that is not wanted still hides the words inside it.
      const found = withoutOverlaps<Found>([
        ...own(text),
        ...findPlaceholders(text).map((name) => entityOf(text, name)),
        ...identifiers(text).map((one) => (params.identifiers ? one : { ...one, entity: undefined })),
        ...gazetteer(text),
        ...sure.map((name) => entityOf(text, name, true)),
      ]);
      return { chunk, text, found };
    });

    const fullName = fullNames(passages);
    const entities = new Map<string, Entity>();
    const chunks = passages.map(({ chunk, text, found }) => {
      const mentions = found.flatMap((one) => {
        const { start, end, confidence, mayBeShort } = one;
        const entity = (mayBeShort && fullName(text, one, one.entity)) || one.entity;
        if (!entity) return [];
        // A file gives an entity one label, and "Acme" is a better one than "ACME".
        const label = entities.get(entity.iri)?.label;
        if (!label || (!/\p{Ll}/u.test(label) && /\p{Ll}/u.test(entity.label)))
          entities.set(entity.iri, entity);
        return [{ entity: entity.iri, start, end, confidence }];
      });
      return { ...chunk, mentions };
    });

    const fixed = passages.flatMap(({ found }) =>
      found.flatMap(({ entity, mayBeShort }) => (entity && !mayBeShort ? entity.iri : [])),
    );
    const value = { entities: [...entities.values()], chunks, fixed: [...new Set(fixed)] };
    function* quads() {
      yield* linkQuads(value);
      if (params.values) yield* valueQuads(value.chunks);
      if (params.mentions) yield* mentionQuads(value, file.sha256, id);
    }
    return { value, quads: quads() };
  },
});
