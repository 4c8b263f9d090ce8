// Rules for a source that the schema cannot express. They read unchecked data, so that all problems show at once.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { messageOf } from "../errors.js";
import { iriRule } from "./iri-rule.js";
import { valueAt, type ConfigProblem } from "./problems.js";
import { scheduleProblem, timezoneProblem } from "./schedule.js";

/** An S3 location as it is; a local one as an absolute path. */
export function resolveLocation(location: string, baseDir: string): string {
  return location.startsWith("s3://") ? location : resolveLocal(location, baseDir);
}

export function resolveLocal(path: string, baseDir: string): string {
  if (path.startsWith("file://")) return resolve(fileURLToPath(path));
  return resolve(baseDir, path === "~" || path.startsWith("~/") ? join(homedir(), path.slice(1)) : path);
}

/** A location may contain a password, so only its scheme is quoted. */
export function locationProblem(location: string): string | undefined {
  if (location.includes("\0")) return "must not hold a NUL character";
  if (location.startsWith("s3://")) {
    return /^s3:\/\/[\w.-]+(\/|$)/.test(location) ? undefined : "expected s3://BUCKET or s3://BUCKET/PREFIX";
  }
  if (location.startsWith("file://")) {
    try {
      fileURLToPath(location);
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }
  const [scheme] = /^(s3:\/*|[a-z][a-z\d+.-]+:\/\/)/i.exec(location) ?? [];
  return scheme && `"${scheme}" is not supported; expected s3://BUCKET/PREFIX or a local path`;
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

  check("input_path", locationProblem);
  check("output_path", locationProblem);
  check("graph_name", iriRule);
  check("processor_iri", iriRule);
  const zone = check("timezone", timezoneProblem);
  check("schedule", (schedule) => scheduleProblem(schedule, typeof zone === "string" && zone ? zone : "UTC"));
  if (get("delete_from_input") === true && get("output_path") === undefined) {
    const message = "needs output_path: an object is deleted only once it has a copy in the archive";
    problems.push({ path: ["delete_from_input"], message });
  }
  return problems;
}

export function sourcesProblems(sources: unknown): ConfigProblem[] {
  if (!Array.isArray(sources)) return [];
  const names = sources.map((source) => valueAt(source, ["name"]));
  return sources.flatMap((source, index) => {
    const problems = sourceProblems(source);
    const name = names[index];
    if (typeof name === "string" && names.indexOf(name) < index) {
      problems.push({ path: ["name"], message: `an earlier source is also named ${JSON.stringify(name)}` });
    }
    return problems.map(({ path, message }) => ({ path: ["sources", index, ...path], message }));
  });
}
