import type { StoredObject } from "../ledger/tables/objects.js";
import { createRunner } from "../pipeline/run/runner.js";
import type { Planned, Run } from "../workspace/api.js";
import { mayConsume } from "./consume.js";
import { IdSet } from "../workspace/id-set.js";
import type { Survey } from "./pass.js";
import { type Job, profileOf } from "./start/prepare.js";
import { fateOf, removals } from "./removal.js";
import { Report } from "./summary/report.js";
import { withTriples } from "./summary/run-triples.js";
import { isStale, recall, triageListing, triageUnlisted } from "./triage.js";
import type { Workspace } from "../workspace/workspace.js";

const NO_ROW = -1;

/** Says what a run would do, from a listing and the ledger. It reads no object and writes nothing. */
export async function dryRun(workspace: Workspace, job: Job, signal: AbortSignal): Promise<Run> {
  const { ledger, executor } = workspace;
  const { options, pipeline, remover } = job;
  const wanted = profileOf(job, job.stored?.id ?? NO_ROW);
  const profile = ledger.sources.findProfile(wanted) ?? { ...wanted, id: NO_ROW };
  const report = new Report(job);
  const { counts } = report;
  const survey: Survey = { ...job, ledger, profile, report, signal, seen: new IdSet(), stalled: new Set() };
  const results = Object.assign(Object.create(ledger.results) as typeof ledger.results, {
    get: (key: string) => ledger.results.peek(key),
  });
  const runner = createRunner(pipeline, {
    executor,
    results,
    rerun: options.rerun,
    retryFailed: options.retry_failed,
    reservedGraphs: job.reservedGraphs,
  });

  const plan = (planned: Planned, count: keyof typeof counts) => {
    counts[count]++;
    options.onPlanned?.(planned);
  };
  const review = (object: StoredObject): boolean => {
    if (!isStale(survey, object)) {
      recall(survey, object);
      return false;
    }
    const { run: steps, maybe } =
      object.linkedTo === null && !object.withdrawn ? runner.predict(object) : { run: [], maybe: [] };
    for (const id of steps) report.manifest.steps[id]!.executed++;
    plan(
      steps.length > 0
        ? { action: "rerun", key: object.key, steps, maybe }
        : { action: "update", key: object.key },
      "updated",
    );
    return true;
  };

  const planned = new IdSet();
  try {
    const listing = { complete: false };
    for await (const work of triageListing(survey, listing)) {
      const key = work.listed!.key;
      const again = work.action === "read" || review(work.object);
      if (work.action === "read") plan({ action: "read", key }, "ingested");
      if (!again) counts.unchanged++;
      if (remover && (again || mayConsume(survey, work.object))) plan({ action: "delete", key }, "deleted");
      const id = work.action === "read" ? work.previous?.id : work.object.id;
      if (id !== undefined) planned.add(id);
    }
    for (const { id, key } of remover ? ledger.objects.presentKeys(profile.sourceId) : []) {
      if (survey.seen.has(id) && !planned.has(id) && !survey.stalled.has(key))
        plan({ action: "delete", key }, "deleted");
    }
    const missing = listing.complete
      ? removals(survey, ledger.objects.countPresent(profile.sourceId)).objects
      : [];
    for (const object of missing) {
      const fate = fateOf(survey, object);
      if (fate !== "consumed") plan({ action: fate === "gone" ? "keep" : "retract", key: object.key }, fate);
      if (fate === "retracted") survey.seen.add(object.id);
    }
    for (const { object } of triageUnlisted(survey)) review(object);
  } catch (error) {
    report.cutShort(signal.aborted ? signal.reason : error);
  }
  return withTriples(report.finish(), workspace, { profile, runId: NO_ROW });
}
