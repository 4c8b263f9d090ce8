import { z } from "zod";
import type { EntitiesValue } from "../entities/value.js";
import type { Fact } from "./facts.js";

export const patternParams = z.strictObject({
  method: z.literal("patterns").default("patterns"),
});

export type PatternParams = z.infer<typeof patternParams>;

export function factsByPatterns(found: EntitiesValue, params: PatternParams): Fact[] {
  throw new Error(`${params.method}: not built yet (${found.chunks.length} chunks)`);
}
