import { resolve } from "node:path";
import { loadConfig, resolveConfig } from "../config/load.js";
import type { Config, ConfigInput } from "../config/schema.js";
import { backUp } from "../ledger/backup.js";
import { type PipelineInput, toPipelineConfig } from "../pipeline/define/builder.js";
import { withLinkedAbort } from "../pipeline/linked-abort.js";
import type { Quadmill } from "../workspace/api.js";
import { type Ask, selector } from "../lookup/select.js";
import type { QueryRequest } from "../store/store.js";
import { streamAnswer } from "../store/stream-answer.js";
import { download } from "./download.js";
import { changes } from "../reports/changes.js";
import { diff, manifestById, manifestsOf, sourceIdOf } from "../reports/history.js";
import { awaitChanges } from "../run/await-changes.js";
import { ingest } from "../run/ingest.js";
import { failures, status, unreadFiles } from "../reports/status.js";
import { closedRefusal, Workspace } from "../workspace/workspace.js";

/** The keys of the configuration file. A pipeline may also come from the builder. */
export type Configuration = Omit<ConfigInput, "pipelines"> & { pipelines?: Record<string, PipelineInput> };

export interface OpenOptions {
  /** In place of the configuration's `data_dir`. */
  dataDir?: string;
  /** Called with each warning, such as that the embedded store nears its limit. */
  warn?: (message: string) => void;
  /**
   * Is asked first for the queries of `entity`, `paths` and `search`, so that a graph which another process has loaded
   * is not loaded again. Where it gives undefined, this handle's store answers.
   * @internal
   */
  askFirst?: (request: QueryRequest) => Promise<{ body: string } | undefined>;
}

/** Takes the path of a configuration file, or its content. Nothing is created until something is ingested. */
// eslint-disable-next-line @typescript-eslint/require-await -- a bad configuration rejects, like any later failure
export async function open(
  given?: string | Configuration | Config,
  { dataDir, warn, askFirst }: OpenOptions = {},
): Promise<Quadmill> {
  const checked = check(given);
  const config = dataDir === undefined ? checked : { ...checked, data_dir: resolve(dataDir) };
  const workspace = new Workspace(
    config,
    (typeof given === "object" && given.pipelines) || config.pipelines,
    warn,
  );

  const closing = new AbortController();
  const working = new Set<Promise<unknown>>();
  const linked = (signal: AbortSignal | undefined, closed: AbortSignal) =>
    signal ? AbortSignal.any([signal, closed]) : closed;
  const tracked = async <T>(work: (signal: AbortSignal) => Promise<T>, given?: AbortSignal): Promise<T> => {
    if (closing.signal.aborted) throw closedRefusal();
    const promise = withLinkedAbort([closing.signal], ({ signal }) => work(linked(given, signal)));
    working.add(promise);
    return promise.finally(() => working.delete(promise));
  };
  const ask: Ask = async (request) => (await askFirst?.(request)) ?? workspace.store.query(request);

  return {
    config,
    validate: async () => (await import("../maintenance/validate.js")).validate(workspace),
    ingest: (options = {}) => tracked((signal) => ingest(workspace, { ...options, signal }), options.signal),
    rebuild: (options = {}) =>
      tracked((signal) => ingest(workspace, { ...options, signal }, { rebuild: true }), options.signal),
    query: (
      sparql,
      { resultsType = "application/sparql-results+json", graphType = "text/turtle", ...options } = {},
    ) => workspace.store.query({ ...options, sparql, resultsType, graphType }),
    queryStream: (request) => streamAnswer(workspace.store, request),
    search: (text, options = {}) =>
      tracked(
        async (signal) => (await import("../search/search.js")).search(workspace, ask, text, options, signal),
        options.signal,
      ),
    entity: (name, options = {}) =>
      tracked(
        async (signal) =>
          (await import("../lookup/entity.js")).lookUpEntity(
            selector(ask, options.graph, signal),
            name,
            options,
          ),
        options.signal,
      ),
    paths: (from, to, options = {}) =>
      tracked(
        async (signal) =>
          (await import("../lookup/paths.js")).findPaths(
            selector(ask, options.graph, signal),
            from,
            to,
            options,
          ),
        options.signal,
      ),
    text: (file) => tracked(async () => (await import("../search/file-text.js")).fileText(workspace, file)),
    whoAsserts: (triple, options = {}) =>
      tracked(async () => (await import("../reports/assertions.js")).whoAsserts(workspace, triple, options)),
    quadsOf: (file, options = {}) =>
      tracked(async () => (await import("../reports/assertions.js")).quadsOf(workspace, file, options)),
    export: (graph, { at } = {}) => workspace.store.export(graph, closing.signal, at),
    changes: (options = {}) => changes(workspace, options, closing.signal),
    content: (sha256, options = {}) =>
      tracked((signal) => download(workspace, sha256, signal), options.signal),
    status: () => status(workspace),
    storeStatus: () =>
      tracked(async (signal) => (workspace.remoteStore ?? workspace.diskStore)?.status(signal)),
    failures: (source) => failures(workspace, source),
    unread: (source) => unreadFiles(workspace, source),
    runs: ({ source, limit = 20 } = {}) => manifestsOf(workspace, sourceIdOf(workspace, source), limit),
    run: (runId) => manifestById(workspace, runId),
    diff: (options = {}) => diff(workspace, options),
    async *verify(options = {}) {
      const { verify } = await import("../maintenance/verify.js");
      yield* verify(workspace, options, linked(options.signal, closing.signal));
    },
    forget: (what) =>
      tracked(async () => {
        const { forgetFile, forgetSource } = await import("../maintenance/forget.js");
        return "file" in what
          ? forgetFile(workspace, what.file, closing.signal)
          : forgetSource(workspace, what.source, closing.signal);
      }),
    feedOutputs: () => tracked((signal) => workspace.catchUpOutputs(signal)),
    awaitChanges: (source) => tracked((signal) => awaitChanges(workspace, source, signal)),
    backup: (path) => tracked(() => backUp(workspace.ledger.db, resolve(path))),
    async close() {
      closing.abort();
      await Promise.allSettled(working);
      await workspace.close();
    },
  };
}

function check(given: string | Configuration | Config | undefined): Config {
  if (typeof given !== "object") return loadConfig(given);
  if ("baseDir" in given) return given;
  const pipelines = Object.entries(given.pipelines ?? {}).map(
    ([name, input]) => [name, toPipelineConfig(input)] as const,
  );
  return resolveConfig({ ...given, pipelines: Object.fromEntries(pipelines) });
}
