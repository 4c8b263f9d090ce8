import { giveBackFreeSpace } from "../../ledger/free-space.js";
import { dropSpentCorrections } from "../../ledger/history/corrections.js";
import { sizeWarning } from "../../store/size-limit.js";
import { SourceList } from "../../workspace/source-list.js";
import type { Workspace } from "../../workspace/workspace.js";
import { type RunContext, storedSource } from "../context.js";
import { staleness } from "./staleness.js";

const HISTORY_KEPT =
  'This configuration has no "history", but the data folder keeps one, as it was last told to. Set "history" again, or to 0 to drop it.';

/** Commits what is left, finishes the manifest, and clears away what no run needs any more. It never throws. */
export function closeRun(workspace: Workspace, run: RunContext, runId: number): void {
  const { config, followers } = workspace;
  const {
    source: { settings, reservedGraphs },
    ledger,
    profile,
    summary,
  } = run;
  try {
    run.committer.flush();
    // Filters that were narrowed for this run alone leave nothing stale.
    const listed = SourceList.of(workspace).named(settings.name);
    const filters = listed?.configured ? listed.settings : undefined;
    const intended = { settings, filters, pipelineId: profile.pipelineId, reservedGraphs };
    for (const { message } of staleness(ledger, storedSource(run), intended))
      summary.warnOfRun("stale", message);
    const unread = ledger.unread.count(profile.sourceId);
    if (unread > 0) summary.counts.unread = unread;
    const tooLarge = followers.length > 0 ? undefined : sizeWarning(ledger.size());
    if (tooLarge) summary.warnOfRun("store_size", tooLarge);
    if (config.history === undefined && ledger.history.keptMs() !== undefined)
      summary.warnOfRun("history_kept", HISTORY_KEPT);

    const { status } = summary.finish();
    ledger.write(() => {
      ledger.runs.update(runId, summary.manifest, { running: false });
      // Events that keep coming must not hide that the listings fail.
      if (status === "succeeded" && !run.source.hints) ledger.runs.succeeded(profile.sourceId);
      ledger.runs.prune(profile.sourceId, config.keep_runs);
      ledger.sources.dropUnusedProfiles(profile);
      // What an unfinished run computed is kept for the one that resumes it.
      if (status !== "failed") ledger.results.collect();
      ledger.history.expire();
      ledger.history.notePoint(summary.manifest.run_id);
      ledger.log.trim();
      dropSpentCorrections(ledger.db);
    });
  } catch (error) {
    summary.cutShort(error);
    summary.finish();
  }
  // Whoever stopped a run does not want to wait for this.
  if (summary.manifest.status !== "failed") giveBackFreeSpace(ledger.db, workspace.warn);
}
