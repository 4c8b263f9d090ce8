import type { StepConfig } from "../../config/pipeline-schema.js";
import { toBytes, toMs } from "../../config/units.js";

export type PolicyConfig = Pick<
  StepConfig,
  "retry" | "timeout" | "max_memory" | "max_output" | "parallel_safe"
>;

export interface Policy {
  strategy: "exponential" | "linear" | "fixed";
  maxRetries: number;
  delayMs: number;
  maxDelayMs: number;
  timeoutMs: number;
  maxMemoryBytes: number;
  /** If left out, the limit depends on the size of each file. */
  maxOutputBytes?: number;
  parallelSafe: boolean;
}

/** Node.js fires a timer at once if its delay is longer than this. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** For each setting, the first layer that has it wins. */
export function resolvePolicy(layers: readonly (PolicyConfig | undefined)[]): Policy {
  const first = <T>(read: (layer: PolicyConfig) => T | undefined) =>
    layers.map((layer) => layer && read(layer)).find((value) => value !== undefined);
  const maxOutput = first((layer) => layer.max_output);
  return {
    strategy: first((layer) => layer.retry?.strategy) ?? "exponential",
    maxRetries: first((layer) => layer.retry?.max_retries) ?? 3,
    delayMs: toMs(first((layer) => layer.retry?.delay) ?? "1s"),
    maxDelayMs: Math.min(toMs(first((layer) => layer.retry?.max_delay) ?? "60s"), LONGEST_TIMER_MS),
    timeoutMs: Math.min(toMs(first((layer) => layer.timeout) ?? "10m"), LONGEST_TIMER_MS),
    maxMemoryBytes: toBytes(first((layer) => layer.max_memory) ?? "2GB"),
    ...(maxOutput !== undefined && { maxOutputBytes: toBytes(maxOutput) }),
    parallelSafe: first((layer) => layer.parallel_safe) ?? true,
  };
}

/** The wait before a retry, counting from 1. */
export function retryDelayMs({ strategy, delayMs, maxDelayMs }: Policy, retry: number): number {
  const factor = { exponential: 2 ** Math.min(retry - 1, 50), linear: retry, fixed: 1 }[strategy];
  return Math.min(delayMs * factor, maxDelayMs);
}
