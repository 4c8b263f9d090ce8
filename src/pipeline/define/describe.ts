// What the compiler needs to know of a definition, as plain data: a plug-in is described in a child process.
import { resolve } from "node:path";
import { toMs } from "../../config/units.js";
import { codeOf, messageOf } from "../../errors.js";
import type { Definition } from "./guard.js";
import { hashJson } from "../hash.js";
import {
  fileParams,
  hashPath,
  isJson,
  mapStrings,
  parseParams,
  type ParamProblem,
  type Params,
} from "./params.js";
import type { StepDefinition } from "./step.js";
import { traitsOf, type Traits } from "./traits.js";

export type Role = "step" | "guard";

export interface Description extends Omit<
  Traits,
  "params" | "files" | "secrets" | "settings" | "network" | "takes"
> {
  takes?: readonly string[];
  /**
   * The params that count towards its identity: defaults filled in, no secrets or settings, and hashes for
   * paths.
   */
  identity: Params;
  /** The hash of each file or folder that its params name, by path. */
  namedFiles: Record<string, string>;
  settingsHash: string;
  secretValues: string[];
  network: boolean;
  ttlMs?: number;
  /** Their paths are relative to the step's entry in the configuration. */
  problems: ParamProblem[];
}

/** Throws unless it is a definition for this role. */
export function asDefinition(exported: unknown, role: Role): Definition {
  const [method, other] = role === "step" ? ["run", "inspect"] : ["inspect", "run"];
  const found = (typeof exported === "function" ? { type: "function", [method]: exported } : exported) as
    Params | undefined;
  if (typeof found?.[method] === "function") return found as unknown as Definition;
  if (typeof found?.[other] !== "function") {
    throw new Error(`its default export must be a function, or an object with "type" and "${method}"`);
  }
  throw new Error(
    role === "step" ? 'it is a guard; list it under "guards"' : 'it is a step; list it under "steps"',
  );
}

export async function describe(definition: Definition, given: Params, baseDir: string): Promise<Description> {
  const { secrets = [], settings = [], ...traits } = traitsOf(definition);
  delete traits.params;
  delete traits.files;
  const { params, problems } = await parseParams(definition, given, baseDir);

  const files =
    problems.length > 0 && typeof definition.files === "function" ? [] : fileParams(definition, params);
  let takes = traits.takes as StepDefinition["takes"];
  if (typeof takes === "function") takes = problems.length > 0 ? undefined : takes(params);
  if (typeof definition.accepts === "function" && problems.length === 0)
    traits.accepts = definition.accepts(params);
  const secretValues: string[] = [];
  const identity: Params = {};
  const tuning: Params = {};
  const namedFiles: Record<string, string> = {};
  const hashNamed = async (path: string) => (namedFiles[path] = await hashPath(path));
  // Start from the given params too: a schema that transforms the whole object may drop one from its output.
  for (const [key, parsed] of Object.entries({ ...given, ...params })) {
    if (secrets.includes(key)) {
      await mapStrings([given[key], parsed], (text) => secretValues.push(text));
      continue;
    }
    // A schema may turn text into something that is not JSON, such as a RegExp. Then the given text is used.
    let value = isJson(parsed) ? parsed : given[key];
    if (!isJson(value)) problems.push({ path: [key], message: "expected a value that JSON can hold" });
    else if (files.includes(key)) {
      value = await mapStrings(value, (path) =>
        hashNamed(resolve(baseDir, path)).catch((error: unknown) => {
          const cause = codeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error);
          problems.push({ path: [key], message: `cannot read ${path}: ${cause}` });
        }),
      );
    }
    if (isJson(value)) (settings.includes(key) ? tuning : identity)[key] = value;
  }

  const located: ParamProblem[] = problems.map(({ path, message }) => ({
    path: ["params", ...path],
    message: `${["params", ...path].join(".")}: ${message}`,
  }));
  let network = definition.network === true;
  if (problems.length === 0) {
    try {
      if (typeof definition.network === "function") network = definition.network(params);
      await definition.check?.(params);
    } catch (error) {
      located.push({ path: [], message: messageOf(error) });
    }
  }
  const ttlMs = traits.ttl === undefined ? undefined : toMs(traits.ttl);
  return {
    ...traits,
    takes,
    identity,
    namedFiles,
    settingsHash: hashJson(tuning),
    secretValues,
    network,
    ttlMs,
    problems: located,
  };
}
