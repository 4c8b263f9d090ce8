// Turns a configuration into a flat list of steps: checks ids and edges, and expands nested pipelines.
import { pipelineSchema, type PipelineConfig, type StepConfig } from "../../config/pipeline-schema.js";
import { isBuilder, toPipelineConfig, type Code, type PipelineInput } from "../define/builder.js";
import type { KeyFilter } from "./compiled.js";
import { unpacks } from "./unpacking.js";
import type { Definition } from "../define/guard.js";

export type Path = readonly (string | number)[];
export type AddProblem = (path: Path, message: string) => void;

export interface Edge {
  /** The predecessor's id, and what the step calls it. */
  id: string;
  name: string;
  /** Set when `after` named a nested pipeline that ends in several steps: that pipeline's id. */
  oneOf?: string;
}

export interface DeclaredStep {
  id: string;
  role: "step" | "guard";
  type: string;
  definition?: Definition;
  params: Record<string, unknown>;
  edges: Edge[];
  filters: KeyFilter[];
  onViolation?: "block" | "warn";
  /** Where its settings come from, innermost first: the step and its pipeline, then each enclosing pipeline. */
  scopes: { own?: StepConfig; config: PipelineConfig }[];
  path: Path;
}

const NESTED = "pipeline:";
const quoted = (names: Iterable<string>) => [...names].map((name) => `"${name}"`).join(", ");

const filtersOf = ({ include = [], exclude = [] }: StepConfig): KeyFilter[] =>
  include.length + exclude.length > 0 ? [{ include: include.toSorted(), exclude: exclude.toSorted() }] : [];

export function flatten(
  name: string,
  pipelines: Record<string, PipelineInput>,
  addProblem: AddProblem,
): DeclaredStep[] {
  return lookUp(name, undefined, [], ["pipelines", name]) ?? [];

  function lookUp(name: string, code: Code | undefined, around: string[], from: Path): DeclaredStep[] | void {
    const input = isBuilder(code) ? code : Object.hasOwn(pipelines, name) ? pipelines[name] : undefined;
    if (!input)
      return addProblem(from, `there is no pipeline "${name}"; there are ${quoted(Object.keys(pipelines))}`);
    if (!code && around.includes(name)) {
      return addProblem(from, `a pipeline cannot contain itself: ${[...around, name].join(" -> ")}`);
    }
    const parsed = pipelineSchema.safeParse(toPipelineConfig(input));
    if (parsed.success) return expand(name, input, parsed.data, [...around, name]);
    for (const { path, message } of parsed.error.issues) {
      addProblem(["pipelines", name, ...(path as Path)], `${[name, ...path].join(".")}: ${message}`);
    }
  }

  function expand(
    name: string,
    input: PipelineInput,
    config: PipelineConfig,
    around: string[],
  ): DeclaredStep[] {
    const builder = isBuilder(input) ? input : undefined;
    const byId = new Map<string, DeclaredStep>();
    /** For each id that `after` may name, the steps that it stands for. */
    const members = new Map<string, DeclaredStep[]>();

    const declare = (step: DeclaredStep) => {
      if (!byId.has(step.id) && !members.has(step.id)) byId.set(step.id, step);
      else addProblem([...step.path, "id"], `the id "${step.id}" is used twice; give each its own`);
    };
    const unknown = (id: string) =>
      `"${id}" is not a step; the steps are ${quoted(members.keys()) || "none"}`;

    const roots = config.steps.map((entry, index) => {
      const path = ["pipelines", name, "steps", index];
      const code = builder?.steps[index]?.code;
      const scopes = [{ own: entry, config }];
      let declared: DeclaredStep[];
      if (entry.type.startsWith(NESTED)) {
        if (entry.params)
          addProblem([...path, "params"], `step "${entry.id}": a nested pipeline takes no params`);
        if (members.has(entry.id))
          addProblem([...path, "id"], `the id "${entry.id}" is used twice; give each its own`);
        declared = (lookUp(entry.type.slice(NESTED.length), code, around, [...path, "type"]) ?? []).map(
          (step) => ({
            ...step,
            id: `${entry.id}.${step.id}`,
            edges: step.edges.map((edge) => ({ ...edge, id: `${entry.id}.${edge.id}` })),
            filters: [...filtersOf(entry), ...step.filters],
            scopes: [...step.scopes, ...scopes],
          }),
        );
      } else {
        const { id, type, params = {} } = entry;
        const definition = code as Definition | undefined;
        declared = [
          { id, role: "step", type, definition, params, edges: [], filters: filtersOf(entry), scopes, path },
        ];
      }
      declared.forEach(declare);
      const steps = declared.filter((step) => step.role === "step");
      for (const step of steps) members.set(step.id, [step]);
      // A nested pipeline stands for the steps that read a file, and not for the one that lists its members.
      const readers = steps.filter((step) => !unpacks(step));
      members.set(entry.id, readers.length > 0 ? readers : steps);
      return steps.filter((step) => step.edges.length === 0);
    });

    // All edges are found before any is added, so that edges from outside do not change which steps end a
    // nested pipeline.
    const edges = config.steps.map(({ id, after = [] }, index) =>
      after.flatMap((target, position): Edge[] => {
        const path = ["pipelines", name, "steps", index, "after", position];
        const steps = members.get(target);
        if (!steps) addProblem(path, `step "${id}": after: ${unknown(target)}`);
        else if (after.indexOf(target) < position)
          addProblem(path, `step "${id}": after: "${target}" is repeated`);
        else return edgesTo(target, steps);
        return [];
      }),
    );
    roots.forEach((steps, index) => steps.forEach((step) => (step.edges = edges[index] ?? [])));

    config.guards?.forEach((guard, index, guards) => {
      const path = ["pipelines", name, "guards", index];
      const steps = members.get(guard.after);
      if (!steps)
        addProblem([...path, "after"], `guard "${guard.id ?? guard.type}": after: ${unknown(guard.after)}`);
      const earlier = guards
        .slice(0, index)
        .filter((other) => !other.id && other.after === guard.after).length;
      const id = guard.id ?? `${guard.after}-guard${earlier > 0 ? `-${earlier + 1}` : ""}`;
      for (const guarded of steps ?? []) {
        declare({
          id: id + guarded.id.slice(guard.after.length),
          role: "guard",
          type: guard.type,
          definition: builder?.guards[index]?.code as Definition | undefined,
          params: guard.params ?? {},
          edges: [{ id: guarded.id, name: "value" }],
          filters: [],
          onViolation: guard.on_violation ?? "block",
          scopes: [{ config }],
          path,
        });
      }
    });
    return [...byId.values()];
  }
}

/**
 * The edges for one name in `after`. For a nested pipeline, they lead to its last steps: those that no other
 * follows.
 */
function edgesTo(name: string, steps: DeclaredStep[]): Edge[] {
  const ends = steps.filter(({ id }) => !steps.some(({ edges }) => edges.some((edge) => edge.id === id)));
  return ends.map(({ id }) => (ends.length === 1 ? { id, name } : { id, name: id, oneOf: name }));
}

/**
 * Sorts by dependency, with each step followed by its guards, and otherwise as declared. Each cycle is a
 * problem.
 */
export function inOrder(declared: readonly DeclaredStep[], addProblem: AddProblem): DeclaredStep[] {
  const byId = new Map(declared.map((step) => [step.id, step]));
  const ordered = new Set<DeclaredStep>();
  const visit = (step: DeclaredStep, trail: string[]) => {
    if (ordered.has(step)) return;
    if (trail.includes(step.id)) {
      const cycle = [...trail.slice(trail.indexOf(step.id)), step.id];
      return addProblem([...step.path, "after"], `the steps form a cycle: ${cycle.join(" after ")}`);
    }
    for (const { id } of step.edges) {
      const before = byId.get(id);
      if (before) visit(before, [...trail, step.id]);
    }
    ordered.add(step);
    for (const guard of declared)
      if (guard.role === "guard" && guard.edges[0]?.id === step.id) ordered.add(guard);
  };
  for (const step of declared) if (step.role === "step") visit(step, []);
  return [...ordered];
}
