import { defineStep } from "../../pipeline/step.js";
import { entitiesInput } from "../entities/value.js";
import { factsByPatterns, patternParams, type PatternParams } from "./by-patterns.js";
import { factQuads, type FactsValue } from "./facts.js";

export default defineStep<PatternParams, FactsValue>({
  type: "relations",
  version: "1",
  params: patternParams,
  takes: ["entities", "chunks"],
  gives: "facts",

  run({ id, file, inputs, params }) {
    const found = entitiesInput(inputs);
    if (!found) return;
    const facts = factsByPatterns(found, params);
    const origin = { sha256: file.sha256, stepId: id, extractor: "patterns" };
    return { value: { facts }, quads: factQuads(facts, origin) };
  },
});
