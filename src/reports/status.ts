import { isLocked, sourceLock } from "../ledger/lock.js";
import { isPresent } from "../ledger/tables/phases.js";
import type { Failure } from "../ledger/tables/objects.js";
import type { FailedFile, SourceStatus, Staleness, Status, UnreadFile } from "../workspace/api.js";
import { type KnownSource, knownSources, sourceNamed } from "../workspace/choose-source.js";
import { outputStatus } from "../outputs/status.js";
import { ruleStatuses } from "../rules/status.js";
import { awaitsRestore, failureToShow } from "../run/failure.js";
import { manifestsOf } from "./history.js";
import { staleness } from "../run/summary/staleness.js";
import { SourceList } from "../workspace/source-list.js";
import type { Workspace } from "../workspace/workspace.js";

const iso = (ms: number | null | undefined) =>
  typeof ms === "number" ? new Date(ms).toISOString() : undefined;

export function status(workspace: Workspace, count = countSource): Status {
  const rules = ruleStatuses(workspace);
  const outputs = workspace.outputs.map(({ config }) => outputStatus(workspace.ledger, config));
  return {
    sources: knownSources(workspace).map((source) => sourceStatus(workspace, source, count)),
    quads: workspace.ledger.size().quads,
    backlog: workspace.backlog(),
    ...(rules.length > 0 && { rules }),
    ...(outputs.length > 0 && { outputs }),
  };
}

function sourceStatus(
  workspace: Workspace,
  { settings, configured, stored }: KnownSource,
  count: typeof countSource,
): SourceStatus {
  const { name, input_path, output_path, graph_name, pipeline } = settings;
  const id = stored?.id ?? -1;
  return {
    name,
    input_path,
    output_path,
    graph_name,
    pipeline,
    configured,
    ...count(workspace, id),
    running: isLocked(workspace.dataDir, sourceLock(id)),
    last_run: manifestsOf(workspace, id, 1)[0],
    last_success_at: iso(stored?.lastSuccessMs),
  };
}

/** The part of a status that takes a scan of the source's rows. */
export function countSource(
  workspace: Workspace,
  id: number,
): Pick<SourceStatus, "objects" | "files" | "failed" | "cold" | "unread" | "stale"> {
  const { files, ...objects } = workspace.ledger.objects.tally(id);
  let [failed, cold] = [0, 0];
  for (const { failure } of failedKeys(workspace, id)) {
    if (awaitsRestore(failure)) cold++;
    else failed++;
  }
  return {
    objects,
    files,
    failed,
    ...(cold > 0 && { cold }),
    unread: workspace.ledger.unread.count(id),
    stale: staleOf(workspace, id),
  };
}

/** Without `compiledId`, the pipeline is taken to be the last run's, if it has that name. */
export function staleOf(workspace: Workspace, id: number, compiledId?: string): Staleness[] {
  const stored = workspace.ledger.sources.byId(id);
  const list = SourceList.of(workspace);
  const settings = list.withId(id)?.settings;
  if (!stored || !settings) return [];
  const [last] = manifestsOf(workspace, id, 1);
  const pipelineId = compiledId ?? (last?.pipeline === settings.pipeline ? last.pipeline_id : undefined);
  return staleness(workspace.ledger, stored, {
    settings,
    pipelineId,
    reservedGraphs: list.reservedGraphs,
  });
}

function* failedKeys({ ledger }: Workspace, sourceId: number): Generator<{ key: string; failure: Failure }> {
  yield* ledger.stalls.ofSource(sourceId);
  for (const object of ledger.objects.watched(sourceId)) {
    const failure = failureToShow(object);
    if (failure && !(isPresent(object) && ledger.stalls.get(sourceId, object.key)))
      yield { key: object.key, failure };
  }
}

const chosenSources = (workspace: Workspace, name?: string) =>
  name === undefined ? knownSources(workspace) : [sourceNamed(workspace, name)];

export function* unreadFiles(workspace: Workspace, name?: string): Generator<UnreadFile> {
  for (const { settings, stored } of chosenSources(workspace, name)) {
    for (const unread of stored ? workspace.ledger.unread.ofSource(stored.id) : [])
      yield { source: settings.name, ...unread, step: unread.code === "no_step" ? null : unread.step };
  }
}

export function* failures(workspace: Workspace, name?: string): Generator<FailedFile> {
  for (const { settings, stored } of chosenSources(workspace, name)) {
    for (const { key, failure } of stored ? failedKeys(workspace, stored.id) : []) {
      const { attempts, sinceMs, retryAtMs } = failure;
      for (const cause of failure.causes.filter(({ tolerated }) => !tolerated)) {
        yield {
          source: settings.name,
          key,
          ...cause,
          attempts,
          since: iso(sinceMs)!,
          retry_at: iso(retryAtMs),
        };
      }
    }
  }
}
