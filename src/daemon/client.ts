// How a command finds the daemon of a data folder, and uses the store that it has already loaded.
import { join } from "node:path";
import type { Config } from "../config/schema.js";
import { grantsOf } from "../config/server-schema.js";
import { codeOf, QuadmillError, Refusal } from "../errors.js";
import { queryLimits, resultTooLarge } from "../store/query-limits.js";
import type { AnswerStream, QueryAnswer, QueryRequest } from "../store/store.js";
import { piecesOf } from "../store/stream-answer.js";
import { readJson } from "../json-file.js";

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
  config: Config,
  request: QueryRequest,
): Promise<Omit<QueryAnswer, "form"> | undefined> {
  const answer = await streamDaemon(config, request);
  if (!answer) return undefined;
  const limits = queryLimits(config.query);
  let [body, bytes] = ["", 0];
  for await (const piece of piecesOf(answer)) {
    if (answer.rest && (bytes += Buffer.byteLength(piece)) > limits.maxResultBytes)
      throw resultTooLarge(limits);
    body += piece;
  }
  return { mediaType: answer.mediaType, body };
}

/** The same, but an answer that the daemon streams comes in pieces. */
export async function streamDaemon(
  { data_dir, server }: Config,
  { sparql, resultsType, graphType, defaultGraphs = [], namedGraphs = [], at, signal }: QueryRequest,
): Promise<Omit<AnswerStream, "form"> | undefined> {
  // The past is loaded anew for each query, so the daemon would save nothing.
  const url = at === undefined ? await findDaemon(data_dir) : undefined;
  if (url === undefined) return undefined;
  const form = new URLSearchParams({ query: sparql });
  for (const iri of defaultGraphs) form.append("default-graph-uri", iri);
  for (const iri of namedGraphs) form.append("named-graph-uri", iri);
  const reader = grantsOf(server).find(({ can }) => can.includes("read"));
  const headers = {
    accept: `${resultsType}, ${graphType}`,
    ...(reader && { authorization: `Bearer ${reader.token}` }),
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
    if (response.ok && response.body && !response.headers.has("content-length")) {
      const rest = textOf(response.body);
      const first = (await rest.next()).value as string | undefined;
      return { mediaType: response.headers.get("content-type") ?? "", first: first ?? "", rest };
    }
    body = await response.text();
  } catch {
    return undefined;
  }
  if (response.ok) return { mediaType: response.headers.get("content-type") ?? "", first: body };
  if ([401, 413, 503].includes(response.status)) return undefined;
  const { code, message } = JSON.parse(body) as { code: string; message: string };
  // Whoever runs the command can read the data folder, whatever the daemon's tokens allow.
  if (code === "forbidden") return undefined;
  throw [400, 403].includes(response.status) ? new Refusal(code, message) : new QuadmillError(code, message);
}

async function* textOf(body: NonNullable<Response["body"]>): AsyncGenerator<string> {
  try {
    yield* body.pipeThrough(new TextDecoderStream());
  } catch (cause) {
    throw new QuadmillError("store_cut_short", "The daemon cut its answer short. Its log says why.", {
      cause,
    });
  }
}
