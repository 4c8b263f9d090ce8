import type { CompiledNode, KeyFilter } from "./compiled.js";

/** Whether a step is for an object, by its media type and its key. */
export async function compileApplies(
  accepts: readonly string[] | undefined,
  filters: readonly KeyFilter[],
): Promise<CompiledNode["applies"]> {
  const tests = await Promise.all(filters.map(keyTest));
  return ({ mediaType, key }) =>
    (accepts?.some((range) => inRange(mediaType, range.toLowerCase())) ?? true) &&
    tests.every((test) => test(key));
}

const inRange = (mediaType: string, range: string) =>
  range === mediaType ||
  range === "*/*" ||
  (range.endsWith("/*") && mediaType.startsWith(range.slice(0, -1)));

async function keyTest({ include, exclude }: KeyFilter): Promise<(key: string) => boolean> {
  const { default: picomatch } = await import("picomatch");
  const matcher = (globs: readonly string[]) =>
    picomatch(
      globs.map((glob) => (glob.includes("/") ? glob : `**/${glob}`)),
      { dot: true },
    );
  const [included, excluded] = [matcher(include), matcher(exclude)];
  return (key) => (include.length === 0 || included(key)) && !excluded(key);
}
