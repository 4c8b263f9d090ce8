import { setImmediate } from "node:timers/promises";
import { openView } from "../../ledger/graph/open-view.js";
import type { QueryLimits } from "../query-limits.js";
import { checkGraphName, prepareQuery } from "../query-text.js";
import { EMBEDDED_LIMIT, type GraphSize } from "../size-limit.js";
import type { QueryAnswer, QueryRequest, Store } from "../store.js";
import { Snapshot } from "../snapshot.js";
import { type OneShot, QueryRunner } from "./query-runner.js";

export interface EmbeddedOptions {
  dataDir: string;
  limits: QueryLimits;
  sizeLimit?: GraphSize;
  warn?: (message: string) => void;
  oneShot?: OneShot;
}

/** Oxigraph in memory. It needs no follower: it stores nothing itself, and reads the ledger before each query. */
export class EmbeddedStore implements Store {
  readonly #dataDir: string;
  readonly #runner: QueryRunner;

  constructor({ dataDir, limits, sizeLimit = EMBEDDED_LIMIT, warn, oneShot }: EmbeddedOptions) {
    this.#dataDir = dataDir;
    this.#runner = new QueryRunner({ dataDir, limits, sizeLimit }, warn, oneShot);
  }

  async query(request: QueryRequest): Promise<QueryAnswer> {
    const query = prepareQuery(request);
    const body = await this.#runner.run(query, request.signal);
    return { form: query.form, mediaType: query.mediaType, body };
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

  close(): Promise<void> {
    return this.#runner.close();
  }
}
