// All the sources, of the configuration and of the ledger. Each run asks about the others, so with many sources the
// list is made once for many runs, and answers without going through it.
import { graphOfRule } from "../config/rule-schema.js";
import type { Config, SourceConfig } from "../config/schema.js";
import type { Settings, SourceIdentity } from "../ledger/tables/sources.js";
import { provenanceGraph } from "../rdf/iri.js";
import { rootOf, sourceRootOf } from "../storage/open.js";
import type { SourceSettings } from "../storage/storage.js";
import { PrefixMap } from "./prefix-map.js";
import type { Workspace } from "./workspace.js";

export interface ListedSource {
  settings: SourceConfig;
  configured: boolean;
  /** Not set until its first run. */
  stored?: SourceIdentity;
}

/**
 * A folder's root is its real path, which a link may change at any time. So roots are remembered only for this long
 * for each source, which makes looking them up again a small share of any work.
 */
const KEEP_MS_PER_SOURCE = 5;

/** What a source reads, whatever it is called. A database's root has its source's name in place of its query. */
export const placeOf = (settings: SourceSettings): string =>
  sourceRootOf({ ...settings, name: "" }) + (settings.query ?? "");

function remembering<Key>(compute: (key: Key) => string): (key: Key) => string {
  const known = new Map<Key, string>();
  return (key) => known.get(key) ?? known.set(key, compute(key)).get(key)!;
}

const newRoots = () => ({
  sinceMs: performance.now(),
  place: remembering((settings: Settings) => `${settings.graph_name} ${placeOf(settings)}`),
  input: remembering(sourceRootOf),
  archive: remembering(rootOf),
});
type Roots = ReturnType<typeof newRoots>;

const lists = new WeakMap<Workspace, SourceList>();

export class SourceList {
  /** The configured sources, then those that only the ledger knows. */
  readonly all: readonly ListedSource[];
  readonly unconfigured: readonly ListedSource[];
  /** Those that the ledger knows by another name. */
  readonly renamed: readonly ListedSource[];
  /** The graphs that no step may write into. */
  readonly reservedGraphs: string[];
  readonly #order: Map<ListedSource, number>;
  readonly #byId: Map<number | undefined, ListedSource>;
  readonly #byName: PrefixMap<ListedSource>;
  readonly #byGraph: PrefixMap<ListedSource>;
  readonly #byProvenanceGraph: PrefixMap<ListedSource>;
  #byInput?: PrefixMap<ListedSource>;
  #byArchive?: PrefixMap<ListedSource>;

  static of(workspace: Workspace): SourceList {
    const { config, ledger } = workspace;
    const last = lists.get(workspace);
    const recent = last && performance.now() - last.roots.sinceMs < KEEP_MS_PER_SOURCE * last.all.length;
    const stored = ledger.sources.identities();
    if (recent && last.stored === stored) return last;
    const list = new SourceList(config, stored, recent ? last.roots : newRoots());
    lists.set(workspace, list);
    return list;
  }

  private constructor(
    config: Config,
    private readonly stored: readonly SourceIdentity[],
    private readonly roots: Roots,
  ) {
    const all = (this.all = matchSources(config.sources, stored, roots.place));
    this.unconfigured = all.filter(({ configured }) => !configured);
    this.renamed = all.filter(({ stored, settings }) => stored && stored.name !== settings.name);
    this.reservedGraphs = reservedGraphs(config, all);
    this.#order = new Map(all.map((source, index) => [source, index]));
    this.#byId = new Map(all.map((source) => [source.stored?.id, source]));
    this.#byName = this.#by(({ name }) => name);
    this.#byGraph = this.#by(({ graph_name }) => graph_name);
    this.#byProvenanceGraph = this.#by(({ graph_name }) => provenanceGraph(graph_name));
  }

  named(name: string): ListedSource | undefined {
    return this.#byName.at(name)[0];
  }

  withId(id: number): ListedSource | undefined {
    return this.#byId.get(id);
  }

  inGraph(graph: string): readonly ListedSource[] {
    return this.#byGraph.at(graph);
  }

  /** Every source with which `conflict` could find fault, in the order of `all`. */
  near(settings: SourceConfig): ListedSource[] {
    const { output_path, graph_name, delete_from_input } = settings;
    const root = sourceRootOf(settings);
    const inputs = (this.#byInput ??= this.#by((each) => this.roots.input(each)));
    const found = new Set([
      ...inputs.above(root),
      ...inputs.below(root),
      ...(output_path === undefined ? [] : inputs.below(rootOf(output_path))),
      ...(delete_from_input ? this.#archives().above(root) : []),
      ...this.#byGraph.at(provenanceGraph(graph_name)),
      ...this.#byProvenanceGraph.at(graph_name),
    ]);
    return [...found].sort((a, b) => this.indexOf(a) - this.indexOf(b));
  }

  archivingBelow(root: string): ListedSource[] {
    return this.#archives().below(root);
  }

  indexOf(source: ListedSource): number {
    return this.#order.get(source)!;
  }

  #archives(): PrefixMap<ListedSource> {
    return (this.#byArchive ??= this.#by(
      ({ output_path }) => output_path && this.roots.archive(output_path),
    ));
  }

  #by(keyOf: (settings: SourceConfig) => string | undefined): PrefixMap<ListedSource> {
    return new PrefixMap(
      this.all.flatMap((source) => {
        const key = keyOf(source.settings);
        return key === undefined ? [] : [[key, source] as const];
      }),
    );
  }
}

function matchSources(
  all: readonly SourceConfig[],
  stored: readonly SourceIdentity[],
  place: Roots["place"],
): ListedSource[] {
  const others = new Set(stored);
  const byName = new Map(stored.map((source) => [source.name, source]));
  const configured = all.map((settings): ListedSource => ({ settings, configured: true }));
  const match = (find: (settings: SourceConfig) => SourceIdentity | undefined) => {
    for (const source of configured) {
      const found = source.stored || others.size === 0 ? undefined : find(source.settings);
      if (found && others.delete(found)) source.stored = found;
    }
  };
  match((settings) => {
    const named = byName.get(settings.name);
    return named && place(named.settings) === place(settings) ? named : undefined;
  });
  // A new name at a known location is the same source, either renamed or newly configured. It keeps what it consumed,
  // even if another source has taken its old name.
  let byPlace: PrefixMap<SourceIdentity> | undefined;
  match((settings) => {
    const named = byName.get(settings.name);
    if (named && others.has(named)) return undefined;
    byPlace ??= new PrefixMap(Array.from(others, (other) => [place(other.settings), other] as const));
    return byPlace.at(place(settings)).find((other) => others.has(other));
  });
  match(({ name }) => byName.get(name));
  const never = { delete_from_input: false, allow_unguarded_delete: false };
  return [
    ...configured,
    ...Array.from(others, (source) => ({
      settings: { ...source.settings, ...never },
      configured: false,
      stored: source,
    })),
  ];
}

/** The provenance graphs of these sources, and the rules' graphs. */
export const reservedGraphs = (
  config: Config,
  sources: readonly Pick<ListedSource, "settings">[],
): string[] =>
  [
    ...new Set([
      ...sources.map(({ settings }) => provenanceGraph(settings.graph_name)),
      ...(config.rules ?? []).map(graphOfRule),
    ]),
  ].sort();
