// From a configuration to a flat list of nodes: checks ids and edges, and expands nested pipelines.
import { pipelineSchema, type PipelineConfig, type StepConfig } from "../../config/pipeline-schema.js";
import { isBuilder, toPipelineConfig, type Code, type PipelineInput } from "../define/builder.js";
import type { KeyFilter } from "./compiled.js";
import type { Definition } from "../define/guard.js";

export type Path = readonly (string | number)[];
export type Report = (path: Path, message: string) => void;

export interface Edge {
  /** The predecessor's id, and what the step calls it. */
  id: string;
  name: string;
  /** Set when `after` named a nested pipeline that ends in several steps: that pipeline's id. */
  oneOf?: string;
}

export interface Declared {
  id: string;
  role: "step" | "guard";
  type: string;
  definition?: Definition;
  params: Record<string, unknown>;
  edges: Edge[];
  filters: KeyFilter[];
  onViolation?: "block" | "warn";
  /** Its own settings and its pipeline's, then those of each pipeline around that. */
  scopes: { own?: StepConfig; config: PipelineConfig }[];
  path: Path;
}

const NESTED = "pipeline:";
const quoted = (names: Iterable<string>) => [...names].map((name) => `"${name}"`).join(", ");

const filtersOf = ({ include = [], exclude = [] }: StepConfig): KeyFilter[] =>
  include.length + exclude.length > 0 ? [{ include: include.toSorted(), exclude: exclude.toSorted() }] : [];

export function flatten(name: string, pipelines: Record<string, PipelineInput>, report: Report): Declared[] {
  return lookUp(name, undefined, [], ["pipelines", name]) ?? [];

  function lookUp(name: string, code: Code | undefined, around: string[], from: Path): Declared[] | void {
    const input = isBuilder(code) ? code : Object.hasOwn(pipelines, name) ? pipelines[name] : undefined;
    if (!input)
      return report(from, `there is no pipeline "${name}"; there are ${quoted(Object.keys(pipelines))}`);
    if (!code && around.includes(name)) {
      return report(from, `a pipeline cannot contain itself: ${[...around, name].join(" -> ")}`);
    }
    const parsed = pipelineSchema.safeParse(toPipelineConfig(input));
    if (parsed.success) return expand(name, input, parsed.data, [...around, name]);
    for (const { path, message } of parsed.error.issues) {
      report(["pipelines", name, ...(path as Path)], `${[name, ...path].join(".")}: ${message}`);
    }
  }

  function expand(name: string, input: PipelineInput, config: PipelineConfig, around: string[]): Declared[] {
    const builder = isBuilder(input) ? input : undefined;
    const nodes = new Map<string, Declared>();
    /** For each id that `after` may name, the steps that it stands for. */
    const members = new Map<string, Declared[]>();

    const declare = (node: Declared) => {
      if (!nodes.has(node.id) && !members.has(node.id)) nodes.set(node.id, node);
      else report([...node.path, "id"], `the id "${node.id}" is used twice; give each its own`);
    };
    const unknown = (id: string) =>
      `"${id}" is not a step; the steps are ${quoted(members.keys()) || "none"}`;

    const roots = config.steps.map((step, index) => {
      const path = ["pipelines", name, "steps", index];
      const code = builder?.steps[index]?.code;
      const scopes = [{ own: step, config }];
      let declared: Declared[];
      if (step.type.startsWith(NESTED)) {
        if (step.params) report([...path, "params"], `step "${step.id}": a nested pipeline takes no params`);
        if (members.has(step.id))
          report([...path, "id"], `the id "${step.id}" is used twice; give each its own`);
        declared = (lookUp(step.type.slice(NESTED.length), code, around, [...path, "type"]) ?? []).map(
          (node) => ({
            ...node,
            id: `${step.id}.${node.id}`,
            edges: node.edges.map((edge) => ({ ...edge, id: `${step.id}.${edge.id}` })),
            filters: [...filtersOf(step), ...node.filters],
            scopes: [...node.scopes, ...scopes],
          }),
        );
      } else {
        const { id, type, params = {} } = step;
        const definition = code as Definition | undefined;
        declared = [
          { id, role: "step", type, definition, params, edges: [], filters: filtersOf(step), scopes, path },
        ];
      }
      declared.forEach(declare);
      const steps = declared.filter((node) => node.role === "step");
      for (const node of steps) members.set(node.id, [node]);
      members.set(step.id, steps);
      return steps.filter((node) => node.edges.length === 0);
    });

    // All edges are found before any is added, so that a nested pipeline's ends are its own.
    const edges = config.steps.map(({ id, after = [] }, index) =>
      after.flatMap((target, position): Edge[] => {
        const path = ["pipelines", name, "steps", index, "after", position];
        const steps = members.get(target);
        if (!steps) report(path, `step "${id}": after: ${unknown(target)}`);
        else if (after.indexOf(target) < position)
          report(path, `step "${id}": after: "${target}" is repeated`);
        else return edgesTo(target, steps);
        return [];
      }),
    );
    roots.forEach((steps, index) => steps.forEach((node) => (node.edges = edges[index] ?? [])));

    config.guards?.forEach((guard, index, guards) => {
      const path = ["pipelines", name, "guards", index];
      const steps = members.get(guard.after);
      if (!steps)
        report([...path, "after"], `guard "${guard.id ?? guard.type}": after: ${unknown(guard.after)}`);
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
    return [...nodes.values()];
  }
}

/** A step stands for itself; a nested pipeline, for those of its steps that no other of them follows. */
function edgesTo(name: string, steps: Declared[]): Edge[] {
  const ends = steps.filter(({ id }) => !steps.some(({ edges }) => edges.some((edge) => edge.id === id)));
  return ends.map(({ id }) => (ends.length === 1 ? { id, name } : { id, name: id, oneOf: name }));
}

/** In dependency order, each step followed by its guards; otherwise as declared. Reports each cycle. */
export function inOrder(nodes: readonly Declared[], report: Report): Declared[] {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const ordered = new Set<Declared>();
  const visit = (node: Declared, trail: string[]) => {
    if (ordered.has(node)) return;
    if (trail.includes(node.id)) {
      const cycle = [...trail.slice(trail.indexOf(node.id)), node.id];
      return report([...node.path, "after"], `the steps form a cycle: ${cycle.join(" after ")}`);
    }
    for (const { id } of node.edges) {
      const before = byId.get(id);
      if (before) visit(before, [...trail, node.id]);
    }
    ordered.add(node);
    for (const guard of nodes)
      if (guard.role === "guard" && guard.edges[0]?.id === node.id) ordered.add(guard);
  };
  for (const node of nodes) if (node.role === "step") visit(node, []);
  return [...ordered];
}
