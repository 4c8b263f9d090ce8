import type {
  Accepted,
  Access,
  ApiFile,
  FailurePage,
  FilePage,
  HistoryRange,
  HitPage,
  Run,
  RunPage,
  SourceList,
  StoreState,
} from "../server/api/types.js";
import { request, save } from "./http.js";

export type { ApiFile, Failure, Hit, Run, RunSummary, Source, SourceList } from "../server/api/types.js";
export type { Access, StoreState };

type Query = Record<string, string | undefined>;

async function get<T>(path: string, signal?: AbortSignal, query: Query = {}): Promise<T> {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return (await (await request(`api/${path}?${new URLSearchParams(given)}`, { signal })).json()) as T;
}

async function start(source: string, what: "runs" | "retry"): Promise<string> {
  const response = await request(`api/sources/${encodeURIComponent(source)}/${what}`, { method: "POST" });
  const { status } = (await response.json()) as Accepted;
  return status === "started" ? "Started" : "Follows the current run";
}

export const api = {
  access: (signal?: AbortSignal) => get<Access>("access", signal),
  history: (signal: AbortSignal) => get<HistoryRange>("history", signal),
  sources: (signal?: AbortSignal) => get<SourceList>("sources", signal),
  runs: (query: Query, signal: AbortSignal) => get<RunPage>("runs", signal, query),
  run: (id: string, signal: AbortSignal) => get<Run>(`runs/${encodeURIComponent(id)}`, signal),
  files: (query: Query, signal: AbortSignal) => get<FilePage>("files", signal, query),
  failures: (query: Query, signal: AbortSignal) => get<FailurePage>("failures", signal, query),
  search: (query: Query, signal: AbortSignal) => get<HitPage>("search", signal, query),
  store: (signal: AbortSignal) => get<StoreState>("store", signal),
  runNow: (source: string) => start(source, "runs"),
  retry: (source: string) => start(source, "retry"),
  download: async ({ sha256, name }: Pick<ApiFile, "sha256" | "name">) =>
    save(await (await request(`api/files/${encodeURIComponent(sha256)}/content`)).blob(), name),
};
