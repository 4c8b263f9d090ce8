// What follows from the nodes that have ended: the same rules for a run and for its prediction.
import type { Cache } from "./cache.js";
import type { CompiledNode } from "../compile/compiled.js";
import type { Outcome, Subject } from "../contract.js";
import { oneLine } from "../failure.js";
import type { Result, StepFailure } from "./results.js";

export interface Ended {
  /** "absent": it does not apply. "stopped": it failed for good, or follows one that did. "waiting": for now. */
  state: "done" | "absent" | "stopped" | "waiting";
  outcome: Outcome;
  /** Set if it is done. */
  result?: Result;
}

/** How the node ends without running, if it does. */
export function skipped(
  node: CompiledNode,
  subject: Pick<Subject, "mediaType" | "key">,
  stateOf: (id: string) => Ended["state"] | undefined,
): Ended | undefined {
  const outcome: Outcome = { node, status: "skipped", ms: 0, results: [] };
  const orphan = node.after.length > 0 && node.after.every((id) => stateOf(id) === "absent");
  if (orphan || !node.applies(subject)) return { state: "absent", outcome };
  const states = node.waitsFor.map(stateOf);
  if (states.includes("stopped")) return { state: "stopped", outcome };
  if (states.includes("waiting")) return { state: "waiting", outcome: { ...outcome, waiting: true } };
  return undefined;
}

export function blocked(stepId: string, violations: string[]): StepFailure {
  const message = oneLine(`the output of "${stepId}" is blocked: ${violations.join("; ")}`);
  return { code: "blocked", class: "validation", message, permanent: true };
}

/** How the node ends, given its stored result. */
export function settled(
  node: CompiledNode,
  result: Result,
  status: "executed" | "cached",
  cache: Cache,
): Ended {
  const outcome: Outcome = { node, status, ms: 0, results: [result] };
  let { failure } = result;
  if (!failure && node.role === "guard") {
    const violations = cache.violations(result);
    if (violations.length > 0 && node.onViolation === "warn") outcome.warnings = violations;
    else if (violations.length > 0) failure = blocked(node.after.join(), violations);
  }
  if (failure) {
    return {
      state: "stopped",
      outcome: { ...outcome, status: "failed", failure, remembered: !cache.isNew(result) },
    };
  }
  if (node.role === "step") outcome.published = result;
  return { state: "done", outcome, result };
}
