// Everything that can refuse a run, done before anything changes.
import type { S3Config, SourceConfig } from "../../config/schema.js";
import { toMs } from "../../config/units.js";
import { Refusal } from "../../errors.js";
import type { Profile, StoredSource } from "../../ledger/tables/sources.js";
import type { CompiledPipeline } from "../../pipeline/compile/compile.js";
import { provenanceGraph } from "../../rdf/iri.js";
import { openArchive, openInput, openRemover, rootOf, storageAt } from "../../storage/open.js";
import { refusing } from "../../storage/s3/open.js";
import type { ObjectStorage, Remover, Scope } from "../../storage/storage.js";
import type { IngestOptions } from "../../workspace/api.js";
import { chooseSource, type KnownSource, knownSources } from "../../workspace/choose-source.js";
import { conflict, ownConflict } from "../../workspace/conflicts.js";
import { checkArchive } from "../../archive/marker.js";
import { refuseInputInArchive } from "../../archive/in-archive.js";
import { chooseToRestore, rethrowRefusal } from "./rebuild.js";
import { isExactly, recordedSources } from "../../archive/recorded-sources.js";
import { describeSource, Records } from "../../archive/records.js";
import { rulesOf, type VersionRules } from "../versions.js";
import { checkOptions } from "./options.js";
import type { Workspace } from "../../workspace/workspace.js";

/** One run's source, checked and ready. */
export interface Job {
  settings: SourceConfig;
  stored?: StoredSource;
  options: IngestOptions;
  pipeline: CompiledPipeline;
  input: ObjectStorage;
  /** Any place at the input's endpoint, by its root. */
  inputAt: (root: string) => ObjectStorage;
  device?: string;
  scope: Scope;
  archive?: ObjectStorage;
  /** Any archive that this source has had, by its root. */
  archiveAt: (root: string) => ObjectStorage;
  /** A rebuild has found its source there, so that is the archive, whatever the ledger knew at its place. */
  acceptsArchive: boolean;
  remover?: Remover;
  rules: VersionRules;
  reservedGraphs: string[];
}

/** The input's and the archive's S3 settings. Each falls back as a whole, so keys never go to another's endpoint. */
export function s3Of({ config }: Workspace, settings: SourceConfig): { input?: S3Config; output?: S3Config } {
  const input = settings.s3 ?? config.s3;
  return { input, output: settings.output_s3 ?? input };
}

/** No step may write into these. */
export const reservedGraphs = (sources: Pick<KnownSource, "settings">[]): string[] =>
  [...new Set(sources.map(({ settings }) => provenanceGraph(settings.graph_name)))].sort();

function storagesAt(s3: S3Config | undefined, ...open: ObjectStorage[]): (root: string) => ObjectStorage {
  const opened = new Map(open.map((storage) => [storage.root, storage]));
  return (root) => opened.get(root) ?? opened.set(root, storageAt(root, s3)).get(root)!;
}

/** Any archive that the source has had, by its root. */
export function archivesOf(
  workspace: Workspace,
  settings: SourceConfig,
  current?: ObjectStorage,
): (root: string) => ObjectStorage {
  return storagesAt(s3Of(workspace, settings).output, ...(current ? [current] : []));
}

export async function prepare(
  workspace: Workspace,
  options: IngestOptions,
  signal: AbortSignal,
  { rebuild = false } = {},
): Promise<Job> {
  checkOptions(options);
  if (options.source_id !== undefined && !rebuild)
    throw new Refusal("usage", "source_id is only for a rebuild.");
  const { ledger } = workspace;
  const chosen = chooseSource(workspace, options);
  const { settings } = chosen;
  let { stored } = chosen;
  const pipeline = await workspace.compile(settings.pipeline);
  const ids = pipeline.nodes.map(({ id }) => id);
  const unknown = options.rerun?.find(
    (id) => !ids.some((known) => known === id || known.startsWith(`${id}.`)),
  );
  if (unknown !== undefined) {
    throw new Refusal(
      "unknown_step",
      `The pipeline "${pipeline.name}" has no step "${unknown}". Its steps are: ${ids.join(", ") || "none"}.`,
    );
  }

  const s3 = s3Of(workspace, settings);
  const wasFile =
    Boolean(stored?.only) && rootOf(stored!.settings.input_path) === rootOf(settings.input_path);
  const {
    storage: input,
    only,
    device,
  } = await openInput(settings.input_path, { s3: s3.input, wasFile }, signal);
  const { output_path, recursive, include, exclude } = settings;
  const archive =
    output_path === undefined ? undefined : await openArchive(output_path, { s3: s3.output }, signal);
  const archiveAt = archivesOf(workspace, settings, archive);
  const inputAt = storagesAt(s3.input);
  let others = knownSources(workspace).filter((other) => other.settings.name !== settings.name);

  const wanted = describeSource({ name: settings.name, root: input.root, only: only ?? null, settings });
  const unconfigured = others.filter((other) => !other.configured);
  const recorded =
    archive && (rebuild || (!stored && unconfigured.length > 0))
      ? await recordedSources(new Records(archive.root, archiveAt, signal)).catch(rethrowRefusal)
      : undefined;
  // A ledger from a backup may know the source only by a name and a graph that it has since given up.
  const sameIds = recorded?.filter(({ description }) => isExactly(wanted, description)).map(({ id }) => id);
  stored ??= unconfigured.find((other) => sameIds?.includes(other.stored!.uid))?.stored;
  others = others.filter((other) => !stored || other.stored?.id !== stored.id);
  refuseConflicts(settings, only !== undefined, others);

  // A single file is checked when its turn comes, as those in subfolders are.
  if (settings.delete_from_input && only === undefined)
    await refusing(() => refuseInputInArchive({ ledger, input, inputAt, signal }));
  const restorable =
    rebuild && recorded ? chooseToRestore(ledger, recorded, wanted, { stored, id: options.source_id }) : [];
  // An earlier rebuild may have begun an archive on the bare mount point.
  const acceptsArchive = restorable.length > 0;
  const guard = {
    allowUnguarded: settings.allow_unguarded_delete,
    settleMs: toMs(settings.settle),
    holdMs: toMs(settings.hold),
    dryRun: options.dry_run ?? false,
  };
  const remover = settings.delete_from_input ? await openRemover(input, guard, signal) : undefined;
  if (archive && !acceptsArchive) await refusing(() => checkArchive(ledger, archive, signal));

  // Archives that are no longer in use too: they may hold the only copy of what was consumed.
  const paths = [workspace.dataDir, output_path, ...others.map((other) => other.settings.output_path)];
  const without = [
    ...paths.flatMap((path) => (path ? rootOf(path) : [])),
    ...workspace.ledger.archives.roots(),
  ]
    .filter((root) => root.startsWith(input.root) && root !== input.root)
    .map((root) => decodeURIComponent(root.slice(input.root.length)));

  return {
    settings,
    stored,
    options,
    pipeline,
    input,
    device,
    archive,
    remover,
    scope: { recursive, include, exclude, without, only },
    acceptsArchive,
    inputAt,
    archiveAt,
    reservedGraphs: reservedGraphs([{ settings }, ...others]),
    rules: rulesOf(settings),
  };
}

function refuseConflicts(settings: SourceConfig, isFile: boolean, others: KnownSource[]): void {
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

export function profileOf({ settings, pipeline, archive }: Job, sourceId: number): Omit<Profile, "id"> {
  const { graph_name: graph, processor_iri: processor } = settings;
  return { sourceId, graph, processor, pipelineId: pipeline.id, archive: archive?.root ?? "" };
}
