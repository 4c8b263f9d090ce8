// Past runs: their manifests, and what changed between them.
import { Refusal } from "../errors.js";
import { asKilled, wasKilled } from "../run/summary/killed-runs.js";
import type { StoredRun } from "../ledger/tables/runs.js";
import type { ObjectDiff } from "../workspace/api.js";
import { sourceNamed } from "../workspace/choose-source.js";
import type { Manifest } from "../workspace/manifest.js";
import type { Workspace } from "../workspace/workspace.js";

export function manifestOf(workspace: Workspace, run: StoredRun): Manifest {
  if (!wasKilled(workspace, run)) return JSON.parse(run.manifest) as Manifest;
  // The run may have ended normally since its row was read.
  const still = workspace.ledger.runs.byId(run.id) ?? run;
  return still.running ? asKilled(still) : (JSON.parse(still.manifest) as Manifest);
}

export function manifestsOf(workspace: Workspace, sourceId: number | undefined, limit: number): Manifest[] {
  return workspace.ledger.runs.list(sourceId, limit).map((run) => manifestOf(workspace, run));
}

/** A source that has never run has no row, so it gets an id that nothing has. */
export function sourceIdOf(workspace: Workspace, name: string | undefined): number | undefined {
  return name === undefined ? undefined : (sourceNamed(workspace, name).stored?.id ?? -1);
}

export function findRun({ ledger }: Workspace, runId: string): StoredRun {
  const [run, other] = runId ? ledger.runs.starting(runId.toLowerCase()) : [];
  if (run && !other) return run;
  throw new Refusal(
    "unknown_run",
    run
      ? `Several runs start with "${runId}". Give more of the id.`
      : `There is no run "${runId}". "quadmill runs" lists those that are kept.`,
  );
}

export const manifestById = (workspace: Workspace, runId: string): Manifest =>
  manifestOf(workspace, findRun(workspace, runId));

export function diff(
  workspace: Workspace,
  { from, to, source }: { from?: string; to?: string; source?: string },
): ObjectDiff[] {
  const { runs } = workspace.ledger;
  const first = from === undefined ? undefined : findRun(workspace, from);
  const last =
    to === undefined
      ? runs.list(first?.sourceId ?? sourceIdOf(workspace, source), 1)[0]
      : findRun(workspace, to);
  if (!last) return [];
  if (first && first.sourceId !== last.sourceId)
    throw new Refusal("bad_runs", "The two runs are of different sources.");
  if (first && first.id > last.id) throw new Refusal("bad_runs", "Name the earlier run first.");
  return [...runs.changes(last.sourceId, first?.id ?? last.id - 1, last.id)].map(
    ({ key, before, after }) => ({
      change: before === null ? "added" : after === null ? "removed" : "changed",
      key,
      before: before ?? undefined,
      after: after ?? undefined,
    }),
  );
}
