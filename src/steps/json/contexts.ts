// JSON-LD contexts, which come from local files only.
import { readFile } from "node:fs/promises";
import { messageOf } from "../../errors.js";
import { decode } from "../text/decode.js";

export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

/** The file may contain `{ "@context": … }`, or only what is inside that. */
export async function readContext(path: string): Promise<unknown> {
  const bytes = await readFile(path);
  try {
    const json: unknown = JSON.parse(decode(bytes));
    if (typeof json !== "object" || json === null) throw new Error("it is not an object");
    return "@context" in json ? json["@context"] : json;
  } catch (error) {
    throw new Error(`${path} is not a JSON-LD context: ${messageOf(error)}`, { cause: error });
  }
}

/** By URL. */
export type Contexts = ReadonlyMap<string, unknown>;

export async function readContexts(paths: Record<string, string>): Promise<Contexts> {
  const entries = Object.entries(paths).map(async ([url, path]) => [url, await readContext(path)] as const);
  return new Map(await Promise.all(entries));
}

/** Files spell one context in several ways, as "http://schema.org" and "https://schema.org/". */
export function findContext(contexts: Contexts, url: string): unknown {
  const core = (text: string) => text.replace(/^https?:|\/$/g, "");
  return contexts.get(url) ?? [...contexts].find(([key]) => core(key) === core(url))?.[1];
}
