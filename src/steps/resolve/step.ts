// For each file, this step only gathers evidence. Once a run has committed, src/resolve/ weighs that of all files.
import { z } from "zod";
import { defineStep } from "../../pipeline/define/step.js";
import { entitiesInput } from "../entities/value.js";
import type { FactsValue } from "../relations/facts.js";
import { readDecisions } from "./decisions.js";
import { type Evidence, evidenceOf } from "./evidence.js";

const resolveParams = z.strictObject({
  decisions: z.string().min(1).optional(),
  link: z.string().min(1).optional(),
});

export default defineStep<z.infer<typeof resolveParams>, Evidence>({
  type: "resolve",
  version: "1",
  params: resolveParams,
  takes: ["facts", "entities"],
  gives: "names",
  files: ["decisions", "link"],

  async check({ decisions }) {
    await readDecisions(decisions);
  },

  run({ inputs }) {
    const found = entitiesInput(inputs);
    const given = Object.values(inputs).flatMap(
      (value) => (value as Partial<FactsValue> | null)?.names ?? [],
    );
    const all = given.length > 0 || !found ? given : [evidenceOf(found, [])];
    if (all.length === 0) return undefined;
    const names = new Map(all.flatMap(({ names }) => names).map((one) => [`${one.kind} ${one.name}`, one]));
    const value = {
      names: [...names.values()],
      apart: all.flatMap(({ apart }) => apart),
      fixed: all.flatMap(({ fixed }) => fixed),
    };
    return { value };
  },
});
