// The runs, a page at a time, with the attempts that could not start.
import { paged } from "../ledger/database.js";
import type { Ledger } from "../ledger/ledger.js";
import type { KeyChangeKind, StoredRun } from "../ledger/tables/runs.js";
import { knownSources } from "../workspace/choose-source.js";
import type { Manifest } from "../workspace/manifest.js";
import type { Workspace } from "../workspace/workspace.js";
import { manifestOf, sourceIdOf } from "./history.js";
import { type Choosing, directionOf, numberIn, type Order, pageOf, type Paging } from "./paging.js";

type Tally = Record<KeyChangeKind, number>;

export type RunSummary = Omit<Manifest, "errors" | "warnings"> & {
  error?: Manifest["errors"][number];
  changes?: Tally;
};

const RANKS = {
  started: (run: RunSummary) => run.started_at,
  ms: (run: RunSummary) => run.ms,
  quads: ({ counts }: RunSummary) => counts.quads_added + counts.quads_removed,
};

export interface RunPaging extends Paging {
  status?: Manifest["status"];
  order?: Order<keyof typeof RANKS>;
}

/** A manifest without its lists, which may have 2,000 problems. */
export function summaryOf({ errors, ...manifest }: Manifest): RunSummary {
  const summary = { ...manifest, warnings: undefined, error: errors.find(({ key }) => key === null) };
  return summary;
}

/** The console asks each second, which is too often to count this many keys. */
const MANY_KEYS = 2000;
const largeTallies = new WeakMap<Ledger, Map<string, Tally>>();

/** Undefined while it runs. */
export function tallyOfRun(
  { ledger }: Workspace,
  { run_id, status }: Pick<Manifest, "run_id" | "status">,
): Tally | undefined {
  const [run] = status === "running" ? [] : ledger.runs.starting(run_id);
  if (!run) return undefined;
  const known = largeTallies.get(ledger) ?? largeTallies.set(ledger, new Map()).get(ledger)!;
  // `forget` takes a file out of the runs that had it.
  const name = `${run_id} ${ledger.db.value<number>("SELECT erasures FROM ledger")}`;
  const tally = known.get(name) ?? ledger.runs.tally(run.id);
  if (tally.added + tally.changed + tally.removed > MANY_KEYS) known.set(name, tally);
  return tally;
}

export function runPage<Attempt extends { source: string; at: string }>(
  workspace: Workspace,
  query: RunPaging,
  attempts: Attempt[],
): { runs: RunSummary[]; attempts?: Attempt[]; next?: string } {
  const { source, status, order = "-started" } = query;
  const { by, descending } = directionOf(order);
  const keep = (run: RunSummary) => run.status === (status ?? run.status);
  const { items, next, before } =
    order === "-started"
      ? newestFirst(workspace, query, keep)
      : inOrder(workspace, query, { keep, rank: RANKS[by], descending });
  const runs = items.map((run) => ({ ...run, changes: tallyOfRun(workspace, run) }));
  if (by !== "started" || (status ?? "failed") !== "failed") return { runs, next };

  // A page covers the time from the last run of the page before to its own last run.
  const ends = [before, next && items.at(-1)?.started_at];
  const [from = "", to = "~"] = descending ? ends.reverse() : ends;
  const names = knownSources(workspace).map(({ settings }) => settings.name);
  const within = attempts.filter(
    (each) =>
      each.at >= from && each.at < to && (source ? each.source === source : names.includes(each.source)),
  );
  return { runs, next, ...(within.length > 0 && { attempts: within }) };
}

interface Page {
  items: RunSummary[];
  next?: string;
  /** When the last run of the page before started. */
  before?: string;
}

function* summaries(workspace: Workspace, { source, limit }: Paging, beforeId?: number) {
  const sourceId = sourceIdOf(workspace, source);
  for (const run of paged<StoredRun>((last) =>
    workspace.ledger.runs.list(sourceId, limit + 1, last?.id ?? beforeId),
  ))
    yield { id: run.id, summary: summaryOf(manifestOf(workspace, run)) };
}

/** Its cursor is a run, so that new runs do not shift the pages. */
function newestFirst(workspace: Workspace, query: Paging, keep: (run: RunSummary) => boolean): Page {
  const beforeId = numberIn(query.after);
  const { items, next } = pageOf(
    summaries(workspace, query, beforeId),
    { limit: query.limit },
    {
      keep: ({ summary }) => keep(summary),
    },
  );
  const last = beforeId === undefined ? undefined : workspace.ledger.runs.byId(beforeId);
  return {
    items: items.map(({ summary }) => summary),
    next: next && String(items.at(-1)!.id),
    before: last && manifestOf(workspace, last).started_at,
  };
}

function inOrder(workspace: Workspace, query: Paging, choosing: Choosing<RunSummary>): Page {
  const all = Array.from(summaries(workspace, query), ({ summary }) => summary);
  const start = numberIn(query.after) ?? 0;
  const { items, next } = pageOf(all, { limit: start + query.limit }, choosing);
  return { items: items.slice(start), next, before: items[start - 1]?.started_at };
}
