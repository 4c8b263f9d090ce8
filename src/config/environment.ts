// `${VAR}` is replaced after parsing, so a variable can never add a key or change the file's structure.
import type { ConfigProblem, Path } from "./problems.js";
import type { YamlFile } from "./yaml-file.js";

const REFERENCE = /\$\$\{|\$\{([A-Za-z_]\w*)\}|\$\{/g;
const ONE_REFERENCE = /^\$\{\w+\}$/;

/** A copy of the file's data with the variables filled in. A value with a problem is left as it was. */
export function expandVariables(
  file: YamlFile,
  env: NodeJS.ProcessEnv,
): { data: unknown; problems: ConfigProblem[] } {
  const problems: ConfigProblem[] = [];

  function expandText(text: string, path: Path): unknown {
    const expanded = text.replace(REFERENCE, (match, name?: string) => {
      if (match === "$${") return "${";
      const value = name && Object.hasOwn(env, name) ? env[name] : undefined;
      if (value !== undefined) return value;
      const message = name
        ? `the environment variable ${name} is not set`
        : "expected a variable such as ${NAME}; write $${ for a plain ${";
      problems.push({ path, message });
      return match;
    });
    // No schema here gives the type of a step's params, so, as in YAML, quotes decide.
    const bare = path.includes("params") && ONE_REFERENCE.test(text) && file.scalarAt(path)?.type === "PLAIN";
    if (bare && /^(true|false|-?(0|[1-9]\d{0,14})(\.\d+)?)$/.test(expanded)) return JSON.parse(expanded);
    return expanded;
  }

  function expand(value: unknown, path: Path): unknown {
    if (typeof value === "string") return expandText(value, path);
    if (Array.isArray(value)) return value.map((item, index) => expand(item, [...path, index]));
    if (typeof value !== "object" || value === null) return value;
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, expand(item, [...path, key])]),
    );
  }

  return { data: expand(file.data, []), problems };
}
