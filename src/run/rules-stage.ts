import { applyRules } from "../rules/apply.js";
import type { Workspace } from "../workspace/workspace.js";
import { type RunContext, storedSource } from "./context.js";

/** Applies the rules to all that has been committed, by this run or any other. */
export function runRules(workspace: Workspace, run: RunContext): Promise<void> {
  const { source, profile, summary, committer, signal } = run;
  committer.flush();
  const rebuilt = storedSource(run).rebuilding
    ? { root: source.input.root, graph: profile.graph }
    : undefined;
  return applyRules(workspace, {
    signal,
    rebuilt,
    runId: committer.runId,
    onOutcome: (outcome) => summary.rule(outcome),
  });
}
