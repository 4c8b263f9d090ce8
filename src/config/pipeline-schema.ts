import { z } from "zod";
import { duration, size } from "./unit-schemas.js";

const id = z
  .string()
  .regex(/^[A-Za-z0-9][\w.-]*$/, { error: "expected ASCII letters, digits, '_', '.' and '-'" });

const retry = z.strictObject({
  strategy: z.enum(["exponential", "linear", "fixed"]).optional(),
  max_retries: z.int().nonnegative().optional(),
  delay: duration.optional(),
  max_delay: duration.optional(),
});

/** Operational settings: they change how a step is run, never what it gives. */
const policy = {
  retry: retry.optional(),
  timeout: duration.optional(),
  max_memory: size.optional(),
  max_output: size.optional(),
  parallel_safe: z.boolean().optional(),
};

export const stepSchema = z.strictObject({
  id,
  /** A built-in type, a plug-in's path or package, or "pipeline:NAME". */
  type: z.string().min(1),
  after: z.array(z.string()).optional(),
  params: z.record(z.string(), z.unknown()).optional(),
  /** Globs on the object's key. */
  include: z.array(z.string().min(1)).optional(),
  exclude: z.array(z.string().min(1)).optional(),
  ...policy,
});

export const guardSchema = z.strictObject({
  id: id.optional(),
  type: z.string().min(1),
  /** The step whose output is checked. */
  after: z.string(),
  params: z.record(z.string(), z.unknown()).optional(),
  on_violation: z.enum(["block", "warn"]).optional(),
});

export const pipelineSchema = z.strictObject({
  steps: z.array(stepSchema),
  guards: z.array(guardSchema).optional(),
  parallelism: z.int().positive().optional(),
  allow_network: z.boolean().optional(),
  /** By step type. A step's own settings win. */
  policies: z.record(z.string(), z.strictObject(policy)).optional(),
});

export type StepConfig = z.infer<typeof stepSchema>;
export type GuardConfig = z.infer<typeof guardSchema>;
export type PipelineConfig = z.infer<typeof pipelineSchema>;
