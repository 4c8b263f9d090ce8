// Which source a call means, and with which settings.
import { createHash } from "node:crypto";
import { resolveSource } from "../config/load.js";
import { DEFAULT_GRAPH, type SourceConfig, sourceSchema } from "../config/schema.js";
import { kindOf, SOURCE_KINDS } from "../config/source-kinds.js";
import { Refusal } from "../errors.js";
import type { Settings, StoredSource } from "../ledger/tables/sources.js";
import type { SourceChoice } from "./api.js";
import { type ListedSource, placeOf, SourceList } from "./source-list.js";
import type { Workspace } from "./workspace.js";

export interface KnownSource extends ListedSource {
  stored?: StoredSource;
}

const KIND_KEYS = SOURCE_KINDS.flatMap(({ keys = [] }) => keys);

const originOf = (location: string) => URL.canParse(location) && new URL(location).origin;

/** With its whole row, as it is now. Call it in the `db.read` that the list was asked for in. */
const withRow = ({ ledger }: Workspace, { stored, ...source }: ListedSource): KnownSource => ({
  ...source,
  ...(stored && { stored: ledger.sources.byId(stored.id) }),
});

/** The configured sources, then those that only the ledger knows. Work on one source should ask `SourceList`. */
export function knownSources(workspace: Workspace): KnownSource[] {
  return workspace.ledger.db.read(() => SourceList.of(workspace).all.map((each) => withRow(workspace, each)));
}

export function sourceNamed(workspace: Workspace, name: string): KnownSource {
  return workspace.ledger.db.read(() => {
    const list = SourceList.of(workspace);
    const source = list.named(name);
    if (source) return withRow(workspace, source);
    const hint = list.all.length > 0 ? `The sources are: ${namesOf(list.all)}.` : "There are none yet.";
    throw new Refusal("unknown_source", `There is no source named "${name}". ${hint}`);
  });
}

/** The source that the choice means, with the choice's settings laid over its own. */
export function chooseSource(workspace: Workspace, choice: SourceChoice): KnownSource {
  const given = Object.entries(choice).filter(
    ([key, value]) => key in sourceSchema.shape && value !== undefined,
  );
  const base = baseOf(workspace, choice);
  const { secret_location, ...own } = base?.settings ?? ({ name: "x" } as SourceConfig);
  const written = { ...own, ...Object.fromEntries(given), name: own.name };
  // A source that is chosen by its location keeps its password, unless the choice has one.
  if (secret_location !== undefined && written.input_path === own.input_path)
    written.input_path = secret_location;
  // Nor do its headers follow it to another site.
  if (own.headers && !choice.headers && originOf(written.input_path) !== originOf(own.input_path))
    delete written.headers;
  const settings = resolveSource(written, ".");
  if (!base) settings.name = inventName(settings);
  return { configured: false, ...base, settings };
}

function baseOf(workspace: Workspace, choice: SourceChoice): KnownSource | undefined {
  const { source, input_path, graph_name } = choice;
  if (source !== undefined) return sourceNamed(workspace, source);
  const known = knownSources(workspace);
  if (input_path === undefined) {
    const configured = known.filter((candidate) => candidate.configured);
    if (configured.length === 1) return configured[0];
    const hint =
      known.length > 0
        ? `or one of the sources: ${namesOf(known)}`
        : 'or run "quadmill init" to configure one';
    throw new Refusal("no_source", `Name a folder, an s3:// prefix or a URL to ingest, ${hint}.`);
  }
  // Check the settings before the path is used.
  const own = Object.entries(choice).filter(([key, value]) => KIND_KEYS.includes(key) && value !== undefined);
  const isKnown = known.some(({ settings }) => settings.input_path === input_path);
  const shown = isKnown
    ? input_path
    : resolveSource({ name: "x", input_path, ...Object.fromEntries(own) }, ".").input_path;
  const chosen = { ...Object.fromEntries(own), input_path: shown };
  // The rest of a source's settings, such as its query, may be part of its root.
  const here = known.filter(
    ({ settings }) =>
      placeOf(settings) === placeOf(settings.input_path === shown ? { ...settings, ...chosen } : chosen),
  );
  if (graph_name === undefined && here.length === 1) return here[0];
  const match = here.find(({ settings }) => settings.graph_name === (graph_name ?? DEFAULT_GRAPH));
  if (match || graph_name !== undefined || here.length === 0) return match;
  throw new Refusal(
    "ambiguous_source",
    `${shown} goes into several graphs. Choose with --source: ${namesOf(here)}.`,
  );
}

/** The digits keep it apart from any name that someone may later configure. */
function inventName(settings: SourceConfig): string {
  const { input_path: path, graph_name } = settings;
  const word = /[A-Za-z0-9][\w.-]{0,39}/.exec(path.split("/").findLast(Boolean) ?? "")?.[0] ?? "source";
  return `${word}-${createHash("sha256")
    .update(`${placeOf(settings)} ${graph_name}`)
    .digest("hex")
    .slice(0, 8)}`;
}

/** Why a source that is not configured cannot be run with just the settings that the ledger keeps. */
export function whyNotRunnable(settings: SourceConfig): string | undefined {
  if (settings.name !== inventName(settings))
    return "It is not in the configuration. Put it there to run it.";
  // Without its password, a site could answer every page with its login form.
  if (!kindOf(settings.input_path).verbatim)
    return 'Any password or token that came with its location was not stored. Put it in the configuration, or use "quadmill ingest" again.';
  return undefined;
}

const namesOf = (sources: readonly ListedSource[]) => sources.map(({ settings }) => settings.name).join(", ");

export function remembered(settings: SourceConfig): Settings {
  const left = ["s3", "output_s3", "secret_location", "delete_from_input", "allow_unguarded_delete"];
  left.push(...SOURCE_KINDS.flatMap(({ secretKeys = [] }) => secretKeys));
  return Object.fromEntries(Object.entries(settings).filter(([key]) => !left.includes(key))) as Settings;
}
