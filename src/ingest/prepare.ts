// Everything that can refuse a run, done before anything changes.
import type { S3Config, SourceConfig } from "../config/schema.js";
import { toMs } from "../config/units.js";
import { Refusal } from "../errors.js";
import type { Profile, StoredSource } from "../ledger/sources.js";
import type { CompiledPipeline } from "../pipeline/compile.js";
import { provenanceGraph } from "../rdf/iri.js";
import { openArchive, openInput, openRemover, rootOf, storageAt } from "../storage/open.js";
import type { ObjectStorage, Remover, Scope } from "../storage/storage.js";
import type { IngestOptions } from "./api.js";
import { chooseSource, type KnownSource, knownSources } from "./choose-source.js";
import { conflict, ownConflict } from "./conflicts.js";
import { refuseLostArchive } from "./origins.js";
import { checkOptions } from "./options.js";
import type { Workspace } from "./workspace.js";

/** One run's source, checked and ready. */
export interface Job {
  settings: SourceConfig;
  stored?: StoredSource;
  options: IngestOptions;
  pipeline: CompiledPipeline;
  input: ObjectStorage;
  device?: string;
  scope: Scope;
  archive?: ObjectStorage;
  /** Any archive that this source has had, by its root. */
  archiveAt: (root: string) => ObjectStorage;
  remover?: Remover;
  onRemoved: "retract" | "keep";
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

export function archivesOf(workspace: Workspace, settings: SourceConfig): (root: string) => ObjectStorage {
  const opened = new Map<string, ObjectStorage>();
  return (root) =>
    opened.get(root) ?? opened.set(root, storageAt(root, s3Of(workspace, settings).output)).get(root)!;
}

export async function prepare(
  workspace: Workspace,
  options: IngestOptions,
  signal: AbortSignal,
): Promise<Job> {
  checkOptions(options);
  const { settings, stored } = chooseSource(workspace, options);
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
  const others = knownSources(workspace).filter((other) => other.settings.name !== settings.name);
  refuseConflicts(settings, only !== undefined, others);

  const { output_path, recursive, include, exclude } = settings;
  const archive =
    output_path === undefined ? undefined : await openArchive(output_path, { s3: s3.output }, signal);
  if (settings.delete_from_input && archive && stored)
    refuseLostArchive(workspace.ledger, stored.id, archive.root);
  const guard = {
    allowUnguarded: settings.allow_unguarded_delete,
    settleMs: toMs(settings.settle),
    dryRun: options.dry_run ?? false,
  };
  const remover = settings.delete_from_input ? await openRemover(input, guard, signal) : undefined;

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
    archiveAt: archivesOf(workspace, settings),
    reservedGraphs: reservedGraphs([{ settings }, ...others]),
    onRemoved: settings.on_removed ?? (archive ? "keep" : "retract"),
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
