// Checks what a definition declares about itself. Unchecked, a mistake there would show only as a stale
// result or a leaked secret.
import { z } from "zod";
import { duration } from "../../config/unit-schemas.js";
import type { Definition } from "./guard.js";

const names = z.array(z.string()).readonly().optional();

const mediaRange = z.string().regex(/^(?:\*\/\*|[\w.+-]+\/(?:\*|[\w!#$&^.+-]+))$/, {
  error: 'expected a media type, such as "application/pdf" or "text/*"',
});

const mediaRanges = z.array(mediaRange).readonly();

const traitsSchema = z.object({
  type: z.string().min(1),
  version: z.string().min(1).optional(),
  accepts: mediaRanges.optional(),
  accepts_included: mediaRanges.optional(),
  gives: z.string().optional(),
  takes: z.union([z.custom((takes) => typeof takes === "function"), names]).optional(),
  reads: z.array(z.enum(["name", "metadata"])).optional(),
  files: z.union([z.custom((files) => typeof files === "function"), names]).optional(),
  secrets: names,
  settings: names,
  network: z.union([z.boolean(), z.custom((network) => typeof network === "function")]).optional(),
  ttl: duration.optional(),
  store: z.boolean().optional(),
  sensitive_inputs: z.boolean().optional(),
  parallel_safe: z.boolean().optional(),
  params: z
    .custom(
      (schema) => typeof (schema as z.ZodType | null)?.safeParseAsync === "function",
      "expected a zod schema",
    )
    .optional(),
});

export type Traits = z.infer<typeof traitsSchema>;

const TRAITS = Object.keys(traitsSchema.shape);
const PIPELINE_KEYS = ["after", "include", "exclude", "retry", "timeout", "max_memory", "max_output"];

const stem = (key: string) => key.toLowerCase().replace(/_|s$/g, "");

/** Throws one error that lists every mistake. */
export function traitsOf(definition: Definition): Traits {
  const checked = traitsSchema.safeParse(
    typeof definition.accepts === "function" ? Object.create(definition, { accepts: {} }) : definition,
  );
  const issues = [
    ...(checked.error?.issues ?? []).map(({ path, message }) => `${path.join(".")}: ${message}`),
    ...strayKeys(definition),
    ...(checked.success ? strayParams(checked.data) : []),
  ];
  if (checked.success && issues.length === 0) return checked.data;
  throw new Error(`its definition is not valid (${issues.join("; ")})`);
}

/**
 * A definition may have extra members of its own, so only keys that look like a misspelling of ours are
 * refused.
 */
function strayKeys(definition: Definition): string[] {
  return Object.entries(definition).flatMap(([key, value]) => {
    if (TRAITS.includes(key) || typeof value === "function") return [];
    const meant = (keys: string[]) => keys.find((known) => stem(known) === stem(key));
    if (meant(TRAITS)) return `${key}: unknown key; the nearest is "${meant(TRAITS)}"`;
    return meant(PIPELINE_KEYS) ? `${key}: set "${meant(PIPELINE_KEYS)}" on the step, in its pipeline` : [];
  });
}

function strayParams(traits: Traits): string[] {
  const { shape, catchall } = (traits.params as z.ZodObject | undefined)?.def ?? {};
  if (!shape || (catchall && catchall._zod.def.type !== "never")) return [];
  return (["files", "secrets", "settings"] as const).flatMap((trait) => {
    const listed = traits[trait];
    return (Array.isArray(listed) ? (listed as string[]) : [])
      .filter((name) => !Object.hasOwn(shape, name))
      .map((name) => `${trait}: "${name}" is not one of its params`);
  });
}
