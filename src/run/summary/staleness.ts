// Where the graph holds something that a clean run would not. A run, `status` and `verify` all say it from here.
import type { SourceConfig } from "../../config/schema.js";
import { findGraph } from "../../ledger/graph/graphs.js";
import type { Ledger } from "../../ledger/ledger.js";
import type { Failure } from "../../ledger/tables/objects.js";
import {
  nameOfGraphList,
  type Profile,
  type Settings,
  type StoredSource,
} from "../../ledger/tables/sources.js";
import { connectorOf, rootOf, sourceRootOf } from "../../storage/open.js";
import { inScope } from "../../storage/scope.js";
import type { Staleness } from "../../workspace/api.js";
import { awaitsRestore, isTransient, lacksContent } from "../failure.js";
import { arrangeKey, rulesOf, sameRules } from "../versions.js";

const MESSAGES: Record<Staleness["reason"], string> = {
  failed:
    "a new version or a changed step has yet to succeed, so the graph has the earlier facts. Runs keep trying.",
  cold: "a new version, or the bytes that a changed step needs, are in cold storage, so the graph has the earlier facts. Restore them; the next run reads them.",
  content_unavailable:
    'the pipeline has changed, and the bytes are in neither the source nor an archive, so the graph has the earlier facts. Put the file back, or remove it with "quadmill forget FILE", giving its location or hash.',
  last_good: "the newest version failed, so the graph has the facts of the last good one. Mend the file.",
  held_removal:
    'missing from the source, and held back as a mass removal. Run "quadmill ingest --source NAME --allow-mass-removal".',
  outside_filters:
    'in the graph, but outside the source\'s include, exclude or recursive. Widen those, or remove each with "quadmill forget FILE", giving its location or hash.',
  settings_changed:
    'in the graph under earlier settings of the source or its pipeline. Run "quadmill ingest --source NAME".',
  unresolved:
    'in a graph whose entities have yet to be resolved after a change. Run "quadmill ingest --source NAME".',
};

/** What the next run would go by. */
export interface Intended {
  settings: Settings;
  filters?: Filters;
  pipelineId: string | undefined;
  reservedGraphs: string[];
}

type Filters = Pick<SourceConfig, "recursive" | "include" | "exclude">;

const reasonOf = (failure?: Failure) => (awaitsRestore(failure) ? "cold" : "failed");

export function staleness(ledger: Ledger, source: StoredSource, intended: Intended): Staleness[] {
  const found = new Map<Staleness["reason"], { objects: number; key?: string }>();
  const note = (reason: Staleness["reason"], key: string | undefined, objects = 1) => {
    const earlier = found.get(reason);
    if (objects > 0)
      found.set(reason, { objects: objects + (earlier?.objects ?? 0), key: earlier?.key ?? key });
  };
  const { objects, stalls, unsettled } = ledger;

  for (const { key, version, failure } of stalls.ofSource(source.id)) {
    // A version that has left the source loses its facts to the next one only under `on_replaced: retract`.
    const replaces = awaitsRestore(failure) && intended.settings.on_replaced === "retract";
    const earlier = objects.present(source.id, key) ?? (replaces && objects.versions(source.id, key)[0]);
    if (earlier && earlier.version !== version) note(reasonOf(failure), key);
  }
  for (const { id, key, failure } of objects.watched(source.id)) {
    if (lacksContent(failure) && objects.hasFacts(id)) note("content_unavailable", key);
    else if (isTransient(failure) && failure!.keptFacts) note(reasonOf(failure), key);
  }

  const profiles = ledger.sources.profiles(source.id);
  const current = profiles.find((profile) => fits(profile, intended));
  for (const { id } of profiles.filter((profile) => profile !== current)) {
    const { count, key } = objects.countOfProfile(id);
    note("settings_changed", key, count);
  }
  if (current) {
    const rules = rulesOf(intended.settings);
    const keys =
      sameRules(rules, rulesOf(source.settings)) && !rules.keepLastGood
        ? unsettled.ofSource(source.id)
        : unsettled.replaced(source.id);
    for (const key of keys) {
      const { lastGood, waiting, withdraw, drop } = arrangeKey(ledger, source.id, key, rules, current.id);
      if (lastGood && objects.hasFacts(lastGood.id)) note("last_good", key);
      note("failed", key, waiting.length);
      note("settings_changed", key, withdraw.length + drop.length);
    }
    if (sourceRootOf(intended.settings) !== sourceRootOf(source.settings))
      note("settings_changed", undefined, objects.countPresent(source.id));
    else if (namesReservedGraph(ledger, source, intended.reservedGraphs))
      for (const { key } of objects.namingGraphs(source.id)) note("settings_changed", key);
  }

  const graph = current && findGraph(ledger.db, current.graph);
  if (graph && !ledger.resolution.isSettled(graph.id))
    note("unresolved", undefined, objects.countOfProfile(current.id).count);
  note("held_removal", undefined, source.heldRemovals);
  for (const key of outsideFilters(ledger, source, intended.filters ?? intended.settings))
    note("outside_filters", key);

  return Array.from(found, ([reason, { objects, key }]) => {
    const which = `${objects} ${objects === 1 ? "object" : "objects"}${key === undefined ? "" : `${objects === 1 ? "," : ", such as"} "${key}"`}`;
    return {
      reason,
      objects,
      key,
      message: `${which}: ${MESSAGES[reason].replace("NAME", intended.settings.name)}`,
    };
  });
}

function fits(profile: Profile, { settings, pipelineId }: Intended): boolean {
  const { graph_name, processor_iri, output_path } = settings;
  return (
    profile.graph === graph_name &&
    profile.processor === processor_iri &&
    profile.pipelineId === pipelineId &&
    profile.archive === (output_path === undefined ? "" : rootOf(output_path))
  );
}

/** For a list of reserved graphs: those that are not in an earlier list, by its name. Most sources share that one. */
const newlyReserved = new WeakMap<string[], Map<string | null, string[]>>();

/** Whether some file's quads are in a graph that has become a provenance graph or a rule's since the source's last run. */
function namesReservedGraph(ledger: Ledger, { reservedGraphs }: StoredSource, reserved: string[]): boolean {
  if (reservedGraphs === nameOfGraphList(reserved)) return false;
  const since = newlyReserved.get(reserved) ?? newlyReserved.set(reserved, new Map()).get(reserved)!;
  if (!since.has(reservedGraphs)) {
    const before = new Set(ledger.sources.graphList(reservedGraphs));
    since.set(
      reservedGraphs,
      reserved.filter((graph) => !before.has(graph)),
    );
  }
  return since.get(reservedGraphs)!.some((graph) => ledger.hasImportsIn(graph));
}

function* outsideFilters({ objects }: Ledger, source: StoredSource, filters: Filters): Generator<string> {
  const textOf = ({ recursive, include, exclude }: Filters) => JSON.stringify([recursive, include, exclude]);
  if (source.outsideFilters === 0 && textOf(filters) === textOf(source.settings)) return;
  const covered = inScope(
    { ...filters, without: [], only: source.only ?? undefined },
    connectorOf(source.root),
  );
  for (const { key } of objects.presentKeys(source.id)) if (!covered(key)) yield key;
}
