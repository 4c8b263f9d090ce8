// Each source's status from the ledger, combined with its live state in the daemon.
import type { SourceStatus } from "../../workspace/api.js";
import { summaryOf } from "../../reports/browse.js";
import type { Manifest } from "../../workspace/manifest.js";
import type { Activity, Service } from "../service.js";
import type { Source, SourceList } from "./types.js";

export async function listSources(service: Service, signal?: AbortSignal): Promise<SourceList> {
  // Live state is read before the ledger, so that a source shown as idle is never shown without its last run.
  const live = new Map(
    service.config().sources.map(({ name, schedule, timezone }) => {
      const timing = schedule === undefined ? {} : { schedule, timezone };
      return [name, { timing, activity: service.activity(name) }] as const;
    }),
  );
  const status = await service.read("status", undefined, signal);
  const sources = status.sources.map((source) => {
    const { timing, activity } = live.get(source.name) ?? {};
    return { ...withActivity(source, activity), ...timing };
  });
  return { ...status, sources };
}

function withActivity(source: SourceStatus, activity: Activity | undefined): Source {
  const { running = false, queued = false, nextRunAt, progress, error } = activity ?? {};
  const last = source.last_run && summaryOf(source.last_run);
  return {
    ...source,
    running: source.running || running,
    queued,
    next_run_at: nextRunAt?.toISOString(),
    last_run: last && withProgress(last, progress),
    // The error is out of date once a later run has started, such as one from the command line.
    last_error: error && error.at >= (last?.started_at ?? "") ? error : undefined,
  };
}

/** Adds live counts to a running run. The ledger has them only as of the run's last commit, which may be old. */
export function withProgress<Run extends Omit<Manifest, "errors" | "warnings">>(
  run: Run,
  progress?: Manifest,
): Run {
  if (run.status !== "running" || progress?.run_id !== run.run_id || progress.ms < run.ms) return run;
  const { ms, counts, steps, waiting_for } = progress;
  return { ...run, ms, counts, steps, waiting_for };
}

export function progressOf(service: Service, source: string): Manifest | undefined {
  const configured = service.config().sources.some(({ name }) => name === source);
  return configured ? service.activity(source).progress : undefined;
}
