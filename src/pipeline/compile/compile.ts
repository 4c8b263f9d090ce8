import { Refusal } from "../../errors.js";
import { compileApplies, compileCovers } from "./applies.js";
import { toPipelineConfig, type PipelineInput } from "../define/builder.js";
import type { CompiledStep, CompiledPipeline } from "./compiled.js";
import { masker, oneLine } from "../failure.js";
import { flatten, inOrder, type DeclaredStep, type Edge, type Path, type AddProblem } from "./flatten.js";
import { hashJson } from "../hash.js";
import { identify, stepUuid } from "./identity.js";
import { resolvePolicy } from "./policy.js";
import { resolveTypes, type Resolved } from "./resolve-types.js";
import { arrangeUnpacking, unpacks } from "./unpacking.js";
import type { Registry } from "../define/step.js";

export type { CompiledStep, CompiledPipeline } from "./compiled.js";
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
  const addProblem: AddProblem = (path, message) => void problems.push({ path, message });

  const declared = inOrder(flatten(name, pipelines, addProblem), addProblem);
  const types = await resolveTypes(declared, registry, baseDir, addProblem);
  const mask = masker([...types.values()].flatMap(({ description }) => description.secretValues));
  for (const step of declared) step.edges = usefulEdges(step, types);

  const steps: CompiledStep[] = [];
  const unstored = beforeSensitive(declared, types);
  for (const step of declared) {
    const resolved = types.get(step.id);
    if (!resolved) continue;
    const complain: AddProblem = (path, text) =>
      addProblem([...step.path, ...path], `${step.role} "${step.id}": ${text}`);
    checkStep(step, resolved, types, complain);
    if (!unstored.has(step.id)) checkBypass(step, declared, types, complain);
    // A plug-in may have had the type "unpack" before the default pipeline did. Their params keep their results apart.
    const twin = !unpacks(step) && steps.find((other) => !other.unpacks && isTwin(other, resolved));
    if (twin)
      complain(["type"], `"${twin.id}" has the same type and version but other code; give each its own type`);
    try {
      steps.push(compileStep(step, resolved, declared, !unstored.has(step.id), baseDir));
    } catch (error) {
      complain([], (error as Error).message);
    }
  }

  for (const step of steps) {
    step.screens = steps.filter(
      ({ id, after, onViolation }) =>
        onViolation === "block" && after.includes(step.id) && types.get(id)?.description.sensitive_inputs,
    );
  }

  const input = Object.hasOwn(pipelines, name) ? pipelines[name] : undefined;
  const config = input && toPipelineConfig(input);
  for (const type of Object.keys(config?.policies ?? {})) {
    if (Object.hasOwn(registry, type) || [...declared, ...steps].some((step) => step.type === type)) continue;
    addProblem(["pipelines", name, "policies", type], `policies: no step has the type "${type}"`);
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
  const readsMetadata = steps.some((step) => step.reads.includes("metadata"));
  const nodes = arrangeUnpacking(steps);
  return { name, ...identify(nodes, parallelism), nodes, parallelism, readsMetadata, mask };
}

/**
 * If a nested pipeline ends in several steps, a step after it follows those whose kind of value it takes. If
 * it takes none of them, it follows all.
 */
function usefulEdges({ id, edges }: DeclaredStep, types: Types): Edge[] {
  const takes = types.get(id)?.description.takes ?? [];
  const taken = (edge: Edge) => takes.includes(types.get(edge.id)?.description.gives ?? "quads");
  return edges.filter(
    (edge) =>
      !edge.oneOf || taken(edge) || !edges.some((other) => other.oneOf === edge.oneOf && taken(other)),
  );
}

/** The ids of all steps that lead, by any path, to one with `sensitive_inputs`. */
function beforeSensitive(ordered: readonly DeclaredStep[], types: Types): Set<string> {
  const found = new Set<string>();
  for (const { id, edges } of ordered.toReversed()) {
    if (found.has(id) || types.get(id)?.description.sensitive_inputs)
      edges.forEach((edge) => found.add(edge.id));
  }
  return found;
}

/**
 * Refuses a step that takes a value before another step has cleaned it, since it would publish what is to be
 * removed. A step with globs is exempt: the user has chosen which files it sees.
 */
function checkBypass(
  step: DeclaredStep,
  all: readonly DeclaredStep[],
  types: Types,
  complain: AddProblem,
): void {
  const about = (id: string) => types.get(id)?.description;
  const chosen = step.filters.some(({ include, exclude }) => include.length + exclude.length > 0);
  if (step.role === "guard" || chosen || !about(step.id)?.takes || about(step.id)?.sensitive_inputs) return;
  for (const { id } of step.edges) {
    const cleaner = all.find(
      (other) =>
        about(other.id)?.sensitive_inputs &&
        about(other.id)?.gives !== undefined &&
        about(other.id)?.gives === about(id)?.gives &&
        other.edges.some((edge) => edge.id === id),
    );
    if (cleaner)
      complain(
        ["after"],
        `it would get what "${cleaner.id}" removes from "${id}"; put it after "${cleaner.id}"`,
      );
  }
}

const bodyOf = (code: Resolved["code"]): unknown =>
  "module" in code
    ? code.module.location
    : "run" in code.definition
      ? Reflect.get(code.definition, "run")
      : Reflect.get(code.definition, "inspect");

/** Two definitions that declare one type and version would be given each other's results. */
const isTwin = (other: CompiledStep, { code, description }: Resolved): boolean =>
  other.type === description.type &&
  other.version === description.version &&
  bodyOf(other.code) !== bodyOf(code);

/**
 * Finds such twins across pipelines, which share their results. A version that is a hash of the code cannot
 * clash.
 */
export function twinsAcross(pipelines: readonly CompiledPipeline[]): string[] {
  const first = new Map<string, { name: string; step: CompiledStep }>();
  return pipelines.flatMap(({ name, nodes }) =>
    nodes.flatMap((step) => {
      const twin = first.get(step.uuid) ?? { name, step };
      first.set(step.uuid, twin);
      if (step.version.startsWith("sha256:") || bodyOf(twin.step.code) === bodyOf(step.code)) return [];
      return (
        `pipeline "${name}": ${step.role} "${step.id}": "${twin.step.id}" of pipeline "${twin.name}" has the ` +
        "same type and version but other code; give each its own type"
      );
    }),
  );
}

function checkStep(step: DeclaredStep, { description }: Resolved, types: Types, complain: AddProblem): void {
  for (const { path, message } of description.problems) complain(path, message);
  if (description.network && step.scopes.some(({ config }) => config.allow_network === false)) {
    complain([], "it would use the network, and the pipeline has allow_network: false");
  }
  const { takes = [] } = description;
  if (takes.length === 0) return;
  const wanted = takes.join(" or ");
  if (step.edges.length === 0 && !step.scopes[0]?.own?.after?.length) {
    complain([], `it takes ${wanted}, so "after" must name a step that gives that`);
  }
  for (const { id } of step.edges) {
    const gives = types.get(id)?.description.gives;
    if (gives !== undefined && !takes.includes(gives))
      complain(["after"], `it takes ${wanted}, but "${id}" gives ${gives}`);
  }
}

function compileStep(
  step: DeclaredStep,
  { code, version, description }: Resolved,
  all: readonly DeclaredStep[],
  mayStore: boolean,
  baseDir: string,
): CompiledStep {
  const { id, role, params, filters, onViolation } = step;
  const { type, accepts_included = [], reads = [], network, ttlMs, namedFiles, settingsHash } = description;
  const hasInclude = Boolean(step.scopes[0]?.own?.include?.length);
  const onlyIncluded = accepts_included.filter(
    (range) => hasInclude && !description.accepts?.includes(range),
  );
  const accepts = description.accepts && [...description.accepts, ...onlyIncluded];
  const after = step.edges.map((edge) => edge.id);
  const traits = {
    takesAnyBytes: !accepts && after.length === 0,
    isText: step.type === "text",
    onlyIncluded,
  };
  const blockers = all.filter(
    (other) => other.onViolation === "block" && after.includes(other.edges[0]?.id ?? ""),
  );
  const policy = resolvePolicy([
    ...step.scopes.flatMap(({ own, config }) => [own, config.policies?.[step.type], config.policies?.[type]]),
    description,
  ]);
  const limits = [policy.timeoutMs, policy.maxMemoryBytes, settingsHash];
  // Added only if it is set, so that failures stored before this limit existed keep their keys.
  if (policy.maxOutputBytes !== undefined) limits.push(policy.maxOutputBytes);
  return {
    ...{ id, role, type, version, after, code, params, baseDir, accepts, reads, filters, network, ttlMs },
    uuid: stepUuid(role, version, description, after.length),
    namedFiles,
    takesQuads: role === "guard" || (description.takes?.includes("quads") ?? false),
    inputNames: step.edges.map((edge) => edge.name),
    applies: compileApplies(accepts, filters, traits),
    covers: compileCovers(filters, traits),
    hasInclude,
    deidentifies: role === "step" && description.sensitive_inputs === true,
    ...(unpacks(step) && { unpacks: true }),
    storeValue: role === "guard" || (mayStore && description.store !== false),
    screens: [],
    policy,
    limits: hashJson(limits).slice(0, 16),
    onViolation,
    waitsFor: role === "guard" ? after : [...after, ...blockers.map((guard) => guard.id)],
  };
}
