// Finds the code and the description for each step's `type`.
import { messageOf } from "../../errors.js";
import { Child } from "../process/child.js";
import type { CompiledStep } from "./compiled.js";
import { asDefinition, describe, type Description } from "../define/describe.js";
import type { DeclaredStep, AddProblem } from "./flatten.js";
import type { Registry } from "../define/step.js";

export interface Resolved {
  code: CompiledStep["code"];
  version: string;
  description: Description;
}

/** By step id. A step whose type cannot be resolved is left out, and adds a problem. */
export async function resolveTypes(
  steps: readonly DeclaredStep[],
  registry: Registry,
  baseDir: string,
  addProblem: AddProblem,
): Promise<Map<string, Resolved>> {
  // Plug-ins load in a new process: an edit is then always seen, and their code cannot harm the daemon.
  let child: Child | undefined;

  async function resolve({ type, role, params, definition }: DeclaredStep): Promise<Resolved> {
    const location = Object.hasOwn(registry, type) ? registry[type] : undefined;
    if (definition) {
      const description = await describe(asDefinition(definition, role), params, baseDir);
      if (description.version) return { code: { definition }, version: description.version, description };
      throw new Error("code that is given directly needs a version, to be changed whenever its output does");
    }
    if (location) {
      const { default: exported } = (await import(location)) as { default: unknown };
      const description = await describe(asDefinition(exported, role), params, baseDir);
      return { code: { module: { location } }, version: description.version ?? "1", description };
    }
    if (!child?.alive) child = new Child();
    const found = await child.describe({ type, role, params, baseDir });
    if (found) {
      const { module, description } = found;
      return { code: { module }, version: description.version ?? found.version, description };
    }
    if (/^[./]/.test(type)) throw new Error(`there is no such file (paths are relative to ${baseDir})`);
    throw new Error(
      `unknown type. The built-in types are ${Object.keys(registry).join(", ")}; a plug-in is an installed ` +
        `package, or a path that starts with "./"`,
    );
  }

  const resolved = new Map<string, Resolved>();
  try {
    for (const step of steps) {
      try {
        resolved.set(step.id, await resolve(step));
      } catch (error) {
        addProblem(
          [...step.path, "type"],
          `${step.role} "${step.id}": type "${step.type}": ${messageOf(error)}`,
        );
      }
    }
  } finally {
    await child?.stop();
  }
  return resolved;
}
