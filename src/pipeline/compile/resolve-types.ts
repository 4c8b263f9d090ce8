// From each node's `type` to its code and description.
import { messageOf } from "../../errors.js";
import type { Child } from "../process/child.js";
import type { CompiledNode } from "./compiled.js";
import { asDefinition, describe, type Description } from "../define/describe.js";
import type { Declared, Report } from "./flatten.js";
import type { Registry } from "../define/step.js";

export interface Resolved {
  code: CompiledNode["code"];
  version: string;
  description: Description;
}

/** By node id. A node whose type cannot be resolved is reported, and left out. */
export async function resolveTypes(
  nodes: readonly Declared[],
  registry: Registry,
  baseDir: string,
  report: Report,
): Promise<Map<string, Resolved>> {
  // Plug-ins load in a new process: an edit is then always seen, and their code cannot harm the daemon.
  let child: Child | undefined;

  async function resolve({ type, role, params, definition }: Declared): Promise<Resolved> {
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
    const { Child } = await import("../process/child.js");
    if (!child?.alive) child = new Child();
    const found = await child.describe({ kind: "describe", type, role, params, baseDir });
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
    for (const node of nodes) {
      try {
        resolved.set(node.id, await resolve(node));
      } catch (error) {
        report([...node.path, "type"], `${node.role} "${node.id}": type "${node.type}": ${messageOf(error)}`);
      }
    }
  } finally {
    await child?.stop();
  }
  return resolved;
}
