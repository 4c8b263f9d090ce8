// A run's life: refused or begun, under its source's lock, and on record however it ends.
import { setMaxListeners } from "node:events";
import { QuadmillError, Refusal } from "../errors.js";
import type { Ledger } from "../ledger/ledger.js";
import { sourceLock, tryLock } from "../ledger/lock.js";
import { createRunner } from "../pipeline/run/runner.js";
import { sizeWarning } from "../store/size-limit.js";
import type { IngestOptions, Run } from "../workspace/api.js";
import { Archiver } from "../archive/archiver.js";
import { catchUp } from "./start/catch-up.js";
import { knownSources, remembered } from "../workspace/choose-source.js";
import { Committer } from "./committer.js";
import type { Workers } from "../workers/delegate.js";
import { dryRun } from "./dry-run.js";
import { closeKilledRuns } from "../reports/history.js";
import { IdSet } from "../workspace/id-set.js";
import type { Pass } from "./pass.js";
import { type Job, prepare, profileOf } from "./start/prepare.js";
import { runProvenance } from "./summary/provenance.js";
import { Publisher } from "./publisher.js";
import { findCopies, reportUnclaimedCopies } from "./start/rebuild.js";
import { Report } from "./summary/report.js";
import { withTriples } from "./summary/run-triples.js";
import { runStages } from "./stages.js";
import { DUE_NOW, UNASKED } from "./run-steps.js";
import { staleness } from "./summary/staleness.js";
import { rulesOf } from "./versions.js";
import type { Workspace } from "../workspace/workspace.js";

const PROGRESS_MS = 100;

export async function ingest(
  workspace: Workspace,
  options: IngestOptions,
  { rebuild = false } = {},
): Promise<Run> {
  const controller = new AbortController();
  setMaxListeners(0, controller.signal);
  const interrupt = () =>
    controller.abort(
      new QuadmillError(
        "interrupted",
        "The run was stopped. What was finished is committed; the next run resumes.",
      ),
    );
  if (options.signal?.aborted) interrupt();
  options.signal?.addEventListener("abort", interrupt);
  try {
    const job = await prepare(workspace, options, controller.signal, { rebuild }).catch((error: unknown) => {
      throw controller.signal.aborted
        ? new Refusal("interrupted", "The run was stopped before it began.")
        : error;
    });
    if (options.dry_run) return await dryRun(workspace, job, controller.signal);

    const ledger = workspace.createLedger();
    const source = {
      name: job.settings.name,
      root: job.input.root,
      only: job.scope.only ?? null,
      settings: remembered(job.settings),
    };
    const known = knownSources(workspace);
    const renamed = known.filter(({ stored, settings }) => stored && stored.name !== settings.name);
    ledger.sources.rename(renamed.map(({ stored, settings }) => ({ id: stored!.id, name: settings.name })));
    const sourceId = job.stored?.id ?? ledger.sources.add(source);
    const release = tryLock(workspace.dataDir, sourceLock(sourceId));
    if (!release)
      throw new Refusal(
        "source_busy",
        `The source "${source.name}" is already being run. Try again when that has ended.`,
      );
    let workers: Workers | undefined;
    try {
      const { queue } = workspace.config;
      if (queue?.redis_url)
        workers = await (
          await import("../workers/delegate.js")
        ).delegate(workspace, job, queue, controller.signal);
      ledger.write(() => {
        ledger.sources.update(sourceId, source);
        if (rebuild) ledger.sources.setRebuilding(sourceId, true, options.source_id);
        if (job.stored && JSON.stringify(rulesOf(job.stored.settings)) !== JSON.stringify(job.rules))
          ledger.unsettled.addAllReplaced(sourceId);
      });
      return await run(workspace, begin(workspace, ledger, job, sourceId, controller, workers));
    } finally {
      await workers?.close();
      release();
    }
  } finally {
    options.signal?.removeEventListener("abort", interrupt);
  }
}

function begin(
  workspace: Workspace,
  ledger: Ledger,
  job: Job,
  sourceId: number,
  controller: AbortController,
  workers: Workers | undefined,
): Pass {
  const { signal } = controller;
  const { pipeline, options, archive } = job;
  const report = new Report(job);
  const { manifest } = report;
  const graph = job.settings.graph_name;
  const source = ledger.sources.byId(sourceId);
  if (!source)
    throw new Refusal("source_busy", `The source "${manifest.source}" was forgotten just now. Try again.`);

  const { profile, runId } = ledger.write(() => {
    closeKilledRuns(workspace, sourceId);
    workspace.keepLogForStore();
    return {
      profile: ledger.sources.ensureProfile(profileOf(job, sourceId)),
      runId: ledger.runs.begin({
        uuid: manifest.run_id,
        sourceId,
        graph,
        provenance: runProvenance(manifest, pipeline),
        manifest,
      }),
    };
  });
  const stop = (error: unknown) => controller.abort(error);
  const publisher = new Publisher(workspace, graph, signal);
  return {
    ...job,
    ledger,
    source,
    profile,
    runId,
    report,
    signal,
    stop,
    publisher,
    seen: new IdSet(),
    stalled: new Set(),
    spool: workspace.spool,
    workers,
    archiver: archive && new Archiver(archive, ledger, signal, workers?.copy),
    committer: new Committer(ledger, runId, report, { committed: () => publisher.nudge(), failed: stop }),
    runner: createRunner(pipeline, {
      executor: (workers ?? workspace).executor,
      results: ledger.results,
      answers: ledger.answers,
      onUsage: (stepId, usage) => report.usage(stepId, usage),
      rerun: options.rerun,
      retryFailed: options.retry_failed,
      reservedGraphs: job.reservedGraphs,
    }),
  };
}

async function run(workspace: Workspace, pass: Pass): Promise<Run> {
  const { report, signal, options } = pass;
  // Any run finishes a rebuild that was cut short: half of the records give a graph that never was.
  const rebuild = pass.source.rebuilding === 1;
  const progress = setInterval(() => {
    try {
      options.onProgress?.({ ...report.current(), waiting_for: pass.workers?.waitingFor() });
    } catch (error) {
      pass.stop(error);
    }
  }, PROGRESS_MS);
  try {
    await workspace.spool.open(signal);
    await catchUp(pass);
    if (rebuild) await findCopies(pass);
    followReservedGraphs(pass);
    const lost = await greetStore(workspace, pass);
    await runStages(pass);
    if (rebuild) await finishRebuild(workspace, pass, lost);
    else if (pass.archivedByAnother || lost.length > 0) {
      const message = `The ${lost.length > 0 ? "store" : "archive"} holds this source as another ledger wrote it. If that data folder was lost, run "quadmill rebuild" to bring back what it consumed.`;
      report.warn({ key: null, step: null, code: "other_ledger", message });
    }
  } catch (error) {
    report.cutShort(signal.aborted ? signal.reason : error);
    pass.stop(error);
  } finally {
    clearInterval(progress);
  }
  await pass.publisher.idle();
  end(workspace, pass);
  return withTriples(report.manifest, workspace, pass);
}

/** Where a quad that names a graph goes depends on which graphs are reserved, and so on the other sources. */
function followReservedGraphs({ ledger, source, reservedGraphs, committer }: Pass): void {
  if (source.reservedGraphs === JSON.stringify(reservedGraphs)) return;
  for (const object of ledger.objects.namingGraphs(source.id))
    committer.add((commit) => commit.put({ ...object, dueMs: object.dueMs === UNASKED ? UNASKED : DUE_NOW }));
  committer.add(() => ledger.sources.setReservedGraphs(source.id, reservedGraphs));
  committer.flush();
}

/** Brings a remote store up to date before it is asked anything. Gives the other ledgers that wrote this source. */
async function greetStore(
  { store }: Workspace,
  { publisher, source, profile, signal }: Pass,
): Promise<string[]> {
  try {
    await publisher.publish();
    return await store.otherLedgers({ root: source.root, graph: profile.graph }, signal);
  } catch {
    // The run goes on without the store, and reports it if it is still down at the end.
    signal.throwIfAborted();
    return [];
  }
}

async function finishRebuild({ store }: Workspace, pass: Pass, lostLedgers: string[]): Promise<void> {
  reportUnclaimedCopies(pass);
  for (const id of lostLedgers) await store.dropMarker(id, pass.signal);
  pass.ledger.sources.setRebuilding(pass.source.id, false);
}

function end({ config }: Workspace, pass: Pass): void {
  const { ledger, report, committer, runId, profile, settings, reservedGraphs } = pass;
  try {
    committer.flush();
    // Filters that were narrowed for this run alone leave nothing stale.
    const filters = config.sources.find(({ name }) => name === settings.name);
    const intended = { settings, filters, pipelineId: profile.pipelineId, reservedGraphs };
    for (const { message } of staleness(ledger, ledger.sources.byId(profile.sourceId)!, intended))
      report.warn({ key: null, step: null, code: "stale", message });
    const warning = config.store ? undefined : sizeWarning(ledger.size());
    if (warning) report.warn({ key: null, step: null, code: "store_size", message: warning });
    const { status } = report.finish();
    ledger.write(() => {
      ledger.runs.update(runId, report.manifest, { running: false });
      if (status === "succeeded") ledger.runs.succeeded(profile.sourceId);
      ledger.runs.prune(profile.sourceId, config.keep_runs);
      ledger.sources.dropUnusedProfiles(profile);
      // What an unfinished run computed is kept for the one that resumes it.
      if (status !== "failed") ledger.results.collect();
      ledger.log.trim();
    });
  } catch (error) {
    report.cutShort(error);
    report.finish();
  }
}
