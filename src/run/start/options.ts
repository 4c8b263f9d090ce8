import { z } from "zod";
import { refusal, schemaProblems, wording } from "../../config/problems.js";
import { sourceSchema } from "../../config/schema.js";
import type { IngestOptions } from "../../workspace/api.js";

const any = z.unknown().optional();
const flag = z.boolean().optional();

const optionsSchema = z.strictObject({
  // A source's own keys are checked once they are laid over its settings.
  ...Object.fromEntries(Object.keys(sourceSchema.shape).map((key) => [key, any])),
  source: z.string().optional(),
  dry_run: flag,
  retry_failed: flag,
  rerun: z.array(z.string()).optional(),
  allow_mass_removal: flag,
  keys: z.array(z.string()).optional(),
  confirmed_removals: z.number().optional(),
  source_id: z.string().optional(),
  signal: any,
  onProgress: any,
  onPlanned: any,
  onTrace: any,
});

/** A caller in JavaScript has no types, and a `dryRun` that was passed over would delete for real. */
export function checkOptions(options: IngestOptions): void {
  const { error } = optionsSchema.safeParse(options, { error: wording, jitless: true });
  if (error) throw refusal(schemaProblems(optionsSchema, options, error.issues));
}
