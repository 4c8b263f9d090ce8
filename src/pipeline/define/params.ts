import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Definition } from "./guard.js";
import { hashJson } from "../hash.js";

export type Params = Record<string, unknown>;

export interface ParamProblem {
  path: (string | number)[];
  message: string;
}

const isRecord = (value: unknown): value is Params =>
  typeof value === "object" &&
  value !== null &&
  [Object.prototype, null].includes(Object.getPrototypeOf(value) as object | null);

export function isJson(value: unknown): boolean {
  if (Array.isArray(value) || isRecord(value)) return Object.values(value).every(isJson);
  return value == null || typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
}

/** Applies `change` to a string, or to each string inside a list or a map. */
export async function mapStrings(value: unknown, change: (text: string) => unknown): Promise<unknown> {
  if (typeof value === "string") return await change(value);
  if (Array.isArray(value)) return Promise.all(value.map((item) => mapStrings(item, change)));
  if (!isRecord(value)) return value;
  const entries = Object.entries(value).map(
    async ([key, item]) => [key, await mapStrings(item, change)] as const,
  );
  return Object.fromEntries(await Promise.all(entries));
}

/** The names of the params that name files. */
export const fileParams = ({ files = [] }: Definition, params: Params): readonly string[] =>
  typeof files === "function" ? files(params) : files;

/** The params that `run` gets: defaults filled in, and paths absolute. */
export async function parseParams(
  definition: Definition,
  given: Params,
  baseDir: string,
): Promise<{ params: Params; problems: ParamProblem[] }> {
  const parsed = await definition.params?.safeParseAsync(given);
  const params = { ...(parsed?.success ? parsed.data : given) };
  const problems: ParamProblem[] = (parsed?.error?.issues ?? []).flatMap((issue) =>
    issue.code === "unrecognized_keys" && issue.path.length === 0
      ? []
      : [{ path: issue.path as ParamProblem["path"], message: issue.message }],
  );

  // z.object drops a key that it does not know, so a misspelt param would go unnoticed.
  const shape = (definition.params as { shape?: Params } | undefined)?.shape;
  const refused = parsed?.error?.issues.flatMap((issue) =>
    issue.code === "unrecognized_keys" && issue.path.length === 0 ? issue.keys : [],
  );
  for (const key of Object.keys(given)) {
    const dropped = shape && !Object.hasOwn(shape, key) && !(parsed?.success && Object.hasOwn(params, key));
    if (!dropped && !refused?.includes(key)) continue;
    const known = shape ? `; it takes ${Object.keys(shape).join(", ") || "none"}` : "";
    problems.push({ path: [key], message: `unknown param${known}` });
  }

  // A `files` function may assume that its params are valid, so it is not called with invalid ones.
  if (typeof definition.files === "function" && parsed?.error) return { params, problems };
  for (const key of fileParams(definition, params)) {
    if (key in params) params[key] = await mapStrings(params[key], (path) => resolve(baseDir, path));
  }
  return { params, problems };
}

/** The hash of a file's content, or of the names and contents of a folder's files. */
export async function hashPath(path: string): Promise<string> {
  if ((await stat(path)).isDirectory()) {
    const entries = [];
    for (const name of (await readdir(path)).sort()) entries.push([name, await hashPath(join(path, name))]);
    return hashJson(entries);
  }
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  return hash.digest("hex");
}
