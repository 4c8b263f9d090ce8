// The entry of the daemon's ingestion process. A large commit blocks its thread for seconds, and HTTP must not wait.
import { setTimeout } from "node:timers/promises";
import { Refusal } from "../errors.js";
import { open } from "../library/open.js";
import { connect } from "../rpc.js";
import type { Quadmill } from "../workspace/api.js";
import type { IngesterCalls, IngesterEvents } from "./ingester.js";

const PROGRESS_EVERY_MS = 250;

const FEED_EVERY_MS = 30_000;

const runs = new Map<string, AbortController>();
let quadmill: Quadmill | undefined;

const calls: IngesterCalls = {
  async open(config, { validate }) {
    quadmill = await open(config, { warn: (message) => void daemon.warn.asEvent(message) });
    const problems = validate ? (await quadmill.validate()).problems : [];
    if (problems.length > 0) throw new Refusal("invalid_config", problems.join("\n"));
    if (config.outputs?.length) void feedBetweenRuns(quadmill);
  },

  async run(source, asked) {
    const controller = new AbortController();
    runs.set(source, controller);
    let sentAt = -Infinity;
    try {
      return await quadmill!.ingest({
        source,
        ...asked,
        signal: controller.signal,
        onProgress(manifest) {
          if (performance.now() - sentAt < PROGRESS_EVERY_MS) return;
          sentAt = performance.now();
          void daemon.progress.asEvent({ ...manifest, errors: [], warnings: [] });
        },
      });
    } finally {
      runs.delete(source);
    }
  },

  abort: (source) => runs.get(source)?.abort(),

  awaitChanges: (source) => quadmill!.awaitChanges(source),

  async close() {
    await quadmill?.close().catch(() => undefined);
    process.exit(0);
  },
};
const daemon = connect<IngesterEvents>(process, calls);

/** So that an output that is new, or back, need not wait for a schedule. */
async function feedBetweenRuns(opened: Quadmill): Promise<void> {
  for (;;) {
    if (runs.size === 0) await opened.feedOutputs().catch(() => undefined);
    await setTimeout(FEED_EVERY_MS);
  }
}

// The daemon was killed. Exit at once: the ledger is safe at any moment, and the next daemon needs our locks.
process.on("disconnect", () => process.exit(1));

// Ctrl-C and service managers signal every process of the group. This one only stops its runs; the daemon ends it.
for (const name of ["SIGINT", "SIGTERM"])
  process.on(name, () => runs.forEach((controller) => controller.abort()));
process.on("SIGHUP", () => undefined);
