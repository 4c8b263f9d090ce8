// The sources: what the ledger says of them, with what only the daemon knows laid over it.
import type { SourceStatus } from "../../workspace/api.js";
import { summaryOf } from "../../reports/browse.js";
import type { Manifest } from "../../workspace/manifest.js";
import type { Activity, Service } from "../service.js";
import type { Source, SourceList } from "./types.js";

export async function listSources(service: Service, signal?: AbortSignal): Promise<SourceList> {
  // Taken first: a source that was idle then has all of its runs in what is read after.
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
    // A later run on the command line shows that the cause is gone.
    last_error: error && error.at >= (last?.started_at ?? "") ? error : undefined,
  };
}

/** The ledger has a running run as of its last commit, which may be long ago. */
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
