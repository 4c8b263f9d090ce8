import { createHash } from "node:crypto";
import { messageOf } from "../errors.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import { memoryResults } from "../pipeline/run/memory-results.js";
import { createRunner } from "../pipeline/run/runner.js";
import type { Finding, VerifyOptions } from "../workspace/api.js";
import { type KnownSource, knownSources, reservedGraphs } from "../workspace/choose-source.js";
import { Content } from "../workspace/content.js";
import { inParallel } from "../workspace/in-parallel.js";
import { archivesOf, inputAt, placesOf } from "../workspace/places.js";
import type { Workspace } from "../workspace/workspace.js";

/** `objectId` is that of the object whose steps the next run has to compute again. */
export type StepFinding = Finding & { objectId?: number };

/** Fewer than in a run, since each object's results are kept in memory. */
const CONCURRENCY = 4;

/** Equal for the same statements in any order. */
function fingerprint(batches: Iterable<string[]>): bigint {
  let sum = 0n;
  for (const batch of batches)
    for (const line of batch) sum += createHash("sha256").update(line).digest().readBigUInt64BE();
  return sum;
}

/** Computes every step again, and compares. With `repair`, what differs is left for the next run to replace. */
export async function verifySteps(
  workspace: Workspace,
  { settings, stored }: KnownSource,
  { repair }: VerifyOptions,
  signal: AbortSignal,
): Promise<StepFinding[]> {
  const { ledger, spool, executor } = workspace;
  const places = {
    input: inputAt(workspace, settings, stored!.root),
    archiveAt: archivesOf(workspace, settings),
  };
  const pipeline = await workspace.compile(settings.pipeline);
  // A language model would be paid again, and need not say the same twice.
  const answers = { recall: ledger.answers.peek.bind(ledger.answers), keep: () => [] };
  const reserved = reservedGraphs(workspace, knownSources(workspace));
  const findings: StepFinding[] = [];
  const find = (code: string, message: string) => findings.push({ code, message, repaired: false });

  const check = async (object: StoredObject) => {
    if (object.linkedTo !== null || object.withdrawn) return;
    const results = memoryResults();
    const content = new Content(object, placesOf(ledger, places, object), spool, signal);
    const runner = createRunner(pipeline, {
      executor,
      results,
      answers,
      fresh: true,
      reservedGraphs: reserved,
    });
    const links = ledger.objects.links(object.id).filter(({ published }) => published);
    // Steps that asked the outside world and got a different answer, and all the steps after them.
    const movedOn = new Set<string>();
    try {
      await content.waitForRoom();
      for (const { node, published } of await runner.run(content.asFileOf(object), signal)) {
        const link = links.find(({ stepId }) => stepId === node.id);
        const kept = link && ledger.results.byId(link.resultId);
        const expires = kept?.expiresAtMs !== undefined;
        if (node.after.some((id) => movedOn.has(id)) || (expires && kept.valueHash !== published?.valueHash))
          movedOn.add(node.id);
        if (node.role === "guard" || expires || movedOn.has(node.id) || (!kept && !published)) continue;
        const same =
          kept &&
          published &&
          kept.valueHash === published.valueHash &&
          fingerprint(ledger.results.statements(kept)) === fingerprint(results.statements(published));
        if (same) continue;
        const message = `The step "${node.id}" now gives another result for "${object.key}" of "${settings.name}".`;
        findings.push({ code: "result_differs", message, repaired: false, objectId: object.id });
        if (!repair) continue;
        for (const { resultId, stepId } of ledger.objects.links(object.id))
          if (stepId === node.id) ledger.results.invalidate(resultId);
        // Due at once, even if a result's `ttl` had set a later time.
        const due = object.due === "ask_store" ? object.due : "now";
        ledger.commit(undefined, (commit) => commit.put({ ...object, due }));
      }
    } catch (error) {
      signal.throwIfAborted();
      find(
        "content_unavailable",
        `The steps of "${object.key}" of "${settings.name}" cannot be checked. ${messageOf(error)}`,
      );
    } finally {
      await content.dispose();
    }
  };

  for (const profile of ledger.sources.profiles(stored!.id)) {
    const objects = ledger.objects.ofProfile(profile.id);
    if (profile.pipelineId === pipeline.id) await inParallel(objects, CONCURRENCY, check);
    else if (!objects[Symbol.iterator]().next().done) {
      find(
        "pipeline_changed",
        `Objects of "${settings.name}" were processed by an earlier form of its pipeline. Run "quadmill ingest".`,
      );
    }
  }
  return findings.sort((a, b) => a.message.localeCompare(b.message));
}
