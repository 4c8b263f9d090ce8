import { Refusal } from "../../errors.js";
import { compileApplies } from "./applies.js";
import { toPipelineConfig, type PipelineInput } from "../define/builder.js";
import type { CompiledNode, CompiledPipeline } from "./compiled.js";
import { masker, oneLine } from "../failure.js";
import { flatten, inOrder, type Declared, type Edge, type Path, type Report } from "./flatten.js";
import { hashJson } from "../hash.js";
import { identify, nodeUuid } from "./identity.js";
import { resolvePolicy } from "./policy.js";
import { resolveTypes, type Resolved } from "./resolve-types.js";
import type { Registry } from "../define/step.js";

export type { CompiledNode, CompiledPipeline } from "./compiled.js";
export { toMermaid } from "./mermaid.js";

const DEFAULT_PARALLELISM = 4;

export interface CompileOptions {
  pipelines: Record<string, PipelineInput>;
  registry: Registry;
  /** What plug-ins and the files named in params are relative to. */
  baseDir: string;
  locate?: (path: readonly PropertyKey[]) => string | undefined;
}

export class InvalidPipeline extends Refusal {
  constructor(readonly problems: string[]) {
    super("invalid_pipeline", problems.join("\n"));
  }
}

type Types = ReadonlyMap<string, Resolved>;

/** Touches no data. Throws an InvalidPipeline that lists every problem. */
export async function compilePipeline(name: string, options: CompileOptions): Promise<CompiledPipeline> {
  const { pipelines, registry, baseDir, locate } = options;
  const problems: { path: Path; message: string }[] = [];
  const report: Report = (path, message) => void problems.push({ path, message });

  const declared = inOrder(flatten(name, pipelines, report), report);
  const types = await resolveTypes(declared, registry, baseDir, report);
  const mask = masker([...types.values()].flatMap(({ description }) => description.secretValues));
  for (const node of declared) node.edges = usefulEdges(node, types);

  const nodes: CompiledNode[] = [];
  const unstored = beforeSensitive(declared, types);
  for (const node of declared) {
    const resolved = types.get(node.id);
    if (!resolved) continue;
    const say: Report = (path, text) => report([...node.path, ...path], `${node.role} "${node.id}": ${text}`);
    checkNode(node, resolved, types, say);
    if (!unstored.has(node.id)) checkBypass(node, declared, types, say);
    const twin = nodes.find((other) => isTwin(other, resolved));
    if (twin)
      say(["type"], `"${twin.id}" has the same type and version but other code; give each its own type`);
    try {
      nodes.push(compileNode(node, resolved, declared, !unstored.has(node.id), baseDir));
    } catch (error) {
      say([], (error as Error).message);
    }
  }

  for (const node of nodes) {
    node.screens = nodes.filter(
      ({ id, after, onViolation }) =>
        onViolation === "block" && after.includes(node.id) && types.get(id)?.description.sensitive_inputs,
    );
  }

  const input = Object.hasOwn(pipelines, name) ? pipelines[name] : undefined;
  const config = input && toPipelineConfig(input);
  for (const type of Object.keys(config?.policies ?? {})) {
    if (Object.hasOwn(registry, type) || [...declared, ...nodes].some((node) => node.type === type)) continue;
    report(["pipelines", name, "policies", type], `policies: no step has the type "${type}"`);
  }

  if (problems.length > 0) {
    const lines = problems.map(({ path, message }) => {
      // A name that is not defined has no line, and may have come from a flag.
      const places = path.map((_, cut) => locate?.(path.slice(0, path.length - cut)));
      const place = Object.hasOwn(pipelines, name) ? places.find(Boolean) : undefined;
      return `${place ?? `pipeline "${path[1]}"`}: ${oneLine(mask(message))}`;
    });
    throw new InvalidPipeline([...new Set(lines)].sort(new Intl.Collator("en", { numeric: true }).compare));
  }
  const parallelism = config?.parallelism ?? DEFAULT_PARALLELISM;
  const readsMetadata = nodes.some((node) => node.reads.includes("metadata"));
  return { name, ...identify(nodes, parallelism), nodes, parallelism, readsMetadata, mask };
}

/** Of the several ends of a nested pipeline, a step follows those whose kind it takes, if there are any. */
function usefulEdges({ id, edges }: Declared, types: Types): Edge[] {
  const takes = types.get(id)?.description.takes ?? [];
  const taken = (edge: Edge) => takes.includes(types.get(edge.id)?.description.gives ?? "");
  return edges.filter(
    (edge) =>
      !edge.oneOf || taken(edge) || !edges.some((other) => other.oneOf === edge.oneOf && taken(other)),
  );
}

/** The ids of all nodes that lead, by any path, to one with `sensitive_inputs`. */
function beforeSensitive(ordered: readonly Declared[], types: Types): Set<string> {
  const found = new Set<string>();
  for (const { id, edges } of ordered.toReversed()) {
    if (found.has(id) || types.get(id)?.description.sensitive_inputs)
      edges.forEach((edge) => found.add(edge.id));
  }
  return found;
}

/** A step that reads what another is there to clean would publish it. One with globs has chosen its files. */
function checkBypass(node: Declared, all: readonly Declared[], types: Types, say: Report): void {
  const about = (id: string) => types.get(id)?.description;
  const chosen = node.filters.some(({ include, exclude }) => include.length + exclude.length > 0);
  if (node.role === "guard" || chosen || !about(node.id)?.takes || about(node.id)?.sensitive_inputs) return;
  for (const { id } of node.edges) {
    const cleaner = all.find(
      (other) =>
        about(other.id)?.sensitive_inputs &&
        about(other.id)?.gives !== undefined &&
        about(other.id)?.gives === about(id)?.gives &&
        other.edges.some((edge) => edge.id === id),
    );
    if (cleaner)
      say(["after"], `it would get what "${cleaner.id}" removes from "${id}"; put it after "${cleaner.id}"`);
  }
}

const bodyOf = (code: Resolved["code"]): unknown =>
  "module" in code
    ? code.module.location
    : "run" in code.definition
      ? Reflect.get(code.definition, "run")
      : Reflect.get(code.definition, "inspect");

/** Two definitions that declare one type and version would be given each other's results. */
const isTwin = (other: CompiledNode, { code, description }: Resolved): boolean =>
  other.type === description.type &&
  other.version === description.version &&
  bodyOf(other.code) !== bodyOf(code);

/** The same between pipelines, which share their results. A version that is a hash vouches for the code. */
export function twinsAcross(pipelines: readonly CompiledPipeline[]): string[] {
  const first = new Map<string, { name: string; node: CompiledNode }>();
  return pipelines.flatMap(({ name, nodes }) =>
    nodes.flatMap((node) => {
      const twin = first.get(node.uuid) ?? { name, node };
      first.set(node.uuid, twin);
      if (node.version.startsWith("sha256:") || bodyOf(twin.node.code) === bodyOf(node.code)) return [];
      return (
        `pipeline "${name}": ${node.role} "${node.id}": "${twin.node.id}" of pipeline "${twin.name}" has the ` +
        "same type and version but other code; give each its own type"
      );
    }),
  );
}

function checkNode(node: Declared, { description }: Resolved, types: Types, say: Report): void {
  for (const { path, message } of description.problems) say(path, message);
  if (description.network && node.scopes.some(({ config }) => config.allow_network === false)) {
    say([], "it would use the network, and the pipeline has allow_network: false");
  }
  const { takes = [] } = description;
  if (takes.length === 0) return;
  const wanted = takes.join(" or ");
  if (node.edges.length === 0 && !node.scopes[0]?.own?.after?.length) {
    say([], `it takes ${wanted}, so "after" must name a step that gives that`);
  }
  for (const { id } of node.edges) {
    const gives = types.get(id)?.description.gives;
    if (gives !== undefined && !takes.includes(gives))
      say(["after"], `it takes ${wanted}, but "${id}" gives ${gives}`);
  }
}

function compileNode(
  node: Declared,
  { code, version, description }: Resolved,
  all: readonly Declared[],
  mayStore: boolean,
  baseDir: string,
): CompiledNode {
  const { id, role, params, filters, onViolation } = node;
  const { type, accepts, reads = [], network, ttlMs, namedFiles, settingsHash } = description;
  const after = node.edges.map((edge) => edge.id);
  const blockers = all.filter(
    (other) => other.onViolation === "block" && after.includes(other.edges[0]?.id ?? ""),
  );
  const policy = resolvePolicy([
    ...node.scopes.flatMap(({ own, config }) => [own, config.policies?.[node.type], config.policies?.[type]]),
    description,
  ]);
  const limits = [policy.timeoutMs, policy.maxMemoryBytes, settingsHash];
  // Only if it is set, so that the failures which a ledger remembers keep their keys.
  if (policy.maxOutputBytes !== undefined) limits.push(policy.maxOutputBytes);
  return {
    ...{ id, role, type, version, after, code, params, baseDir, accepts, reads, filters, network, ttlMs },
    uuid: nodeUuid(role, version, description, after.length),
    namedFiles,
    inputNames: node.edges.map((edge) => edge.name),
    applies: compileApplies(accepts, filters),
    storeValue: role === "guard" || (mayStore && description.store !== false),
    screens: [],
    policy,
    limits: hashJson(limits).slice(0, 16),
    onViolation,
    waitsFor: role === "guard" ? after : [...after, ...blockers.map((guard) => guard.id)],
  };
}
