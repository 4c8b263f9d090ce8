import type { RunSummary, Source } from "../api.js";
import { number } from "../format.js";

export const Badge = ({ look, children }: { look?: string; children: string }) => (
  <span class={`badge ${look ?? ""}`}>{children}</span>
);

type Judged = Pick<RunSummary, "status" | "counts" | "error">;

/** A partial run may have no failed file: a store may have been down, or removals held back. */
export function RunStatus({ status, counts, error }: Judged) {
  if (status === "running") return <Badge look="busy">Running</Badge>;
  if (status === "succeeded") return <Badge look="good">Succeeded</Badge>;
  if (status === "failed") return <Badge look="bad">Failed</Badge>;
  if (error?.code === "mass_removal") return <Badge look="warn">Removals held</Badge>;
  const isOfFiles = counts.failed > 0 && (!error || error.step !== null);
  return <Badge look="warn">{isOfFiles ? "Some files failed" : "Partly done"}</Badge>;
}

export const NotStarted = () => <Badge look="bad">Could not start</Badge>;

export function SourceStatus({ running, last_run: run, last_error: error }: Source) {
  if (running) return <Badge look="busy">Running</Badge>;
  if (error) return error.code === "process_died" ? <Badge look="bad">Failed</Badge> : <NotStarted />;
  return run ? <RunStatus {...run} /> : <Badge>Not run yet</Badge>;
}

/** What a run did, in a few words. Its own counts have an edit as one object ingested and one retracted. */
export function outcome({
  counts,
  changes,
  status,
}: Pick<RunSummary, "counts" | "changes" | "status">): string {
  const { ingested, duplicates, retracted, gone, updated, deleted, failed, skipped, unchanged } = counts;
  const hasChanges = changes && Object.values(changes).some(Boolean);
  const told = {
    ...(hasChanges ? changes : { ingested, "already known": duplicates, retracted, gone }),
    ...{ updated, deleted, failed, skipped, unchanged },
  };
  const parts = Object.entries(told).flatMap(([name, count]) =>
    count > 0 ? `${number(count)} ${name}` : [],
  );
  return (
    parts.join(", ") ||
    (status === "succeeded" ? "no files" : status === "running" ? "nothing yet" : "nothing done")
  );
}

/** Until the total is known, and after the last object, the bar claims no share. */
export function Progress({
  counts,
  total,
  waiting_for,
}: Pick<RunSummary, "counts" | "total" | "waiting_for">) {
  if (waiting_for) return <p role="status">Waiting for {waiting_for}</p>;
  const { listed, unchanged, ingested, duplicates, updated, skipped, failed } = counts;
  // An object may count both as ingested and as failed, but the listing is never far ahead of the work.
  const done = Math.min(listed, failed + unchanged + ingested + duplicates + updated + skipped);
  const hasShare = total !== undefined && done < total;
  return (
    <div class="progress">
      {hasShare ? (
        <progress key="share" aria-label="Progress" max={total} value={done} />
      ) : (
        <progress key="unknown" aria-label="Progress" />
      )}
      <span>
        {number(done)} of {number(total ?? listed)} listed
        {total === undefined ? " so far" : !hasShare && "; finishing"}
      </span>
    </div>
  );
}
