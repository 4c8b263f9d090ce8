import { compileGlob } from "../../config/glob.js";
import type { CompiledStep, KeyFilter } from "./compiled.js";

/** Whether a step is for an object, by its media type and its key. */
export function compileApplies(
  accepts: readonly string[] | undefined,
  filters: readonly KeyFilter[],
): CompiledStep["applies"] {
  const passes = compileFilters(filters);
  return ({ mediaType, key }) =>
    (accepts?.some((range) => inRange(mediaType, range.toLowerCase())) ?? true) && passes(key);
}

export function compileFilters(filters: readonly KeyFilter[]): (key: string) => boolean {
  const tests = filters.map(keyTest);
  return (key) => tests.every((test) => test(key));
}

const inRange = (mediaType: string, range: string) =>
  range === mediaType ||
  range === "*/*" ||
  (range.endsWith("/*") && mediaType.startsWith(range.slice(0, -1)));

function keyTest({ include, exclude }: KeyFilter): (key: string) => boolean {
  const [included, excluded] = [include.map(compileGlob), exclude.map(compileGlob)];
  return (key) => {
    const names = key.normalize().split("/");
    return (
      (included.length === 0 || included.some((glob) => glob.covers(names, false))) &&
      !excluded.some((glob) => glob.covers(names, false))
    );
  };
}
