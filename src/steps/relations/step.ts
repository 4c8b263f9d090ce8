import { z } from "zod";
import { PermanentError } from "../../errors.js";
import { defineStep } from "../../pipeline/define/step.js";
import { chunksInput } from "../chunk/value.js";
import { entitiesInput, type EntitiesValue } from "../entities/value.js";
import { evidenceOf } from "../resolve/evidence.js";
import {
  findByBuiltInPatterns,
  findByOwnPatterns,
  type PatternParams,
  patternParams,
} from "./by-patterns.js";
import { type Fact, factQuads, type FactsValue } from "./facts.js";
import { factsOfFindings, type Finding, RULE_CONFIDENCE } from "./findings.js";
import { checkLlm, factsByLlm, LLM_SETTINGS, llmParams } from "./llm.js";
import { asEmployment, findSuccessions } from "./posts.js";

const relationsParams = z.preprocess(
  (given) => ({ method: "learned", ...(given as object) }),
  z.discriminatedUnion("method", [patternParams, llmParams], {
    error: 'expected "learned", "patterns" or "llm"',
  }),
);

/** The model doubts some of the plainest sentences, such as an opening "Ann Lee is the head of Acme". */
function withPlainPhrases(value: EntitiesValue, learned: Finding[]): Finding[] {
  const keyOf = ({ chunk, subject, object }: Finding) =>
    [chunk, ...[subject.iri, "iri" in object ? object.iri : "a date"].sort()].join(" ");
  const known = new Set(learned.map(keyOf));
  const missed = findByBuiltInPatterns(value).filter((finding) => !known.has(keyOf(finding)));
  return [...learned, ...missed.map((one) => ({ ...one, evidence: undefined, confidence: RULE_CONFIDENCE }))];
}

async function findBuiltIn(value: EntitiesValue, params: PatternParams, own: Finding[]): Promise<Finding[]> {
  if (!params.built_in) return [];
  if (params.method === "patterns") return findByBuiltInPatterns(value);
  const [{ findByLearning }, { findRelated }] = await Promise.all([
    import("./learned/find.js"),
    import("./related.js"),
  ]);
  const learned = withPlainPhrases(value, findByLearning(value));
  const related = findRelated(value, [...own, ...learned]).map(asEmployment);
  return [...learned, ...findSuccessions(value), ...related].filter(
    ({ confidence = 1 }) => Number(confidence.toFixed(2)) >= params.min_confidence,
  );
}

export default defineStep<z.infer<typeof relationsParams>, FactsValue>({
  type: "relations",
  version: "2",
  params: relationsParams,
  takes: ({ method }) => (method === "llm" ? ["entities", "chunks"] : ["entities"]),
  gives: "facts",
  files: ["ontology"],
  secrets: ["api_key"],
  settings: LLM_SETTINGS,
  network: ({ method }) => method === "llm",

  async check(params) {
    if (params.method === "llm") await checkLlm(params);
  },

  async run({ id, file, inputs, params, ask, signal }) {
    const output = (...found: [extractor: string, facts: Fact[]][]) => {
      const all = found.flatMap(([, facts]) => facts);
      function* quads() {
        for (const [extractor, facts] of found)
          yield* factQuads(facts, { sha256: file.sha256, stepId: id, extractor });
      }
      const value = {
        facts: all.filter(({ ended }) => !ended),
        ended: all.filter(({ ended }) => ended),
        names: evidenceOf(entitiesInput(inputs), all),
      };
      return { value, quads: quads() };
    };
    if (params.method === "llm")
      return output([`llm:${params.model}`, await factsByLlm({ inputs, ask, signal }, params)]);
    const found = entitiesInput(inputs);
    if (!found && chunksInput(inputs)) {
      throw new PermanentError(
        "invalid_pipeline",
        'relations are between entities, so "after" must name an entities step.',
      );
    }
    if (!found) return undefined;
    const own = findByOwnPatterns(found, params);
    const builtIn = await findBuiltIn(found, params, own);
    return output(
      ["patterns", factsOfFindings(found, own)],
      [params.method, factsOfFindings(found, builtIn)],
    );
  },
});
