// Decides how a step ends, from the steps before it and its stored result. A run and a dry run share these
// rules.
import type { Cache } from "./cache.js";
import type { CompiledStep } from "../compile/compiled.js";
import type { Outcome, PipelineFile } from "../contract.js";
import { oneLine } from "../failure.js";
import type { Result, StepFailure } from "../results.js";

export interface Ended {
  /**
   * - "absent": the step does not apply to the file.
   * - "stopped": it, or a step before it, failed permanently; or it may not unpack the file.
   * - "waiting": it, or a step before it, had a transient failure.
   */
  state: "done" | "absent" | "stopped" | "waiting";
  outcome: Outcome;
  /** Set if it is done. */
  result?: Result;
}

/** The step's outcome if it is to be skipped; otherwise undefined. */
export function skipped(
  step: CompiledStep,
  file: Pick<PipelineFile, "mediaType" | "key" | "member" | "sealed">,
  stateOf: (id: string) => Ended["state"] | undefined,
): Ended | undefined {
  const outcome: Outcome = { node: step, status: "skipped", ms: 0, results: [] };
  const orphan = step.after.length > 0 && step.after.every((id) => stateOf(id) === "absent");
  if (orphan || !step.applies(file)) return { state: "absent", outcome };
  const states = step.waitsFor.map(stateOf);
  if (states.includes("stopped") || (step.unpacks && file.sealed)) return { state: "stopped", outcome };
  if (states.includes("waiting")) return { state: "waiting", outcome: { ...outcome, waiting: true } };
  return undefined;
}

export function blocked(stepId: string, violations: string[]): StepFailure {
  const message = oneLine(`the output of "${stepId}" is blocked: ${violations.join("; ")}`);
  return { code: "blocked", class: "validation", message, permanent: true };
}

/** How the step ends, given its stored result. */
export function settled(
  step: CompiledStep,
  result: Result,
  status: "executed" | "cached",
  cache: Cache,
): Ended {
  const outcome: Outcome = { node: step, status, ms: 0, results: [result] };
  let { failure } = result;
  if (!failure && step.role === "guard") {
    const violations = cache.violations(result);
    if (violations.length > 0 && step.onViolation === "warn") outcome.warnings = violations;
    else if (violations.length > 0) failure = blocked(step.after.join(), violations);
  }
  if (failure) {
    return {
      state: "stopped",
      outcome: { ...outcome, status: "failed", failure, remembered: !cache.isNew(result) },
    };
  }
  if (step.role === "step") outcome.published = result;
  return { state: "done", outcome, result };
}
