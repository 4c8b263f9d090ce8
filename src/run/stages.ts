// One run, stage by stage: list, plan, process, commit; then removals, older versions, entities, rules, the store,
// deletion and the outputs.
import { writeOrigins } from "../archive/write-origins.js";
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import { isPresent } from "../ledger/tables/phases.js";
import { inBatches, inParallel } from "../workspace/in-parallel.js";
import type { Workspace } from "../workspace/workspace.js";
import { archivingOf, rethrowIfFatal, type RunContext } from "./context.js";
import { deleteObjects, releaseHeldFiles, settleIntents } from "./delete.js";
import { lanesOf } from "./lanes.js";
import { Listing } from "./listing.js";
import type { Action, CursorAction, KnownAction } from "./plan.js";
import { processAction, type Tools } from "./process.js";
import { runRules } from "./rules-stage.js";
import { arrangeKey } from "./versions.js";

/** After this many objects in a row could not reach their storage, the rest would only wait in vain too. */
const OUTAGE_OBJECTS = 64;
const OUTAGE =
  /^(storage_unavailable|endpoint_unreachable|bad_credentials|bucket_not_found|folder_not_found)$/;

export async function runStages(workspace: Workspace, run: RunContext, tools: Tools): Promise<void> {
  const { ledger, profile, summary, committer } = run;
  const tolerate = (error: unknown) => {
    rethrowIfFatal(run, error);
    summary.leftUndone(error);
  };

  await releaseHeldFiles(run).catch(tolerate);
  await settleIntents(run);
  if (run.source.rebuild || summary.restored > 0) settleSharedKeys(run);

  const listing = new Listing(run);
  ledger.sources.listingBegun(profile.sourceId, listing.presentAtStart);
  const perform = (actions: Iterable<Action> | AsyncIterable<Action | CursorAction>) =>
    performAll(actions, run, tools, listing);
  await perform(listing.actions());
  commitRemovals(run, listing);

  // Before the unlisted objects too, so that no step runs for a version whose facts are not wanted.
  arrangeVersions(run);
  await perform(listing.unlistedActions());
  for (let wanted; (wanted = arrangeVersions(run)).length > 0;) await perform(wanted);

  await resolveEntities(run).catch(tolerate);
  await runRules(workspace, run);
  await publishAndDelete(run, listing);
  committer.flush();
  await writeOrigins(archivingOf(run)).catch(tolerate);
  await finishOutputs(run);
}

/** The one way of an object from its action to its commit. */
async function performAll(
  actions: Iterable<Action> | AsyncIterable<Action | CursorAction>,
  run: RunContext,
  tools: Tools,
  listing: Listing,
): Promise<void> {
  let unreached = 0;
  const underWay = new Set<Promise<void>>();
  const perform = async (action: Action | CursorAction) => {
    run.signal.throwIfAborted();
    if (action.kind === "cursor") return Promise.all(underWay).then(() => run.committer.add(action));
    const { edit, error, absent, ...notes } = await processAction(action, tools);
    if (error) rethrowIfFatal(run, error);
    run.summary.note(notes);
    if (edit?.kind === "arrive" && edit.sameId !== undefined) listing.tickOff(edit.sameId);
    if (edit?.kind === "stall") listing.stalledKeys.add(notes.key);
    if (absent) listing.noteAbsent(notes.key, absent.previous);
    if (edit) run.committer.add(edit);
    if (action.kind !== "wait") unreached = OUTAGE.test(codeOf(error) ?? "") ? unreached + 1 : 0;
    if (unreached >= OUTAGE_OBJECTS) run.stop(error);
  };
  const lanes = lanesOf(tools);
  await inParallel(actions, lanes.width, async (action) => {
    const work = lanes.run(action, () => perform(action));
    underWay.add(work);
    // One that throws stays, so that no later cursor is saved.
    await work;
    underWay.delete(work);
  });
  run.committer.flush();
  // A commit on the timer may have failed after the last action began.
  run.signal.throwIfAborted();
}

/** A ledger that read a feed or a topic before it was rebuilt may have a newer object at a key than the records. */
function settleSharedKeys({ ledger, profile: { sourceId }, committer }: RunContext): void {
  const shared = ledger.db.all<{ key: string }>(
    "SELECT key FROM objects WHERE source_id = ? AND state = 'present' GROUP BY key HAVING count(*) > 1",
    sourceId,
  );
  for (const { key } of shared) {
    const [successor, ...older] = ledger.objects.versions(sourceId, key).filter(isPresent);
    for (const object of older) committer.add({ kind: "displace", object, successor: successor! });
  }
  committer.flush();
}

function commitRemovals({ source, ledger, profile, committer }: RunContext, listing: Listing): void {
  const { sourceId } = profile;
  if (source.hints) ledger.sources.notePeak(sourceId);
  const { missing, refused, outside } = listing.removals();
  if (listing.complete || (source.hints && refused > 0))
    ledger.sources.setUnlisted(sourceId, { refused, outside });
  if (refused > 0) return;
  for (const object of missing) committer.add({ kind: "remove", object });
  for (const key of listing.absentKeys)
    if (ledger.stalls.get(sourceId, key)) committer.add({ kind: "clear_stall", key });
  if (!listing.complete) return committer.flush();
  // Also for keys outside the filters: excluding a key that cannot be read is one way to mend it.
  for (const { key } of ledger.stalls.ofSource(sourceId))
    if (listing.isOver(key)) committer.add({ kind: "clear_stall", key });
  committer.flush();
  ledger.sources.listingBelieved(sourceId, source.device);
}

/** Goes through the keys whose versions have changed. Gives an action for each version whose facts are wanted again. */
function arrangeVersions({ source, ledger, profile, committer }: RunContext): KnownAction[] {
  const { sourceId } = profile;
  const actions: KnownAction[] = [];
  for (const keys of inBatches(ledger.unsettled.ofSource(sourceId), 1000)) {
    const settled: string[] = [];
    for (const key of keys) {
      const { withdraw, drop, revive, decided } = arrangeKey(ledger, sourceId, key, source.rules, profile.id);
      if (withdraw.length + drop.length > 0) committer.add({ kind: "arrange", key });
      for (const version of revive)
        actions.push({ kind: "refresh", object: { ...version, withdrawn: false } });
      if (decided && revive.length === 0) settled.push(key);
    }
    committer.flush();
    ledger.write(() => settled.forEach((key) => ledger.unsettled.remove(sourceId, key)));
  }
  return actions;
}

async function resolveEntities({ ledger, committer, signal }: RunContext): Promise<void> {
  if (!ledger.resolution.isInUse()) return;
  const { resolveGraphs } = await import("../resolve/resolve-graphs.js");
  await resolveGraphs(ledger, (change) => committer.commit(change), signal);
}

async function publishAndDelete(run: RunContext, listing: Listing): Promise<void> {
  const {
    source: { remover },
    archiver,
    publisher,
    summary,
  } = run;
  try {
    if (!remover || !archiver) await publisher.publish();
    else if (await publisher.publishRequired()) {
      await deleteObjects(run, listing, remover, archiver);
      await publisher.publish();
      await releaseHeldFiles(run);
    }
  } catch (error) {
    rethrowIfFatal(run, error);
    const waiting = `What was committed is kept, and sent when the store is back${remover ? "; until then nothing is deleted" : ""}.`;
    summary.leftUndone(
      publisher.down
        ? new QuadmillError(codeOf(error) ?? "store_failed", `${messageOf(error)} ${waiting}`)
        : error,
    );
  }
  if (publisher.unanswered && !publisher.down) {
    const message = "The store could not be asked which files it holds. The next run asks again.";
    summary.leftUndone(new QuadmillError("store_failed", message));
  }
}

async function finishOutputs({ source, publisher, summary, signal }: RunContext): Promise<void> {
  const failures = await publisher.finishOutputs();
  if (failures.length > 0) signal.throwIfAborted();
  for (const { error, required } of failures) {
    const code = codeOf(error) ?? "output_failed";
    const message = `${messageOf(error)} What was committed is kept, and a later run sends it${required && source.remover ? "; until then nothing is deleted" : ""}.`;
    if (required) summary.leftUndone(new QuadmillError(code, message));
    else summary.warnOfRun(code, message);
  }
}
