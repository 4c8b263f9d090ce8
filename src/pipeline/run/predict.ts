import type { Cache } from "./cache.js";
import type { CompiledPipeline } from "../compile/compiled.js";
import type { Runner } from "../contract.js";
import { settled, skipped, type Ended } from "./progress.js";

export function predict(
  { nodes }: CompiledPipeline,
  cache: Cache,
  file: Parameters<Runner["predict"]>[0],
): ReturnType<Runner["predict"]> {
  const ended = new Map<string, Ended>();
  const run = new Set<string>();
  const maybe = new Set<string>();
  for (const step of nodes) {
    const skip = skipped(step, file, (id) => ended.get(id)?.state);
    if (skip) ended.set(step.id, skip);
    else if (step.after.some((id) => !ended.has(id))) maybe.add(step.id);
    else {
      const inputs = step.after.map((id) => ended.get(id)?.result);
      const result = cache.find(step, cache.scope(step, file, inputs));
      if (result) ended.set(step.id, settled(step, result, "cached", cache));
      else (step.waitsFor.every((id) => ended.has(id)) ? run : maybe).add(step.id);
    }
  }
  // A value that is not stored is computed again if a later step that needs it runs.
  for (const step of nodes.toReversed()) {
    if (step.storeValue || ended.get(step.id)?.result?.valueHash === undefined) continue;
    const needing = nodes.filter(({ after }) => after.includes(step.id));
    [run, maybe].find((ids) => needing.some(({ id }) => ids.has(id)))?.add(step.id);
  }
  const ids = nodes.map(({ id }) => id);
  return { run: ids.filter((id) => run.has(id)), maybe: ids.filter((id) => maybe.has(id)) };
}
