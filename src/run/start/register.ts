// A run's first writes: its source's row, and its own.
import { toMs } from "../../config/units.js";
import { Refusal } from "../../errors.js";
import { sourceLock, tryLock } from "../../ledger/lock.js";
import type { NewSource, Profile } from "../../ledger/tables/sources.js";
import { adoptResolving } from "../../resolve/settings.js";
import { remembered } from "../../workspace/choose-source.js";
import type { Manifest } from "../../workspace/manifest.js";
import { SourceList } from "../../workspace/source-list.js";
import type { Workspace } from "../../workspace/workspace.js";
import { closeKilledRuns } from "../summary/killed-runs.js";
import { runProvenance } from "../summary/provenance.js";
import { rulesOf, sameRules } from "../versions.js";
import { type PreparedSource, profileOf } from "./prepare.js";

function rowOf({ settings, input, scope }: PreparedSource): NewSource {
  return { name: settings.name, root: input.root, only: scope.only ?? null, settings: remembered(settings) };
}

/** Adds the source to the ledger if it is new. Throws a Refusal if it is being run already. */
export function lockSource(
  workspace: Workspace,
  source: PreparedSource,
): { sourceId: number; release: () => void } {
  const { sources } = workspace.createLedger();
  // All renames at once, since this source may take a name that another has given up.
  const { renamed } = SourceList.of(workspace);
  sources.rename(renamed.map(({ stored, settings }) => ({ id: stored!.id, name: settings.name })));
  const sourceId = source.stored?.id ?? sources.add(rowOf(source));
  const release = tryLock(workspace.dataDir, sourceLock(sourceId));
  if (release) return { sourceId, release };
  const message = `The source "${source.settings.name}" is already being run. Try again when that has ended.`;
  throw new Refusal("source_busy", message);
}

/** Call it with the source's lock. */
export function registerRun(
  workspace: Workspace,
  source: PreparedSource,
  sourceId: number,
  manifest: Manifest,
): { profile: Profile; runId: number } {
  const { ledger } = workspace;
  return ledger.write(() => {
    const before = ledger.sources.byId(sourceId);
    if (!before)
      throw new Refusal("source_busy", `The source "${manifest.source}" was forgotten just now. Try again.`);
    ledger.sources.update(sourceId, rowOf(source));
    if (source.rebuild) ledger.sources.setRebuilding(sourceId, true, source.options.source_id);
    if (!sameRules(rulesOf(before.settings), source.rules)) ledger.unsettled.addAllReplaced(sourceId);
    // Other limits may let a step read what it left out.
    const [last] = ledger.runs.list(sourceId, 1);
    const limits = last && (JSON.parse(last.manifest) as Manifest).pipeline_config_id;
    if (source.options.retry_failed || limits !== manifest.pipeline_config_id)
      ledger.unread.makeDue(sourceId);
    closeKilledRuns(workspace, sourceId);
    workspace.keepLogForFollowers();

    const profile = ledger.sources.ensureProfile(profileOf(source, sourceId));
    if (source.resolving) adoptResolving(ledger, profile.graph, source.resolving);
    const provenance = runProvenance(manifest, source.pipeline);
    const runId = ledger.runs.begin({
      uuid: manifest.run_id,
      sourceId,
      graph: profile.graph,
      provenance,
      manifest,
    });
    // A command may be run without the configuration, so only a setting ends or shortens the history.
    const { history } = workspace.config;
    if (history !== undefined) ledger.history.keepFor(toMs(history), Date.parse(manifest.started_at));
    ledger.history.notePoint(manifest.run_id);
    return { profile, runId };
  });
}
