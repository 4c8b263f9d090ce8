import type { Commit } from "../ledger/graph/commit.js";
import { applyEdit, type Edit, type EditContext } from "./edits.js";

const BATCH_EDITS = 1000;
const BATCH_MS = 250;
/** Edits that come quickly wait longer, since one large commit writes far fewer pages than several small ones. */
const BUSY_EDITS = 50;
const BUSY_MS = 750;

/** The one place where a run commits. It gathers edits into transactions, and saves the manifest with each. */
export class Committer {
  readonly #waiting: Edit[] = [];
  #timer?: NodeJS.Timeout;

  constructor(
    private readonly context: EditContext,
    private readonly events: { committed(): void; failed(error: unknown): void },
  ) {}

  get runId(): number {
    return this.context.runId;
  }

  add(edit: Edit): void {
    if (this.#waiting.push(edit) >= BATCH_EDITS) return this.flush();
    this.#timer ??= setTimeout(() => {
      if (this.#waiting.length < BUSY_EDITS) this.#flushOnTime();
      else this.#timer = setTimeout(() => this.#flushOnTime(), BUSY_MS);
    }, BATCH_MS);
  }

  #flushOnTime(): void {
    try {
      this.flush();
    } catch {
      // `events.failed` has already stopped the run.
    }
  }

  /** Every edit so far is on disk when this returns. */
  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    if (this.#waiting.length === 0) return;
    this.commit((commit) => {
      for (const edit of this.#waiting.splice(0)) applyEdit(edit, commit, this.context);
    });
  }

  /** For a change to the whole graph, which is no object's edit. */
  commit(change: (commit: Commit) => void): void {
    const { ledger, runId, summary } = this.context;
    const { counts } = summary;
    const before = { ...counts };
    try {
      ledger.commit(runId, (commit) => {
        change(commit);
        commit.settle();
        counts.quads_added += commit.quads.added;
        counts.quads_removed += commit.quads.removed;
        ledger.runs.update(runId, summary.current(), { running: true });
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
