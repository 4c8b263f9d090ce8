import { messageOf, Refusal } from "../errors.js";
import { waitForLock } from "../ledger/lock.js";
import type { StoredObject } from "../ledger/tables/objects.js";
import { locationAt, locationOf } from "../rdf/iri.js";
import { pathOf } from "../rdf/path.js";
import { type Committing, resolveGraphs } from "../resolve/resolve-graphs.js";
import { applyRules } from "../rules/apply.js";
import type { Forgotten } from "../workspace/api.js";
import { hashesEverOf } from "../workspace/choose-file.js";
import { type KnownSource, knownSources, sourceNamed } from "../workspace/choose-source.js";
import { erase, FORGET_LOCK, purgeErased } from "../workspace/erasure.js";
import { closeKilledRuns } from "../run/summary/killed-runs.js";
import { inBatches, inParallel } from "../workspace/in-parallel.js";
import { indexVectors } from "../workspace/index-vectors.js";
import { behindMessage, writeOrigins } from "../archive/write-origins.js";
import { archivesOf, inputAt } from "../workspace/places.js";
import { isPresent } from "../ledger/tables/phases.js";
import { lockSources } from "./source-locks.js";
import { isBehind } from "./verify-origins.js";
import type { Workspace } from "../workspace/workspace.js";

const MAX_RETURNING = 1000;
const MAX_CONTAINERS = 100;

/** Takes a file with all its objects out of every graph, and out of the history. Sources and archived copies are not touched. */
export async function forgetFile(
  workspace: Workspace,
  file: string,
  signal: AbortSignal,
): Promise<Forgotten> {
  const hashes = hashesEverOf(workspace, file);
  refuseMembers(workspace, hashes);
  const objects = () => hashes.flatMap((sha256) => workspace.ledger.objects.ofFile(sha256));
  const sourceIds = new Set(objects().map(({ sourceId }) => sourceId));
  const sources = knownSources(workspace).filter(({ stored }) => stored && sourceIds.has(stored.id));
  return forget(workspace, signal, {
    sources,
    objects: () => objects().filter(({ sourceId }) => sourceIds.has(sourceId)),
    markPast: () => workspace.ledger.departures.forgetFiles(hashes),
  });
}

/** A member would stay in the graph for as long as a container has it. */
function refuseMembers({ ledger }: Workspace, hashes: string[]): void {
  const holders = hashes.flatMap((sha256) => ledger.members.ofFile(sha256, MAX_CONTAINERS + 1));
  const paths = new Set(
    holders.map(({ objectId }) => pathOf(locationOf(ledger.objects.byId(objectId)!.iri))),
  );
  if (paths.size === 0) return;
  const named =
    [...paths].slice(0, MAX_CONTAINERS).join(", ") +
    (holders.length > MAX_CONTAINERS ? " and perhaps others" : "");
  throw new Refusal(
    "is_member",
    `The file is inside ${named}. Forget ${paths.size > 1 ? "those" : "that"} first.`,
  );
}

export async function forgetSource(
  workspace: Workspace,
  name: string,
  signal: AbortSignal,
): Promise<Forgotten> {
  const source = sourceNamed(workspace, name);
  const id = source.stored?.id;
  if (id === undefined) return { objects: 0, quads_removed: 0, returning: [] };
  const { departures, objects, runs, sources } = workspace.ledger;
  return forget(workspace, signal, {
    sources: [source],
    objects: () => objects.ofSource(id),
    markPast: () => departures.forgetSource(id),
    finish() {
      runs.prune(id, 0);
      sources.remove(id);
    },
  });
}

interface Target {
  sources: KnownSource[];
  objects: () => Iterable<StoredObject>;
  /** Marks what has left the graph already, so that it is erased too. */
  markPast: () => void;
  /** Removes the source itself. */
  finish?: () => void;
}

async function forget(workspace: Workspace, signal: AbortSignal, target: Target): Promise<Forgotten> {
  await workspace.diskStore?.check();
  const unlock = await waitForLock(workspace.dataDir, FORGET_LOCK, signal);
  try {
    const { forgotten, present } = await drop(workspace, signal, target);
    // Before the followers are fed, so that one which is behind is not sent the forgotten text first.
    await erase(workspace, signal);
    try {
      await workspace.publishToAll(signal);
    } finally {
      const warning = purgeErased(workspace);
      if (warning) workspace.warn?.(warning);
      await indexVectors(workspace, signal);
    }
    return { ...forgotten, returning: await stillInSources(workspace, target.sources, present, signal) };
  } finally {
    unlock();
  }
}

/** Takes the objects out of the graph, with what entities and rules made of them. */
async function drop(
  workspace: Workspace,
  signal: AbortSignal,
  { sources, objects, markPast, finish }: Target,
): Promise<{ forgotten: Omit<Forgotten, "returning">; present: StoredObject[] }> {
  const { ledger } = workspace;
  const forgotten = { objects: 0, quads_removed: 0 };
  const present: StoredObject[] = [];
  const release = await lockSources(
    workspace,
    sources.map(({ stored }) => stored!),
    signal,
  );
  try {
    const archivings = sources.map(({ stored, settings }) => {
      return {
        ledger,
        source: ledger.sources.byId(stored!.id)!,
        archiveAt: archivesOf(workspace, settings),
        signal,
      };
    });
    for (const archiving of archivings) {
      // Refuse if the ledger is behind its archive: it would miss what was consumed after its backup was made. An
      // archive that is unreachable cannot be checked.
      for (const { archive } of ledger.origins.positionsInUse(archiving.source.id)) {
        if (await isBehind(archiving, archive).catch(() => false))
          throw new Refusal("ledger_behind", behindMessage(archiving.source, archive));
      }
    }
    // A follower that this command was not told of must get the removal too, and the log will not keep it otherwise.
    workspace.keepLogForFollowers({ keepOthers: true });
    ledger.write(markPast);
    for (const batch of inBatches(objects(), 1000)) {
      ledger.commit(undefined, (commit) => {
        for (const object of batch) commit.drop(object, { forgotten: true });
        commit.settle();
        ledger.rules.noteForgetting();
        forgotten.quads_removed += commit.quads.removed;
      });
      forgotten.objects += batch.length;
      present.push(...batch.filter(isPresent).slice(0, MAX_RETURNING - present.length));
    }
    ledger.write(() => {
      // Again, for the former members of the containers that have just left.
      markPast();
      // A rule that has been failing may still have output of a file that left long ago.
      if (forgotten.objects === 0) ledger.rules.noteForgetting();
    });
    const committing: Committing = (change) =>
      ledger.commit(undefined, (commit) => {
        change(commit);
        forgotten.quads_removed += commit.quads.removed;
      });
    await resolveGraphs(ledger, committing, signal, { forgetting: true }).catch((error: unknown) => {
      if (signal.aborted) throw error;
      workspace.warn?.(messageOf(error));
    });
    // The archive is told, or `rebuild` would bring them back.
    for (const archiving of archivings) {
      await writeOrigins({ ...archiving, forgotten: finish && true }).catch((error: unknown) => {
        // A forgotten source has no next run that could finish this.
        if (finish || signal.aborted) throw error;
        workspace.warn?.(`The archive has yet to be told, which the next run does. ${messageOf(error)}`);
      });
    }
    ledger.write(() => {
      for (const { stored } of sources) closeKilledRuns(workspace, stored!.id);
      closeKilledRuns(workspace);
      finish?.();
      ledger.results.collect();
    });
  } finally {
    release();
  }
  await applyRules(workspace, {
    signal,
    onOutcome({ counts, error }) {
      forgotten.quads_removed += counts.removed;
      if (error) workspace.warn?.(error.message);
    },
  });
  return { forgotten, present };
}

async function stillInSources(
  workspace: Workspace,
  sources: KnownSource[],
  present: StoredObject[],
  signal: AbortSignal,
): Promise<string[]> {
  const returning: string[] = [];
  for (const { stored, settings } of sources) {
    const input = inputAt(workspace, settings, stored!.root);
    const own = present.filter(
      ({ sourceId, iri, key }) => sourceId === stored!.id && locationOf(iri) === locationAt(input.root, key),
    );
    let reachable = true;
    await inParallel(own, settings.concurrency, async ({ key, iri }) => {
      // If the source cannot be asked, it is safer to warn.
      const there = !reachable || (await input.stat(key, signal).catch(() => !(reachable = false)));
      if (there) returning.push(pathOf(locationOf(iri)));
    });
  }
  return returning.sort();
}
