// Everything that can refuse a run, done before anything changes.
import { refuseInputInArchive } from "../../archive/in-archive.js";
import { checkArchive } from "../../archive/marker.js";
import { chooseToRestore, isExactly } from "../../archive/recorded-sources.js";
import { describeSource, Records } from "../../archive/records.js";
import { graphOfRule } from "../../config/rule-schema.js";
import type { SourceConfig } from "../../config/schema.js";
import { toMs } from "../../config/units.js";
import { messageOf, Refusal, refusing } from "../../errors.js";
import type { Profile, StoredSource } from "../../ledger/tables/sources.js";
import type { CompiledPipeline } from "../../pipeline/compile/compile.js";
import { pathOf } from "../../rdf/path.js";
import { checkResolving, type Resolving } from "../../resolve/settings.js";
import { refuseBadRules } from "../../rules/check.js";
import {
  connectorOf,
  openArchive,
  openInput,
  openRemover,
  rootOf,
  sourceRootOf,
} from "../../storage/open.js";
import type { ArchiveStorage, Input, Reader, Remover, Scope } from "../../storage/storage.js";
import type { IngestOptions } from "../../workspace/api.js";
import { chooseSource } from "../../workspace/choose-source.js";
import { conflict, ownConflict } from "../../workspace/conflicts.js";
import { outputProblems } from "../../workspace/output-check.js";
import {
  accessOf,
  archivesOf,
  connectorOptions,
  inputAt,
  type SourcePlaces,
} from "../../workspace/places.js";
import { type ListedSource, reservedGraphs, SourceList } from "../../workspace/source-list.js";
import type { Workspace } from "../../workspace/workspace.js";
import type { Policy } from "../plan.js";
import { recordedUnlessTroubled, refuseColdRecords } from "../recovery/cold-records.js";
import { rulesOf, type VersionRules } from "../versions.js";
import { hintsOf } from "./hints.js";
import { checkOptions } from "./options.js";

/** One run's source, checked and ready. */
export interface PreparedSource extends SourcePlaces {
  settings: SourceConfig;
  /** Its row as it was before this run. Not set on its first. */
  stored?: StoredSource;
  options: IngestOptions;
  rebuild: boolean;
  pipeline: CompiledPipeline;
  rules: VersionRules;
  resolving?: Resolving;
  reservedGraphs: string[];
  scope: Scope;
  /** The keys that the run looks up, in place of a listing. */
  hints?: string[];
  device?: string;
  /** No listing of it is complete. */
  partial: boolean;
  /** Any place at the input's endpoint, by its root. */
  inputAt: (root: string) => Reader;
  archive?: ArchiveStorage;
  /** A rebuild has found its source there, so that is the archive, whatever the ledger knew at its place. */
  acceptsArchive: boolean;
  remover?: Remover;
}

/** The caller closes the source's `input`. */
export async function prepare(
  workspace: Workspace,
  options: IngestOptions,
  signal: AbortSignal,
  { rebuild = false } = {},
): Promise<PreparedSource> {
  checkOptions(options);
  if (options.source_id !== undefined && !rebuild)
    throw new Refusal("usage", "source_id is only for a rebuild.");
  const { settings, stored: known } = chooseSource(workspace, options);
  const pipeline = await workspace.compile(settings.pipeline);
  refuseUnknownSteps(options.rerun ?? [], pipeline);

  const ranHere = known !== undefined && sourceRootOf(known.settings) === sourceRootOf(settings);
  const was = { wasFile: ranHere && Boolean(known.only), wasListing: ranHere && !known.only };
  const opened = await openInput(
    settings.input_path,
    { ...connectorOptions(workspace, settings), ...was },
    signal,
  );
  try {
    return await prepareOpened(workspace, opened, { settings, known, options, rebuild, pipeline }, signal);
  } catch (error) {
    await closeInput(workspace, opened.storage);
    throw error;
  }
}

/** A connection that ends badly undoes nothing that the run did. */
export async function closeInput(workspace: Workspace, input: Reader): Promise<void> {
  await input.close?.().catch((error: unknown) => {
    workspace.warn?.(`${pathOf(input.root)} could not be closed: ${messageOf(error)}`);
  });
}

type Chosen = Pick<PreparedSource, "settings" | "options" | "rebuild" | "pipeline"> & {
  known?: StoredSource;
};

async function prepareOpened(
  workspace: Workspace,
  { storage: input, only, device, partial = false }: Input,
  { settings, known, options, rebuild, pipeline }: Chosen,
  signal: AbortSignal,
): Promise<PreparedSource> {
  const { ledger } = workspace;
  const { output_path, recursive, include, exclude } = settings;
  const access = accessOf(workspace.config, settings).output;
  const archive = output_path === undefined ? undefined : await openArchive(output_path, access, signal);
  const places = {
    input,
    inputAt: (root: string) => inputAt(workspace, settings, root),
    archiveAt: archivesOf(workspace, settings, archive),
  };

  const list = SourceList.of(workspace);
  const isNamesake = (other: ListedSource) => other.settings.name === settings.name;
  const unconfigured = known ? [] : list.unconfigured.filter((other) => !isNamesake(other));
  const wanted = describeSource({ name: settings.name, root: input.root, only: only ?? null, settings });
  // Trouble with the records is the run's to report.
  const recorded =
    archive && (rebuild || (!known && unconfigured.length > 0))
      ? await recordedUnlessTroubled(new Records(archive.root, places.archiveAt, signal), rebuild)
      : undefined;
  // A ledger from a backup may know the source only by a name and a graph that it has since given up.
  const ids = recorded?.filter(({ description }) => isExactly(wanted, description)).map(({ id }) => id);
  const former = unconfigured.find((other) => ids?.includes(other.stored!.uid));
  const stored = known ?? (former && ledger.sources.byId(former.stored!.id));
  const isOther = (other: ListedSource) => !isNamesake(other) && (!stored || other.stored?.id !== stored.id);
  /** This source as it is run, and the others among these. */
  const withOwn = (sources: readonly ListedSource[]) => [{ settings }, ...sources.filter(isOther)];
  refuseConflicts(settings, only !== undefined, list.near(settings).filter(isOther));
  const resolving = await checkResolving(workspace, settings, pipeline, () =>
    list.inGraph(settings.graph_name).filter(isOther),
  );
  const sources = withOwn((workspace.config.rules ?? []).flatMap((rule) => list.inGraph(graphOfRule(rule))));
  const isAsListed = !former && list.named(settings.name)?.settings.graph_name === settings.graph_name;
  const rebuilt =
    rebuild || stored?.rebuilding ? { root: input.root, graph: settings.graph_name } : undefined;
  await workspace.diskStore?.check();
  const [outputProblem] = await outputProblems(workspace, settings);
  if (outputProblem) throw outputProblem;
  await workspace.remoteStore?.check(settings.graph_name, { write: !options.dry_run, signal });
  await refuseBadRules(workspace, { sources, rebuilt }, signal);

  // A single file is checked when its turn comes, as those in subfolders are.
  if (settings.delete_from_input && only === undefined)
    await refusing(() => refuseInputInArchive({ ...places, ledger, signal }));
  const toRestore =
    rebuild && archive && recorded
      ? chooseToRestore(ledger, recorded, wanted, { stored, archive: archive.root, id: options.source_id })
      : [];
  if (archive) await refuseColdRecords(new Records(archive.root, places.archiveAt, signal), toRestore);
  const remover = settings.delete_from_input ? await removerOf(input, settings, options, signal) : undefined;
  // An earlier rebuild may have begun an archive on the bare mount point.
  const acceptsArchive = toRestore.length > 0;
  if (archive && !acceptsArchive) await refusing(() => checkArchive(ledger, archive, signal));

  const source: PreparedSource = {
    ...{ settings, stored, options, rebuild, pipeline, ...places, device, archive, acceptsArchive, remover },
    scope: {
      recursive,
      include,
      exclude,
      only,
      without: foldersToLeaveOut(workspace, input.root, withOwn(list.archivingBelow(input.root))),
    },
    reservedGraphs: isAsListed ? list.reservedGraphs : reservedGraphs(workspace.config, withOwn(list.all)),
    rules: rulesOf(settings),
    resolving,
    partial,
  };
  return { ...source, hints: hintsOf(ledger, source, profileOf(source, stored?.id ?? 0)) };
}

function refuseUnknownSteps(rerun: string[], { name, nodes }: CompiledPipeline): void {
  const ids = nodes.map(({ id }) => id);
  const unknown = rerun.find((id) => !ids.some((known) => known === id || known.startsWith(`${id}.`)));
  if (unknown === undefined) return;
  throw new Refusal(
    "unknown_step",
    `The pipeline "${name}" has no step "${unknown}". Its steps are: ${ids.join(", ") || "none"}.`,
  );
}

function refuseConflicts(settings: SourceConfig, isFile: boolean, others: ListedSource[]): void {
  const own = ownConflict({ settings, isFile });
  if (own) throw new Refusal("overlapping_paths", own);
  for (const other of others) {
    const problem = conflict(
      { settings, isFile },
      { settings: other.settings, isFile: Boolean(other.stored?.only) },
    );
    const hint = other.configured
      ? ""
      : ` If it is no longer wanted: quadmill forget --source ${other.settings.name}`;
    if (problem) throw new Refusal("overlapping_sources", problem + hint);
  }
}

function removerOf(input: Reader, settings: SourceConfig, options: IngestOptions, signal: AbortSignal) {
  const guard = {
    allowUnguarded: settings.allow_unguarded_delete,
    settleMs: toMs(settings.settle),
    holdMs: toMs(settings.hold),
    dryRun: options.dry_run ?? false,
  };
  return openRemover(input, guard, signal);
}

/**
 * What our own names in a data folder start with. A process that opens and closes the ledger or a lock as a plain file
 * loses its locks on it, and another process may then delete the WAL that it is writing to.
 */
const IN_DATA_FOLDER =
  "ledger.sqlite locks/ tmp/ store/ spare-room daemon.json schedule.json attempts.json".split(" ");

/** The data folder and the archives inside the source. Former archives too: they may have the only copy of a file. */
function foldersToLeaveOut(
  { dataDir, ledger }: Workspace,
  root: string,
  sources: Pick<ListedSource, "settings">[],
): string[] {
  const paths = [dataDir, ...sources.flatMap(({ settings }) => settings.output_path ?? [])];
  const folders = [...paths.map(rootOf), ...ledger.archives.roots(root)]
    .filter((other) => other.startsWith(root) && other !== root)
    .map((other) => decodeURIComponent(other.slice(root.length)));
  return rootOf(dataDir) === root ? [...folders, ...IN_DATA_FOLDER] : folders;
}

export function profileOf(
  { settings, pipeline, archive }: PreparedSource,
  sourceId: number,
): Omit<Profile, "id"> {
  const { graph_name: graph, processor_iri: processor } = settings;
  return { sourceId, graph, processor, pipelineId: pipeline.id, archive: archive?.root ?? "" };
}

export function policyOf(
  { settings, options, pipeline, input, remover }: PreparedSource,
  profile: Profile,
): Policy {
  // Some servers give whole seconds, so where deletion uncovers older versions, an equal time counts as older.
  const ordered = remover?.uncoversVersions ? "unless_later" : "if_earlier";
  return {
    root: input.root,
    profileId: profile.id,
    pipeline,
    rerun: Boolean(options.rerun?.length),
    retryFailed: options.retry_failed ?? false,
    consumeFailed: settings.on_failed === "consume",
    olderVersions: connectorOf(input.root).timesFollowWrites ? ordered : "never",
  };
}
