import { setImmediate } from "node:timers/promises";
import type { Position } from "../../ledger/graph/graph-view.js";
import { openView } from "../../ledger/graph/open-view.js";
import type { QueryLimits } from "../query-limits.js";
import { checkGraphName, prepareQuery } from "../query-text.js";
import { EMBEDDED_LIMIT, type GraphSize } from "../size-limit.js";
import type { Difference, QueryAnswer, QueryRequest, Store } from "../store.js";
import { Snapshot } from "../snapshot.js";
import { withView } from "../with-view.js";
import { QueryRunner } from "./query-runner.js";

export interface EmbeddedOptions {
  dataDir: string;
  limits: QueryLimits;
  sizeLimit?: GraphSize;
  warn?: (message: string) => void;
}

/** The ledger is this store's durable form, so the two cannot differ and nobody else writes to it. */
export class EmbeddedStore implements Store {
  readonly #dataDir: string;
  readonly #runner: QueryRunner;

  constructor({ dataDir, limits, sizeLimit = EMBEDDED_LIMIT, warn }: EmbeddedOptions) {
    this.#dataDir = dataDir;
    this.#runner = new QueryRunner({ dataDir, limits, sizeLimit }, warn);
  }

  async query(request: QueryRequest): Promise<QueryAnswer> {
    const query = prepareQuery(request);
    const body = await this.#runner.run(query, request.signal);
    return { form: query.form, mediaType: query.mediaType, body };
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- a ledger that cannot be opened rejects
  async publish(_signal: AbortSignal, onPublished?: (position: Position) => void): Promise<void> {
    onPublished?.(withView(this.#dataDir, (view) => view.head()));
  }

  async *export(graph?: string, signal?: AbortSignal): AsyncIterable<string[]> {
    if (graph !== undefined) checkGraphName(graph);
    const view = openView(this.#dataDir);
    let snapshot: Snapshot | undefined;
    try {
      snapshot = new Snapshot(view);
      // Copy it all before the first batch goes out: a consumer may block this thread, by writing to a full pipe.
      const batches = await snapshot.copy(() => view.quads(graph), signal);
      snapshot.thaw();
      for (const lines of batches) {
        await setImmediate();
        signal?.throwIfAborted();
        yield lines;
      }
    } finally {
      snapshot?.close();
      view.close();
    }
  }

  foreignFiles(): Promise<Map<string, string>> {
    return Promise.resolve(new Map<string, string>());
  }

  otherLedgers(): Promise<string[]> {
    return Promise.resolve([]);
  }

  async dropMarker(): Promise<void> {}

  async *differences(): AsyncIterable<Difference> {}

  async mend(): Promise<void> {}

  close(): Promise<void> {
    return this.#runner.close();
  }
}
