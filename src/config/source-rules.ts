// Rules for a source that the schema cannot express. They read unchecked data, so that all problems show at once.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { iriRule } from "./iri-rule.js";
import { valueAt, type ConfigProblem } from "./problems.js";
import { scheduleProblem, timezoneProblem } from "./schedule.js";
import type { SourceKind } from "./kinds/kind.js";
import { kindOf, schemeOf, SOURCE_KINDS } from "./source-kinds.js";

const BUILT_IN = SOURCE_KINDS.filter(({ schemes }) => schemes.length > 0);

/** A URL as it is; a local one as an absolute path. */
export function resolveLocation(location: string, baseDir: string): string {
  return schemeOf(location) === "file" ? resolveLocal(location, baseDir) : location;
}

export function resolveLocal(path: string, baseDir: string): string {
  if (path.startsWith("file://")) return resolve(fileURLToPath(path));
  return resolve(baseDir, path === "~" || path.startsWith("~/") ? join(homedir(), path.slice(1)) : path);
}

/** A location may contain a password, so only its scheme is quoted. */
export function locationProblem(location: string, kinds = BUILT_IN): string | undefined {
  if (location.includes("\0")) return "must not hold a NUL character";
  const kind = kinds.find((each) => each === kindOf(location));
  const mistyped = /^((?:s3|az):(?!\/\/)\/*|https?:\/(?!\/))/i.exec(location)?.[0];
  if (kind && !mistyped) return kind.locationProblem?.(location) ?? passwordProblem(location, kind);
  const forms = kinds.map(({ form }) => form);
  const expected = `${forms.slice(0, -1).join(", ")} or ${forms.at(-1)}`;
  return `"${mistyped ?? `${schemeOf(location)}://`}" is not supported; expected ${expected}`;
}

export function archiveProblem(location: string): string | undefined {
  const kinds = SOURCE_KINDS.filter(({ archives }) => archives);
  return locationProblem(location, kinds);
}

/** With a bare "/", "?" or "#" in it, a password would be taken for a host and a path, and shown. */
function passwordProblem(location: string, { verbatim }: SourceKind): string | undefined {
  const [, authority = "", rest = ""] = /^[^/]*\/\/([^/?#]*)(.*)/s.exec(location) ?? [];
  // The paths of web sites do have "@" in them, as the first letter of a user's page.
  if (verbatim || !authority.includes(":") || !/[^/]@/.test(rest)) return undefined;
  return 'in a user or password, write "/", "?" and "#" as %2F, %3F and %23; after the host, write "@" as %40';
}

/** What the source's kind demands, and the keys that only other kinds have. */
function kindProblems(source: unknown, kind: SourceKind): ConfigProblem[] {
  const problems = kind.problems?.(source) ?? [];
  for (const key of new Set(SOURCE_KINDS.flatMap(({ keys = [] }) => keys))) {
    if (valueAt(source, [key]) === undefined || kind.keys?.includes(key)) continue;
    const owners = SOURCE_KINDS.filter(({ keys }) => keys?.includes(key)).map(({ name }) => name);
    problems.push({ path: [key], message: `is only for ${owners.join(" or ")}, and this is ${kind.name}` });
  }
  if (valueAt(source, ["delete_from_input"]) === true && !kind.deletes) {
    const message = `is not possible for ${kind.name}, which has no guarded delete`;
    problems.push({ path: ["delete_from_input"], message });
  }
  return problems;
}

export function sourceProblems(source: unknown): ConfigProblem[] {
  const problems: ConfigProblem[] = [];
  const get = (key: string) => valueAt(source, [key]);
  const check = (key: string, rule: (value: string) => string | undefined) => {
    const value = get(key);
    const message = typeof value === "string" && value !== "" ? rule(value) : undefined;
    if (message) problems.push({ path: [key], message });
    return message ? undefined : value;
  };

  const location = check("input_path", (path) =>
    locationProblem(path, get("connector") === undefined ? BUILT_IN : [...SOURCE_KINDS]),
  );
  const kind = typeof location === "string" ? kindOf(location) : undefined;
  if (kind) problems.push(...kindProblems(source, kind));
  check("output_path", archiveProblem);
  check("graph_name", iriRule);
  check("processor_iri", iriRule);
  const zone = check("timezone", timezoneProblem);
  check("schedule", (schedule) => scheduleProblem(schedule, typeof zone === "string" && zone ? zone : "UTC"));
  if (get("delete_from_input") === true && get("output_path") === undefined && (!kind || kind.deletes)) {
    const message = "needs output_path: an object is deleted only once it has a copy in the archive";
    problems.push({ path: ["delete_from_input"], message });
  }
  return problems;
}

export function sourcesProblems(sources: unknown): ConfigProblem[] {
  if (!Array.isArray(sources)) return [];
  const names = new Set<string>();
  return sources.flatMap((source, index) => {
    const problems = sourceProblems(source);
    const name = valueAt(source, ["name"]);
    if (typeof name === "string" && names.has(name)) {
      problems.push({ path: ["name"], message: `an earlier source is also named ${JSON.stringify(name)}` });
    }
    if (typeof name === "string") names.add(name);
    return problems.map(({ path, message }) => ({ path: ["sources", index, ...path], message }));
  });
}
