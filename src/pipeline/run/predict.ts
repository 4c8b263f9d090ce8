import type { Cache } from "./cache.js";
import type { CompiledPipeline } from "../compile/compiled.js";
import type { Runner } from "../contract.js";
import { settled, skipped, type Ended } from "./progress.js";

export function predict(
  { nodes }: CompiledPipeline,
  cache: Cache,
  subject: Parameters<Runner["predict"]>[0],
): ReturnType<Runner["predict"]> {
  const ended = new Map<string, Ended>();
  const run = new Set<string>();
  const maybe = new Set<string>();
  for (const node of nodes) {
    const skip = skipped(node, subject, (id) => ended.get(id)?.state);
    if (skip) ended.set(node.id, skip);
    else if (node.after.some((id) => !ended.has(id))) maybe.add(node.id);
    else {
      const inputs = node.after.map((id) => ended.get(id)?.result);
      const result = cache.find(node, cache.scope(node, subject, inputs));
      if (result) ended.set(node.id, settled(node, result, "cached", cache));
      else (node.waitsFor.every((id) => ended.has(id)) ? run : maybe).add(node.id);
    }
  }
  // A value that is not stored is computed again for whatever needs it.
  for (const node of nodes.toReversed()) {
    if (node.storeValue || ended.get(node.id)?.result?.valueHash === undefined) continue;
    const needing = nodes.filter(({ after }) => after.includes(node.id));
    [run, maybe].find((ids) => needing.some(({ id }) => ids.has(id)))?.add(node.id);
  }
  const ids = nodes.map(({ id }) => id);
  return { run: ids.filter((id) => run.has(id)), maybe: ids.filter((id) => maybe.has(id)) };
}
