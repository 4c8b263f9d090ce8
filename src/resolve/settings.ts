// The params of a pipeline's resolve step, as the ledger keeps them for the whole graph.
import { resolve } from "node:path";
import { messageOf, Refusal } from "../errors.js";
import { ensureGraph } from "../ledger/graph/graphs.js";
import type { Ledger } from "../ledger/ledger.js";
import type { ResolveSettings } from "../ledger/tables/resolution.js";
import type { CompiledPipeline, CompiledStep } from "../pipeline/compile/compile.js";
import type { Decisions } from "../steps/resolve/decisions.js";
import type { KnownSource } from "../workspace/choose-source.js";
import type { Workspace } from "../workspace/workspace.js";

export interface Resolving {
  /** The identities of the resolve steps. */
  steps: string[];
  settings: ResolveSettings;
}

const areEqual = (a: ResolveSettings, b: ResolveSettings) => a.decisions === b.decisions && a.link === b.link;

async function settingsOf({ id, params, baseDir }: CompiledStep): Promise<ResolveSettings> {
  const [decisions, link] = [params.decisions, params.link].map((path) =>
    typeof path === "string" ? resolve(baseDir, path) : undefined,
  );
  const { readDecisions } = await import("../steps/resolve/decisions.js");
  try {
    const { sparql = null, reads } =
      link === undefined ? {} : await (await import("./link-query.js")).readLink(link);
    return {
      decisions: JSON.stringify(await readDecisions(decisions)),
      link: sparql,
      linkReads: reads ? JSON.stringify(reads) : null,
    };
  } catch (cause) {
    throw new Refusal("invalid_pipeline", `step "${id}": ${messageOf(cause)}`, { cause });
  }
}

async function resolvingOf({ name, nodes }: CompiledPipeline): Promise<Resolving | undefined> {
  // A plug-in of the release may have that type too.
  const steps = nodes.filter(
    ({ type, code }) => type === "resolve" && "module" in code && !code.module.sources,
  );
  const [settings, ...others] = await Promise.all(steps.map(settingsOf));
  if (!settings) return undefined;
  if (others.some((other) => !areEqual(settings, other)))
    throw new Refusal("invalid_pipeline", `pipeline "${name}": its resolve steps must have the same params.`);
  return { steps: steps.map(({ uuid }) => uuid), settings };
}

/** Undefined if the source does not resolve. Throws a Refusal if another source of its graph resolves otherwise. */
export async function checkResolving(
  workspace: Workspace,
  { name, graph_name }: KnownSource["settings"],
  pipeline: CompiledPipeline,
  others: () => readonly Pick<KnownSource, "settings">[],
): Promise<Resolving | undefined> {
  const own = await resolvingOf(pipeline);
  if (!own) return undefined;
  const seen = new Set([pipeline.name]);
  for (const { settings } of others()) {
    if (settings.graph_name !== graph_name || seen.has(settings.pipeline)) continue;
    seen.add(settings.pipeline);
    // A source whose pipeline is broken is refused when its own turn comes.
    const its = await workspace
      .compile(settings.pipeline)
      .then(resolvingOf)
      .catch(() => undefined);
    if (!its || areEqual(own.settings, its.settings)) continue;
    throw new Refusal(
      "overlapping_sources",
      `The sources "${name}" and "${settings.name}" share a graph, and resolve it with different params. Give them the same decisions and link, or another graph_name.`,
    );
  }
  return own;
}

/** Call it inside a transaction, before any result of those steps is committed. */
export function adoptResolving(
  { db, resolution }: Ledger,
  graphIri: string,
  { steps, settings }: Resolving,
): void {
  const { id } = ensureGraph(db, graphIri, "source");
  const before = resolution.settings(id)?.decisions;
  for (const step of steps) resolution.configure(id, step, settings);
  if (before === undefined || before === settings.decisions) return;
  for (const { same, different } of [before, settings.decisions].map((json) => JSON.parse(json) as Decisions))
    for (const name of [...same, ...different].flat()) resolution.enqueue(id, "name", name);
}
