import type { RunSummary } from "../api.js";
import { number } from "../format.js";

const STATUS = {
  running: ["Running", "busy"],
  succeeded: ["Succeeded", "good"],
  partial: ["Some files failed", "warn"],
  failed: ["Failed", "bad"],
} as const;

export const RunStatus = ({ status }: Pick<RunSummary, "status">) => (
  <span class={`badge ${STATUS[status][1]}`}>{STATUS[status][0]}</span>
);

/** What a run did with the objects that it listed, in a few words. */
export function outcome({ counts, status }: Pick<RunSummary, "counts" | "status">): string {
  const parts = (
    [
      "ingested",
      "duplicates",
      "updated",
      "retracted",
      "gone",
      "deleted",
      "failed",
      "skipped",
      "unchanged",
    ] as const
  )
    .filter((name) => counts[name] > 0)
    .map((name) => `${number(counts[name])} ${name === "duplicates" ? "already known" : name}`);
  return (
    parts.join(", ") ||
    (status === "succeeded" ? "no files" : status === "running" ? "nothing yet" : "nothing done")
  );
}

/** The listing goes on while files are read, so the total may still grow. */
export function Progress({ counts, waiting_for }: Pick<RunSummary, "counts" | "waiting_for">) {
  if (waiting_for) return <p role="status">Waiting for {waiting_for}</p>;
  const { listed, unchanged, ingested, duplicates, updated, skipped, failed } = counts;
  // An object may count both as ingested and as failed.
  const done = Math.min(listed, Math.max(failed, unchanged + ingested + duplicates + updated + skipped));
  return (
    <div class="progress">
      <progress aria-label="Progress" max={listed || 1} value={done} />
      <span>
        {number(done)} of {number(listed)} listed so far
      </span>
    </div>
  );
}
