import type { Commit } from "../ledger/graph/commit.js";
import type { Ledger } from "../ledger/ledger.js";
import type { Report } from "./summary/report.js";

const BATCH_EDITS = 1000;
const BATCH_MS = 250;

/** Gathers a run's edits into transactions of many files. The manifest is saved with each, in case of a kill. */
export class Committer {
  readonly #waiting: ((commit: Commit) => void)[] = [];
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly ledger: Ledger,
    private readonly runId: number,
    private readonly report: Report,
    private readonly events: { committed(): void; failed(error: unknown): void },
  ) {}

  add(edit: (commit: Commit) => void): void {
    if (this.#waiting.push(edit) >= BATCH_EDITS) return this.flush();
    this.#timer ??= setTimeout(() => {
      try {
        this.flush();
      } catch {
        // The run has been told, and stops.
      }
    }, BATCH_MS);
  }

  /** Every edit so far is on disk when this returns. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#waiting.length === 0) return;
    const { counts } = this.report;
    const before = { ...counts };
    try {
      this.ledger.commit(this.runId, (commit) => {
        for (const edit of this.#waiting.splice(0)) edit(commit);
        counts.quads_added += commit.quads.added;
        counts.quads_removed += commit.quads.removed;
        this.ledger.runs.update(this.runId, this.report.current(), { running: true });
      });
    } catch (error) {
      this.#waiting.length = 0;
      Object.assign(counts, before);
      this.events.failed(error);
      throw error;
    }
    this.events.committed();
  }
}
