// These rules decide what runs again, so a change to them runs everything again.
import { v5 } from "uuid";
import type { CompiledNode } from "./compiled.js";
import type { Description, Role } from "../define/describe.js";
import { canonicalJson, hashJson, sha256 } from "../hash.js";

const NAMESPACE = v5("urn:quadmill:node", v5.URL);

export function nodeUuid(role: Role, version: string, description: Description, inputs: number): string {
  const { type, identity: params, reads = [], gives = null } = description;
  const ports = { inputs, reads: reads.toSorted(), gives };
  return v5(canonicalJson({ role, type, version, params, ports }), NAMESPACE);
}

/** The order of declaration is no part of either id. */
export function identify(
  nodes: readonly CompiledNode[],
  parallelism: number,
): { graph: string; id: string; configId: string } {
  const sorted = nodes.toSorted((a, b) => (a.id < b.id ? -1 : 1));
  const graph = canonicalJson({
    version: 1,
    nodes: sorted.map((node) => ({
      id: node.id,
      uuid: node.uuid,
      role: node.role,
      type: node.type,
      inputs: node.after.map((from, index) => ({ from, name: node.inputNames[index] })),
      accepts: node.accepts?.toSorted(),
      filters: node.filters,
      store: node.storeValue,
      // A result that had none, or a longer one, is looked at again only if the pipeline changes.
      ttl_ms: node.ttlMs,
      on_violation: node.onViolation,
    })),
  });
  const id = `plid-${sha256(graph)}`;
  const settings = sorted.map(({ policy, limits }) => ({ policy, limits }));
  return { graph, id, configId: `plcid-${hashJson({ id, parallelism, settings })}` };
}
