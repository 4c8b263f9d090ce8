import type {
  Accepted,
  Access,
  ApiFile,
  AssertionPage,
  FailurePage,
  FilePage,
  FileState,
  HistoryRange,
  HitPage,
  Paths,
  ResourcePage,
  Run,
  RunChangePage,
  RunFactPage,
  RunPage,
  SourceList,
  StoreState,
  UnreadPage,
} from "../server/api/types.js";
import { request, save } from "./http.js";

export type { ApiFile, Failure, Run, RunSummary, Source, SourceList } from "../server/api/types.js";
export type { Access, FileState, ResourcePage, StoreState };
export type Assertion = AssertionPage["assertions"][number];

export type { Attempt } from "../server/api/types.js";
export type ListedFile = FilePage["files"][number];
export type FileChange = RunChangePage["changes"][number];
export type FactChange = RunFactPage["facts"][number];
export type Unread = UnreadPage["unread"][number];

export type Query = Record<string, string | undefined>;

async function get<T>(path: string, signal?: AbortSignal, query: Query = {}): Promise<T> {
  const given = Object.entries(query).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return (await (await request(`api/${path}?${new URLSearchParams(given)}`, { signal })).json()) as T;
}

async function start(source: string, what: "runs" | "retry" | `removals?objects=${number}`): Promise<string> {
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
  runChanges: (id: string, query: Query, signal: AbortSignal) =>
    get<RunChangePage>(`runs/${id}/changes`, signal, query),
  runFacts: (id: string, query: Query, signal: AbortSignal) =>
    get<RunFactPage>(`runs/${id}/facts`, signal, query),
  unread: (query: Query, signal: AbortSignal) => get<UnreadPage>("unread", signal, query),
  files: (query: Query, signal: AbortSignal) => get<FilePage>("files", signal, query),
  failures: (query: Query, signal: AbortSignal) => get<FailurePage>("failures", signal, query),
  search: (query: Query, signal: AbortSignal) => get<HitPage>("search", signal, query),
  fileStates: async (hashes: string[]) =>
    (await get<{ files: FileState[] }>("file-states", undefined, { sha256: hashes.join() })).files,
  resources: (sha256: string, query: Query, signal: AbortSignal) =>
    get<ResourcePage>(`files/${sha256}/resources`, signal, query),
  assertions: (query: Query, signal: AbortSignal) => get<AssertionPage>("assertions", signal, query),
  paths: (query: Query, signal: AbortSignal) => get<Paths>("paths", signal, query),
  store: (signal: AbortSignal) => get<StoreState>("store", signal),
  runNow: (source: string) => start(source, "runs"),
  retry: (source: string) => start(source, "retry"),
  confirmRemovals: (source: string, objects: number) => start(source, `removals?objects=${objects}`),
  download: async ({ sha256, name }: Pick<ApiFile, "sha256" | "name">) =>
    save(await (await request(`api/files/${encodeURIComponent(sha256)}/content`)).blob(), name),
};
