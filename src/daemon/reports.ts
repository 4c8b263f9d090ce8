// The reports that the daemon's reading process makes for the HTTP API.
import type { Config } from "../config/schema.js";
import type { Quadmill } from "../workspace/api.js";
import { quadsOf, whoAsserts } from "../reports/assertions.js";
import { fileEntry } from "../reports/browse.js";
import { changePage } from "../reports/changes.js";
import { failurePage, unreadPage } from "../reports/failure-page.js";
import { filePage } from "../reports/file-page.js";
import { fileStates } from "../reports/file-states.js";
import { manifestById } from "../reports/history.js";
import { numberIn } from "../reports/paging.js";
import { resourcePage } from "../reports/resources.js";
import { runChangePage, runFactPage } from "../reports/run-changes.js";
import { runPage, tallyOfRun } from "../reports/run-page.js";
import { open, type OpenOptions } from "../library/open.js";
import { countSource, status } from "../reports/status.js";
import type { Manifest } from "../workspace/manifest.js";
import { whyNotRunnable } from "../workspace/choose-source.js";
import { SourceList } from "../workspace/source-list.js";
import { Workspace } from "../workspace/workspace.js";
import type { Reports } from "../server/service.js";
import { readAttempts } from "./attempts.js";

/** Counting a source of this many objects is too slow to repeat each second, so its counts are cached. */
const LARGE_SOURCE = 20_000;
/** Cached counts last this many times as long as the counting took. */
const CACHE_FACTOR = 10;
const MAX_HITS = 1000;

export function openReports(config: Config, askFirst?: OpenOptions["askFirst"]): Reports {
  const workspace = new Workspace(config, config.pipelines);
  let searcher: Promise<Quadmill> | undefined;

  const counted = new Map<number, { counts: ReturnType<typeof countSource>; until: number }>();
  const countWithCache: typeof countSource = (_, sourceId) => {
    const start = performance.now();
    const last = counted.get(sourceId);
    if (last && start < last.until) return last.counts;
    const counts = countSource(workspace, sourceId);
    const { present, consumed, gone } = counts.objects;
    if (present + consumed + gone + counts.failed >= LARGE_SOURCE)
      counted.set(sourceId, { counts, until: start + (performance.now() - start) * CACHE_FACTOR });
    return counts;
  };

  const withTally = (run: Manifest) => ({ ...run, changes: tallyOfRun(workspace, run) });

  return {
    status() {
      const all = status(workspace, countWithCache);
      const sources = all.sources.map((each) => ({
        ...each,
        last_run: each.last_run && withTally(each.last_run),
      }));
      const notRunnable = new Map(
        SourceList.of(workspace).unconfigured.map(({ settings }) => [
          settings.name,
          whyNotRunnable(settings),
        ]),
      );
      return {
        ...all,
        sources: sources.map((each) =>
          each.configured ? each : { ...each, not_runnable: notRunnable.get(each.name) },
        ),
      };
    },
    runs: (paging) => runPage(workspace, paging, readAttempts(workspace.dataDir)),
    runChanges: (query) => runChangePage(workspace, query),
    runFacts: (query) => runFactPage(workspace, query),
    run: (id) => withTally(manifestById(workspace, id)),
    files: (paging) => filePage(workspace, paging),
    file: (sha256) => fileEntry(workspace, sha256),
    assertions: (query) => whoAsserts(workspace, query, query),
    quads: (query) => quadsOf(workspace, query.sha256, query),
    resources: (query) => resourcePage(workspace, query),
    fileStates: (hashes) => fileStates(workspace, hashes),
    changes: (query) => changePage(workspace, query),
    history() {
      const start = workspace.ledger.history.start();
      return { begins_at: start && new Date(start.timeMs).toISOString() };
    },
    failures: (paging) => failurePage(workspace, paging),
    unread: (paging) => unreadPage(workspace, paging),
    async search({ q, graph, entity, limit, after }) {
      const start = Math.min(numberIn(after) ?? 0, MAX_HITS);
      const end = Math.min(start + limit, MAX_HITS);
      const hits = await (
        await (searcher ??= open(config, { askFirst }))
      ).search(q, { graph, entity, limit: Math.min(end + 1, MAX_HITS) });
      return { hits: hits.slice(start, end), next: hits.length > end ? String(end) : undefined };
    },
  };
}
