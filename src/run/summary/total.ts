// How many objects a run will come to. Its own listing is read only as fast as the work goes, so it tells too late.
import { withLinkedAbort } from "../../pipeline/linked-abort.js";
import { canBeArchive } from "../../storage/open.js";
import type { Manifest } from "../../workspace/manifest.js";
import type { PreparedSource } from "../start/prepare.js";

const AFTER_MS = 1000;
/** With fewer changes the listing is most of the run, and is not worth making twice. */
const MIN_SHARE_CHANGED = 0.05;

/** Counts a folder or a bucket with a second listing. Listing any other source would be reading it. */
export class TotalCounter {
  readonly #stopping = new AbortController();
  #hasBegun = false;
  #total?: number;

  constructor(
    private readonly source: PreparedSource,
    private readonly signal: AbortSignal,
  ) {}

  /** Undefined until it is known. Asking starts the count, once the run's work holds its listing back. */
  total({ ms, counts: { listed, unchanged } }: Manifest): number | undefined {
    const { settings, input, hints } = this.source;
    if (hints) return undefined;
    const isHeldBack = listed - unchanged >= Math.max(settings.concurrency, listed * MIN_SHARE_CHANGED);
    if (!this.#hasBegun && isHeldBack && ms > AFTER_MS && canBeArchive(input.root)) {
      this.#hasBegun = true;
      // The run's own listing reports any trouble.
      this.#count().catch(() => undefined);
    }
    return this.#total && Math.max(this.#total, listed);
  }

  stop(): void {
    this.#stopping.abort();
  }

  #count(): Promise<void> {
    return withLinkedAbort([this.signal, this.#stopping.signal], async ({ signal }) => {
      let total = 0;
      for await (const page of this.source.input.list(this.source.scope, signal)) total += page.length;
      this.#total = total;
    });
  }
}
