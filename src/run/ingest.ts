// A run's life: it is refused or begun, works under its source's lock, and is on record however it ends.
import { setMaxListeners } from "node:events";
import { Archiver } from "../archive/archiver.js";
import { QuadmillError, Refusal } from "../errors.js";
import { createRunner } from "../pipeline/run/runner.js";
import { canBeArchive } from "../storage/open.js";
import type { Workers } from "../workers/delegate.js";
import type { IngestOptions, Run } from "../workspace/api.js";
import { indexVectors } from "../workspace/index-vectors.js";
import type { Workspace } from "../workspace/workspace.js";
import { Committer } from "./committer.js";
import { type RunContext, storedSource } from "./context.js";
import { dryRun } from "./dry-run.js";
import type { Tools } from "./process.js";
import { Publisher } from "./publisher.js";
import { catchUp } from "./recovery/catch-up.js";
import { findCopies, finishRebuild, otherLedgersInStore, warnOfOtherLedger } from "./recovery/rebuild.js";
import { runStages } from "./stages.js";
import { followReservedGraphs } from "./start/reserved-graphs.js";
import { closeInput, policyOf, prepare, type PreparedSource } from "./start/prepare.js";
import { lockSource, registerRun } from "./start/register.js";
import { closeRun } from "./summary/close-run.js";
import { finishForgetting } from "./summary/finish-forgetting.js";
import { ManifestBuilder } from "./summary/manifest-builder.js";
import { withTriples } from "./summary/run-triples.js";
import { TotalCounter } from "./summary/total.js";

const PROGRESS_MS = 100;

export async function ingest(
  workspace: Workspace,
  options: IngestOptions,
  { rebuild = false } = {},
): Promise<Run> {
  const controller = new AbortController();
  const { signal } = controller;
  setMaxListeners(0, signal);
  const message = "The run was stopped. What was finished is committed; the next run resumes.";
  const interrupt = () => controller.abort(new QuadmillError("interrupted", message));
  if (options.signal?.aborted) interrupt();
  options.signal?.addEventListener("abort", interrupt);
  let source: PreparedSource | undefined;
  try {
    source = await prepare(workspace, options, signal, { rebuild }).catch((error: unknown) => {
      throw signal.aborted ? new Refusal("interrupted", "The run was stopped before it began.") : error;
    });
    if (options.dry_run) return await dryRun(workspace, source, signal);

    const { sourceId, release } = lockSource(workspace, source);
    let workers: Workers | undefined;
    try {
      const { queue } = workspace.config;
      // Workers get an object's bytes from its source or its archive. If they can open neither, it is all done here.
      if (queue?.redis_url && (source.archive || canBeArchive(source.input.root))) {
        const { delegate } = await import("../workers/delegate.js");
        workers = await delegate(workspace, source, queue, signal);
      }
      return await perform(workspace, source, sourceId, workers, controller);
    } finally {
      await workers?.close();
      release();
    }
  } finally {
    options.signal?.removeEventListener("abort", interrupt);
    if (source) await closeInput(workspace, source.input);
  }
}

async function perform(
  workspace: Workspace,
  source: PreparedSource,
  sourceId: number,
  workers: Workers | undefined,
  controller: AbortController,
): Promise<Run> {
  const { ledger, spool } = workspace;
  const { signal } = controller;
  const { options, archive, rules } = source;
  const summary = new ManifestBuilder(source);
  const { profile, runId } = registerRun(workspace, source, sourceId, summary.manifest);

  const stop = (error: unknown) => controller.abort(error);
  const publisher = new Publisher(workspace, profile.graph, signal, {
    source: source.settings.name,
    warn: (code, message) => summary.warnOfRun(code, message),
  });
  const archiver = archive && new Archiver(archive, ledger, signal, workers?.copy);
  const committer = new Committer(
    { ledger, profile, runId, rules, summary },
    { committed: () => publisher.nudge(), failed: stop },
  );
  const runner = createRunner(source.pipeline, {
    executor: (workers ?? workspace).executor,
    results: ledger.results,
    answers: ledger.answers,
    onUsage: (stepId, usage) => summary.usage(stepId, usage),
    rerun: options.rerun,
    retryFailed: options.retry_failed,
    reservedGraphs: source.reservedGraphs,
  });
  const shared = { source, ledger, profile, publisher, archiver, spool, signal };
  const run: RunContext = { ...shared, policy: policyOf(source, profile), summary, committer, stop };

  const counter = new TotalCounter(source, signal);
  const progress = setInterval(() => {
    try {
      options.onProgress?.({
        ...summary.current(),
        total: summary.total ?? counter.total(summary.manifest),
        waiting_for: workers?.waitingFor(),
      });
    } catch (error) {
      stop(error);
    }
  }, PROGRESS_MS);
  try {
    await work(workspace, run, { ...shared, runner, workers });
  } catch (error) {
    summary.cutShort(signal.aborted ? signal.reason : error);
    stop(error);
  } finally {
    clearInterval(progress);
    counter.stop();
  }
  await publisher.idle();
  closeRun(workspace, run, runId);
  if (summary.manifest.status !== "failed") await finishForgetting(workspace, signal);
  await indexVectors(workspace, signal);
  return withTriples(summary.manifest, workspace, { profile, runId });
}

async function work(workspace: Workspace, run: RunContext, tools: Tools): Promise<void> {
  // Any run finishes a rebuild that was cut short: half of the records give a graph that never was.
  const rebuilding = storedSource(run).rebuilding === 1;
  await run.spool.open(run.signal);
  const { archivedByAnother } = await catchUp(run);
  if (rebuilding) await findCopies(run);
  followReservedGraphs(run);
  const otherLedgers = await otherLedgersInStore(workspace, run);

  if (run.source.partial && !run.source.archive) {
    const message = `${run.source.settings.input_path} shows only its recent objects. Without an output_path, older ones may be out of reach for a changed pipeline, and are lost to a rebuild.`;
    run.summary.warnOfRun("no_archive", message);
  }
  await runStages(workspace, run, tools);

  if (rebuilding) await finishRebuild(workspace, run, otherLedgers);
  else if (otherLedgers.length > 0) warnOfOtherLedger(run, "store");
  else if (archivedByAnother) warnOfOtherLedger(run, "archive");
}
