import { z } from "zod";
import { PermanentError } from "../../errors.js";
import { defineStep } from "../../pipeline/define/step.js";
import { chunksInput } from "../chunk/value.js";
import { entitiesInput } from "../entities/value.js";
import { factsByPatterns, patternParams } from "./by-patterns.js";
import { factQuads, type FactsValue } from "./facts.js";
import { checkLlm, factsByLlm, LLM_SETTINGS, llmParams } from "./llm.js";

const relationsParams = z.preprocess(
  (given) => ({ method: "patterns", ...(given as object) }),
  z.discriminatedUnion("method", [patternParams, llmParams], { error: 'expected "patterns" or "llm"' }),
);

export default defineStep<z.infer<typeof relationsParams>, FactsValue>({
  type: "relations",
  version: "1",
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
    const output = (facts: FactsValue["facts"], extractor: string) => ({
      value: { facts },
      quads: factQuads(facts, { sha256: file.sha256, stepId: id, extractor }),
    });
    if (params.method === "llm")
      return output(await factsByLlm({ inputs, ask, signal }, params), `llm:${params.model}`);
    const found = entitiesInput(inputs);
    if (!found && chunksInput(inputs)) {
      throw new PermanentError(
        "invalid_pipeline",
        'patterns relate entities, so "after" must name an entities step.',
      );
    }
    return found && output(factsByPatterns(found, params), "patterns");
  },
});
