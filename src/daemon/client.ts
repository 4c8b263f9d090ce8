// How a command finds the daemon of a data folder, and uses the store that it has already loaded.
import { join } from "node:path";
import type { Config } from "../config/schema.js";
import { codeOf, QuadmillError, Refusal } from "../errors.js";
import type { QueryAnswer, QueryRequest } from "../store/store.js";
import { readJson } from "./json-file.js";

/** The file with the daemon's `pid`, `url` and `instance`. */
export const addressFile = (dataDir: string): string => join(dataDir, "daemon.json");

function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** The daemon's URL. It is checked, since a killed daemon leaves its file behind, and another may now have its port. */
export async function findDaemon(dataDir: string): Promise<string | undefined> {
  const { pid, url, instance } = readJson(addressFile(dataDir)) ?? {};
  if (typeof pid !== "number" || typeof url !== "string" || !isAlive(pid)) return undefined;
  try {
    const response = await fetch(`${url}/healthz`, { signal: AbortSignal.timeout(2000), redirect: "error" });
    return ((await response.json()) as { instance?: unknown }).instance === instance ? url : undefined;
  } catch {
    return undefined;
  }
}

/** Undefined if there is no daemon, or it will not take the query: the caller then opens the store itself. */
export async function queryDaemon(
  { data_dir, server }: Config,
  { sparql, resultsType, graphType, defaultGraphs = [], namedGraphs = [], signal }: QueryRequest,
): Promise<Omit<QueryAnswer, "form"> | undefined> {
  const url = await findDaemon(data_dir);
  if (url === undefined) return undefined;
  const form = new URLSearchParams({ query: sparql });
  for (const iri of defaultGraphs) form.append("default-graph-uri", iri);
  for (const iri of namedGraphs) form.append("named-graph-uri", iri);
  const headers = {
    accept: `${resultsType}, ${graphType}`,
    ...(server.token !== undefined && { authorization: `Bearer ${server.token}` }),
  };

  let response: Response;
  let body: string;
  try {
    response = await fetch(`${url}/sparql`, {
      method: "POST",
      headers,
      body: form,
      redirect: "error",
      signal,
    });
    body = await response.text();
  } catch {
    return undefined;
  }
  if (response.ok) return { mediaType: response.headers.get("content-type") ?? "", body };
  if ([401, 413, 503].includes(response.status)) return undefined;
  const { code, message } = JSON.parse(body) as { code: string; message: string };
  throw [400, 403].includes(response.status) ? new Refusal(code, message) : new QuadmillError(code, message);
}
