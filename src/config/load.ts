// Loads and checks a configuration. Each function throws one Refusal, "invalid_config", with a line for each problem.
import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { z } from "zod";
import { Refusal } from "../errors.js";
import { expandVariables } from "./environment.js";
import { outputsProblems } from "./output-schema.js";
import { refusal, schemaProblems, valueAt, wording, type ConfigProblem } from "./problems.js";
import { rulesProblems } from "./rule-schema.js";
import { configSchema, sourceSchema, type Config, type ConfigInput, type SourceConfig } from "./schema.js";
import { withoutSecrets } from "./secret-location.js";
import { kindOf } from "./source-kinds.js";
import {
  archiveProblem,
  resolveLocal,
  resolveLocation,
  sourceProblems,
  sourcesProblems,
} from "./source-rules.js";
import { readYaml, type YamlFile } from "./yaml-file.js";

export const DEFAULT_FILE = "quadmill.yaml";

/** Zod would first generate code for each schema, which takes longer than the check. */
const PARSED_ONCE = { error: wording, jitless: true };

/** With no file: ./quadmill.yaml if it is there, else all the defaults. */
export function loadConfig(file?: string): Config {
  if (file === undefined && !existsSync(DEFAULT_FILE)) {
    // Ignoring a quadmill.yml would let a daemon start with no sources, and look healthy.
    if (!existsSync("quadmill.yml")) return resolveConfig({});
    throw new Refusal(
      "invalid_config",
      `quadmill.yml: rename it to ${DEFAULT_FILE}, or give it with --config`,
    );
  }
  const path = file ?? DEFAULT_FILE;
  const yaml = readYaml(path);
  const { data, problems } = expandVariables(yaml, process.env);
  retype(data, yaml);
  return { ...check(data, dirname(resolve(path)), problems, yaml.locate), locate: yaml.locate };
}

/** Checks a configuration that a program made. `${VAR}` has no meaning in it. */
export function resolveConfig(input: ConfigInput, baseDir = "."): Config {
  return check(input, resolve(baseDir), []);
}

/** Checks one source alone, and fills in its defaults. */
export function resolveSource(input: z.input<typeof sourceSchema>, baseDir: string): SourceConfig {
  const parsed = sourceSchema.safeParse(input, PARSED_ONCE);
  const problems = [
    ...schemaProblems(sourceSchema, input, parsed.error?.issues ?? []),
    ...sourceProblems(input),
  ];
  if (!parsed.success || problems.length > 0) throw refusal(problems);
  return withPaths(parsed.data, baseDir);
}

function check(data: unknown, baseDir: string, unset: ConfigProblem[], locate?: Config["locate"]): Config {
  const parsed = configSchema.safeParse(data, PARSED_ONCE);
  const found = [
    ...schemaProblems(configSchema, data, parsed.error?.issues ?? []),
    ...sourcesProblems(valueAt(data, ["sources"])),
    ...rulesProblems(valueAt(data, ["rules"])),
    ...outputsProblems(valueAt(data, ["outputs"])),
  ];
  const dataDir = valueAt(data, ["data_dir"]);
  if (typeof dataDir === "string" && /^[a-z][a-z\d+.-]+:\/\//i.test(dataDir)) {
    found.push({ path: ["data_dir"], message: "expected the path of a local folder" });
  }
  const transferPath = valueAt(data, ["queue", "transfer_path"]);
  const unusable = typeof transferPath === "string" && archiveProblem(transferPath);
  if (unusable) found.push({ path: ["queue", "transfer_path"], message: unusable });
  // If a value's variable is unset, report only that, and not the schema errors that follow from it.
  const explained = new Set(unset.map(({ path }) => path.join()));
  const problems = [...unset, ...found.filter(({ path }) => !explained.has(path.join()))];
  if (!parsed.success || problems.length > 0) throw refusal(problems, locate);
  const { queue } = parsed.data;
  if (queue?.transfer_path) queue.transfer_path = resolveLocation(queue.transfer_path, baseDir);
  const { store } = parsed.data;
  if (store?.command && /[/\\]/.test(store.command)) store.command = resolveLocal(store.command, baseDir);
  return {
    ...parsed.data,
    data_dir: resolveLocal(parsed.data.data_dir, dataDir === undefined ? "." : baseDir),
    sources: parsed.data.sources.map((source) => withPaths(source, baseDir)),
    baseDir,
  };
}

function withPaths(source: SourceConfig, baseDir: string): SourceConfig {
  const resolved = { ...source, input_path: resolveLocation(source.input_path, baseDir) };
  const shown = kindOf(source.input_path).verbatim ? resolved.input_path : withoutSecrets(source.input_path);
  if (shown !== resolved.input_path)
    Object.assign(resolved, { input_path: shown, secret_location: source.input_path });
  if (source.output_path !== undefined) resolved.output_path = resolveLocation(source.output_path, baseDir);
  return resolved;
}

/**
 * Converts a value to the type that its key needs, where the intent is clear: a number or boolean from a variable,
 * `recursive: no`, a folder named 007, a section whose lines are all commented out.
 */
function retype(data: unknown, yaml: YamlFile): void {
  for (const issue of configSchema.safeParse(data).error?.issues ?? []) {
    const key = issue.path.at(-1);
    if (issue.code !== "invalid_type" || key === undefined) continue;
    const parent = valueAt(data, issue.path.slice(0, -1)) as Record<PropertyKey, unknown>;
    const value = parent[key];
    const text = typeof value === "string" ? value.trim() : "";
    if (issue.expected === "number" && /^-?\d+(\.\d+)?$/.test(text)) parent[key] = Number(text);
    else if (issue.expected === "boolean" && /^(true|yes|on|1)$/i.test(text)) parent[key] = true;
    else if (issue.expected === "boolean" && /^(false|no|off|0)$/i.test(text)) parent[key] = false;
    else if (issue.expected === "string" && (typeof value === "number" || typeof value === "boolean")) {
      parent[key] = yaml.scalarAt(issue.path)?.source ?? value;
    } else if (value === null && ["object", "record", "array"].includes(issue.expected)) {
      if (!Array.isArray(parent)) delete parent[key];
    }
  }
}
