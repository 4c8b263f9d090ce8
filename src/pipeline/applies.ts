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
  const [included = [], excluded = []] = await Promise.all(
    [include, exclude].map((globs) => Promise.all(globs.map(covers))),
  );
  return (key) => {
    const names = key.normalize().split("/");
    const hit = (test: (names: string[]) => boolean) => test(names);
    return (included.length === 0 || included.some(hit)) && !excluded.some(hit);
  };
}

/** A glob is read as a source's is, which is as a line of .gitignore: it matches the key or a folder above it. */
async function covers(glob: string): Promise<(names: string[]) => boolean> {
  const { default: picomatch } = await import("picomatch");
  const trimmed = glob.normalize().replace(/\/+$/, "");
  const pattern = trimmed.replace(/^\.?\//, "");
  if (pattern === "") return () => false;
  const escaped = /[?+@!]\(/.test(pattern) ? pattern : pattern.replace(/(?<!\\)[()|]/g, "\\$&");
  const regex = picomatch.makeRe(escaped, { dot: true, flags: "s", nonegate: true, windows: false });
  return (names) =>
    (glob.endsWith("/") ? names.slice(0, -1) : names)
      .map((name, index) => (trimmed.includes("/") ? names.slice(0, index + 1).join("/") : name))
      .some((text) => text === pattern || regex.test(text));
}
