// Turns what is wrong with a configuration into lines for its author.
// A line quotes a value only where that value cannot be a secret.
import { distance } from "fastest-levenshtein";
import { z } from "zod";
import { Refusal } from "../errors.js";

export type Path = readonly PropertyKey[];

export interface ConfigProblem {
  path: Path;
  message: string;
}

export const valueAt = (data: unknown, path: Path): unknown =>
  path.reduce((value, key) => (value as Record<PropertyKey, unknown> | null | undefined)?.[key], data);

/** The keys that the schema knows at a path. */
function keysAt(schema: z.core.$ZodType, path: Path): string[] {
  const [key, ...rest] = path;
  if (schema instanceof z.ZodObject) {
    const shape = schema.shape as Record<string, z.core.$ZodType>;
    if (key === undefined) return Object.keys(shape);
    const child = shape[String(key)];
    return child ? keysAt(child, rest) : [];
  }
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return keysAt(schema.valueType, rest);
  if (schema instanceof z.ZodUnion) return schema.options.flatMap((option) => keysAt(option, path));
  const { innerType } = schema._zod.def as { innerType?: z.core.$ZodType };
  return innerType ? keysAt(innerType, path) : [];
}

function nearest(key: string, known: string[]): string | undefined {
  const plain = (name: string) => name.toLowerCase().replace(/[-_ ]/g, "");
  const typed = plain(key);
  const cost = (name: string) =>
    distance(typed, plain(name)) / (plain(name).includes(typed) || typed.includes(plain(name)) ? 10 : 1);
  return known.toSorted((a, b) => cost(a) - cost(b))[0];
}

/** Words that the manual uses for keys, and that are too unlike the keys for edit distance to suggest them. */
const MEANT = new Map([
  ["archive", "output_path"],
  ["location", "input_path"],
  ["cron", "schedule"],
]);

function advice(key: string, known: string[]): string {
  const near = known.find((name) => name === MEANT.get(key)) ?? nearest(key, known);
  if (!near) return "";
  const isParam = known.includes("params") && distance(key, near) > 2;
  return `; the nearest is "${near}"${isParam ? ', and the settings of its type go under "params"' : ""}`;
}

const KINDS: Record<string, string> = {
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
  array: "a list",
  object: "keys with values",
  record: "keys with values",
};

/** For zod's `error` option: our words, where the schema gives none of its own. */
export function wording(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type":
      return `expected ${KINDS[issue.expected] ?? issue.expected}`;
    case "invalid_value":
      return `expected ${issue.values.map((value) => JSON.stringify(value)).join(" or ")}`;
    case "too_small":
      if (issue.origin === "string") return "must not be empty";
      return `must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}`;
    case "too_big":
      return `must be ${issue.inclusive ? "at most" : "less than"} ${issue.maximum}`;
    default:
      return undefined;
  }
}

export function schemaProblems(
  schema: z.ZodType,
  data: unknown,
  issues: z.core.$ZodIssue[],
): ConfigProblem[] {
  return issues.flatMap((issue): ConfigProblem[] => {
    const { path } = issue;
    if (issue.code === "unrecognized_keys") {
      return issue.keys.map((key) => {
        return { path: [...path, key], message: `unknown key${advice(nameOf(key), keysAt(schema, path))}` };
      });
    }
    const value = valueAt(data, path);
    const message = value === undefined ? "is required" : value === null ? "has no value" : issue.message;
    return [{ path, message }];
  });
}

/** YAML reads `token:abc` and `token=abc` as one key, so a key may end in a secret. */
const nameOf = (key: string) => key.replace(/^([\w-]+)[:=\s].+/s, "$1…");

const pathText = (path: Path) =>
  path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${nameOf(String(key))}`))
    .join("")
    .replace(/^\./, "");

/** One line for each problem, in the order of the file. */
export function refusal(problems: ConfigProblem[], locate?: (path: Path) => string | undefined): Refusal {
  const lines = problems
    .map(({ path, message }) => ({ place: locate?.(path) ?? "", text: [pathText(path), message] }))
    .sort((a, b) => a.place.localeCompare(b.place, "en", { numeric: true }))
    .map(({ place, text }) => [place, ...text].filter(Boolean).join(": "));
  return new Refusal("invalid_config", [...new Set(lines)].join("\n"));
}
