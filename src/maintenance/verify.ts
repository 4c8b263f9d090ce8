// Checks the ledger, the archives, the store and the outputs against each other.
import { messageOf } from "../errors.js";
import { audit } from "../ledger/audit.js";
import { rebuildIndex } from "../ledger/search/chunk-index.js";
import { indexDifference } from "../ledger/search/index-check.js";
import { loadVectorExtension } from "../ledger/search/vector-extension.js";
import { dropVectorIndex, vectorIndexes, wrongCodes } from "../ledger/search/vector-index.js";
import { openView } from "../ledger/graph/open-view.js";
import type { DiskStore } from "../store/disk/disk-store.js";
import type { Difference } from "../store/remote/comparison.js";
import type { Finding, VerifyOptions } from "../workspace/api.js";
import { type KnownSource, knownSources, sourceNamed } from "../workspace/choose-source.js";
import { indexVectors } from "../workspace/index-vectors.js";
import { isTransient } from "../run/failure.js";
import { ingest } from "../run/ingest.js";
import { lockSources } from "./source-locks.js";
import { staleOf } from "../reports/status.js";
import { verifyArchive } from "./verify-archive.js";
import { verifyOutputs } from "./verify-outputs.js";
import { type StepFinding, verifySteps } from "./verify-steps.js";
import type { Workspace } from "../workspace/workspace.js";

const MEND_BATCH = 10_000;

export async function* verify(
  workspace: Workspace,
  options: VerifyOptions,
  signal: AbortSignal,
): AsyncGenerator<Finding> {
  const sources = (
    options.source === undefined ? knownSources(workspace) : [sourceNamed(workspace, options.source)]
  ).filter(({ stored }) => stored);
  const damage = verifyLedger(workspace);
  for (const problem of damage) {
    const message = `The ledger is damaged: ${problem}. Restore a backup, or move the data folder away and run "quadmill rebuild".`;
    yield { code: "ledger_damaged", message, repaired: false };
  }
  // If the ledger is damaged, stop: nothing may be repaired to match it.
  if (damage.length > 0) return;
  yield* verifyIndex(workspace, options);
  yield* verifyVectorIndexes(workspace, options, signal);

  for (const source of sources) {
    const stale: StepFinding[] = [];
    const release = await lockSources(workspace, [source.stored!], signal);
    try {
      if (options.repair) workspace.keepLogForFollowers();
      await workspace.spool.open(signal);
      yield* await verifyArchive(workspace, source, options, signal);
      if (options.deep) stale.push(...(await verifySteps(workspace, source, options, signal)));
    } finally {
      release();
    }
    // The results that differ were invalidated, so an ordinary run puts new ones in their place.
    const mend = options.repair && stale.some(({ code }) => code === "result_differs");
    if (mend) await ingest(workspace, { source: source.settings.name, delete_from_input: false, signal });
    const wasRun = (id: number) => {
      const object = workspace.ledger.objects.byId(id);
      return object?.due !== "now" && !isTransient(object?.failure);
    };
    for (const { objectId, ...finding } of stale)
      yield { ...finding, repaired: Boolean(mend) && objectId !== undefined && wasRun(objectId) };
    // With `deep`, an edited pipeline has been reported already.
    const pipelineId = options.deep ? undefined : await editedPipelineId(workspace, source);
    for (const { message } of staleOf(workspace, source.stored!.id, pipelineId))
      yield { code: "stale", message: `In "${source.settings.name}", ${message}`, repaired: false };
  }
  yield* verifyStore(workspace, options, signal);
  yield* verifyOutputs(workspace, options, signal);
}

/**
 * Undefined until the source has run since an upgrade from format 1: steps that the upgrade changed are not a fault
 * in the data.
 */
async function editedPipelineId(workspace: Workspace, { settings, stored, configured }: KnownSource) {
  if (!configured || stored!.reservedGraphs === null) return undefined;
  // `validate` reports a pipeline that does not compile.
  return (await workspace.compile(settings.pipeline).catch(() => undefined))?.id;
}

function verifyLedger({ ledger, dataDir }: Workspace): string[] {
  const view = openView(dataDir);
  try {
    const problems = audit(ledger.db);
    if (problems.length > 0) return problems;
    view.freeze();
    let quads = 0;
    for (const batch of view.quads()) quads += batch.length;
    const logged = view.size().quads;
    return quads === logged ? [] : [`it holds ${quads} quads, where its change log adds up to ${logged}`];
  } catch (error) {
    return [messageOf(error)];
  } finally {
    view.close();
  }
}

function* verifyIndex({ ledger }: Workspace, { repair = false }: VerifyOptions): Generator<Finding> {
  const difference = indexDifference(ledger.db);
  if (difference === undefined) return;
  if (repair) ledger.write(() => rebuildIndex(ledger.db));
  yield { code: "index_differs", message: `The search index is wrong: ${difference}.`, repaired: repair };
}

async function* verifyVectorIndexes(
  workspace: Workspace,
  { repair = false }: VerifyOptions,
  signal: AbortSignal,
): AsyncGenerator<Finding> {
  const { db } = workspace.ledger;
  for (const { topicId } of vectorIndexes(db)) {
    const wrong = loadVectorExtension(db) === undefined ? wrongCodes(db, topicId) : 0;
    if (wrong === 0) continue;
    if (repair) {
      db.write(() => dropVectorIndex(db, topicId));
      await indexVectors(workspace, signal);
    }
    yield {
      code: "index_differs",
      message: `The index of vectors is wrong for ${wrong} of them.`,
      repaired: repair,
    };
  }
}

async function* verifyStore(
  workspace: Workspace,
  options: VerifyOptions,
  signal: AbortSignal,
): AsyncGenerator<Finding> {
  const store = workspace.remoteStore;
  if (workspace.diskStore) yield* verifyDiskStore(workspace.diskStore, options, signal);
  // The embedded store is loaded from the ledger, so the two cannot differ.
  if (!store) return;
  const { repair = false, clear_leftovers = false } = options;
  const leftovers: string[] = [];
  let missing = false;
  for await (const difference of store.differences(signal)) {
    if (difference.kind === "missing") missing = true;
    else if (clear_leftovers) leftovers.push(difference.nquad);
    yield findingOf(difference, difference.kind === "missing" ? repair : clear_leftovers);
  }
  if (missing && repair) await store.mend({ resend: true, remove: [] }, signal);
  while (leftovers.length > 0)
    await store.mend({ resend: false, remove: leftovers.splice(0, MEND_BATCH) }, signal);
  if (repair) await workspace.publish(signal);
}

/** Nothing else belongs in this store, so a repair clears leftovers too. */
async function* verifyDiskStore(
  store: DiskStore,
  options: VerifyOptions,
  signal: AbortSignal,
): AsyncGenerator<Finding> {
  const repaired = Boolean(options.repair || options.clear_leftovers);
  let differs = false;
  for await (const difference of store.differences(signal)) {
    differs = true;
    yield findingOf(difference, repaired);
  }
  if (differs && repaired) await store.refill(signal);
}

const findingOf = ({ kind, nquad }: Difference, repaired: boolean): Finding =>
  kind === "missing"
    ? { code: "quad_missing", message: `The store lacks ${nquad}`, repaired }
    : { code: "quad_leftover", message: `No file asserts ${nquad}`, repaired };
