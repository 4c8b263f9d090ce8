// Each source's status from the ledger, combined with its live state in the daemon.
import type { SourceStatus } from "../../workspace/api.js";
import { summaryOf } from "../../reports/run-page.js";
import { currentError, type Manifest } from "../../workspace/manifest.js";
import { HttpError } from "../http-error.js";
import type { Activity, Service } from "../service.js";
import type { Source, SourceList } from "./types.js";

export async function listSources(service: Service, signal?: AbortSignal): Promise<SourceList> {
  // Live state is read before the ledger, so that a source shown as idle is never shown without its last run.
  const activities = service.activities();
  const configured = new Map(service.config().sources.map((source) => [source.name, source]));
  const status = await service.read("status", undefined, signal);
  const sources = status.sources.map((source) => {
    const { schedule, timezone } = configured.get(source.name) ?? {};
    return {
      ...withActivity(source, activities.get(source.name)),
      ...(schedule !== undefined && { schedule, timezone }),
    };
  });
  return { ...status, sources };
}

export async function getSource(service: Service, name: string, signal: AbortSignal): Promise<Source> {
  const source = (await listSources(service, signal)).sources.find((each) => each.name === name);
  if (!source) throw new HttpError(404, "unknown_source", `no source is named "${name}"`);
  return source;
}

/** Call it before `runNow`, which by itself knows only the configured sources. */
export async function adoptIfByLocation(service: Service, name: string, signal: AbortSignal): Promise<void> {
  if (service.config().sources.some((source) => source.name === name)) return;
  const { not_runnable } = await getSource(service, name, signal);
  if (not_runnable)
    throw new HttpError(404, "unknown_source", `The daemon cannot run "${name}". ${not_runnable}`);
  service.adopt(name);
}

/** The count shows that the caller knows what it confirms. */
export async function confirmRemovals(service: Service, name: string, objects: number, signal: AbortSignal) {
  const { stale } = await getSource(service, name, signal);
  const held = stale.find(({ reason }) => reason === "held_removal")?.objects ?? 0;
  if (held !== objects) {
    const message = `The number of removals that are held is ${held}, not ${objects}. Look at the source again.`;
    throw new HttpError(409, "removals_changed", message);
  }
  await adoptIfByLocation(service, name, signal);
  service.confirmRemovals(name, objects);
  return service.runNow(name);
}

function withActivity(
  source: SourceStatus & Pick<Source, "not_runnable">,
  activity: Activity | undefined,
): Source {
  const { running = false, queued = false, nextRunAt, progress, error } = activity ?? {};
  const last = source.last_run && summaryOf(source.last_run);
  return {
    ...source,
    runnable: source.not_runnable === undefined,
    running: source.running || running,
    queued,
    next_run_at: nextRunAt?.toISOString(),
    last_run: last && withProgress(last, progress),
    last_error: currentError(error, last),
  };
}

/** Adds live counts to a running run. The ledger has them only as of the run's last commit, which may be old. */
export function withProgress<Run extends Omit<Manifest, "errors" | "warnings">>(
  run: Run,
  progress?: Manifest,
): Run {
  if (run.status !== "running" || progress?.run_id !== run.run_id) return run;
  // The ledger may have the later counts, but it never has the total.
  if (progress.ms < run.ms) return { ...run, total: progress.total };
  const { ms, counts, steps, total, waiting_for } = progress;
  return { ...run, ms, counts, steps, total, waiting_for };
}
