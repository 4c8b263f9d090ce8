import { createHash } from "node:crypto";
import { messageOf } from "../errors.js";
import type { Ledger } from "../ledger/ledger.js";
import { type Link, linksByMember, type StoredObject } from "../ledger/tables/objects.js";
import type { Outcome, PipelineFile } from "../pipeline/contract.js";
import type { ResultStore } from "../pipeline/results.js";
import { memoryResults } from "../pipeline/run/memory-results.js";
import { createRunner } from "../pipeline/run/runner.js";
import { isCold } from "../storage/cold.js";
import type { Finding, VerifyOptions } from "../workspace/api.js";
import type { KnownSource } from "../workspace/choose-source.js";
import { Content } from "../workspace/content.js";
import { inParallel } from "../workspace/in-parallel.js";
import { type Visit, walkMembers } from "../workspace/members.js";
import { archivesOf, inputAt, placesOf } from "../workspace/places.js";
import { SourceList } from "../workspace/source-list.js";
import type { Workspace } from "../workspace/workspace.js";
import { ColdTally } from "./cold-tally.js";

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

/** The ids of the steps whose new results for one file are not those that its links publish. */
function* differingSteps(
  outcomes: Outcome[],
  results: ResultStore,
  links: Link[],
  ledger: Ledger,
): Generator<string> {
  // Steps that asked the outside world and got a different answer, and all the steps after them.
  const movedOn = new Set<string>();
  for (const { node, published, status } of outcomes) {
    // Several, if a container has the same bytes under several names.
    const kept = links.flatMap(
      (link) => (link.published && link.stepId === node.id && ledger.results.byId(link.resultId)) || [],
    );
    const expires = kept.some(({ expiresAtMs }) => expiresAtMs !== undefined);
    const alike = kept.filter(({ valueHash }) => valueHash === published?.valueHash);
    if (node.after.some((id) => movedOn.has(id)) || (expires && alike.length === 0)) movedOn.add(node.id);
    if (node.role === "guard" || expires || movedOn.has(node.id)) continue;
    const sum = published && fingerprint(results.statements(published));
    const same = published
      ? alike.some((result) => fingerprint(ledger.results.statements(result)) === sum)
      : kept.length === 0 || (status === "skipped" && links[0]?.member !== undefined);
    if (!same) yield node.id;
  }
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
  const reserved = SourceList.of(workspace).reservedGraphs;
  const findings: StepFinding[] = [];
  const cold = new ColdTally();
  const find = (code: string, message: string) => findings.push({ code, message, repaired: false });

  const check = async (object: StoredObject) => {
    if (object.linkedTo !== null || object.withdrawn) return;
    const content = new Content(object, placesOf(ledger, places, object), spool, signal);
    const links = linksByMember(ledger.objects.links(object.id));
    // Each member has results of its own, so that those of a whole container are never in memory together.
    const resultsOf = new WeakMap<Outcome[], ResultStore>();
    const run = async (file: PipelineFile) => {
      const results = memoryResults();
      const options = { executor, results, answers, fresh: true, reservedGraphs: reserved };
      const outcomes = await createRunner(pipeline, options).run(file, signal);
      resultsOf.set(outcomes, results);
      return outcomes;
    };
    const visit = ({ key, outcomes, member }: Visit) => {
      const own = links.get(member?.sha256) ?? [];
      for (const id of differingSteps(outcomes, resultsOf.get(outcomes)!, own, ledger)) {
        const message = `The step "${id}" now gives another result for "${key}" of "${settings.name}".`;
        findings.push({ code: "result_differs", message, repaired: false, objectId: object.id });
        if (!repair) continue;
        for (const { resultId, stepId } of own) if (stepId === id) ledger.results.invalidate(resultId);
        // Due at once, even if a result's `ttl` had set a later time.
        const due = object.due === "ask_store" ? object.due : "now";
        ledger.commit(undefined, (commit) => commit.put({ ...object, due }));
      }
    };
    try {
      await content.waitForRoom();
      await walkMembers(content.asFileOf(object), { pipeline, spool, signal, run, visit });
    } catch (error) {
      signal.throwIfAborted();
      if (isCold(error)) return cold.add(object.key);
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
  findings.push(
    ...cold.findings(
      (count, key) =>
        `The steps of ${count} of the objects of "${settings.name}", such as "${key}", need bytes that are in cold storage.`,
    ),
  );
  return findings.sort((a, b) => a.message.localeCompare(b.message));
}
