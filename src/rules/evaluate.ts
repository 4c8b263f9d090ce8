// Shows a part of the ledger to a new worker, which can be stopped, and asks it one question.
import { setImmediate } from "node:timers/promises";
import { messageOf, PermanentError, QuadmillError } from "../errors.js";
import type { Position } from "../ledger/graph/graph-view.js";
import { openView } from "../ledger/graph/open-view.js";
import type { Reads } from "../ledger/tables/readings.js";
import type { Remote } from "../rpc.js";
import { startWorker } from "../store/embedded/engine.js";
import { MAX_TIMER_MS } from "../store/query-limits.js";
import { EMBEDDED_LIMIT, fullness } from "../store/size-limit.js";
import { quadFilter, type Sight } from "./reads.js";
import type { WorkerCalls } from "./task.js";

export interface Evaluation {
  dataDir: string;
  reads: Reads;
  sight: Sight;
  /** It starts once the ledger has been read. */
  timeoutMs: number;
  signal: AbortSignal;
}

const workerFailed = (cause: unknown) =>
  new QuadmillError("rule_failed", `its worker failed: ${messageOf(cause)}`, { cause });

/** The answer, and the place in the change log that it is true of. */
export async function evaluate<Answer>(
  evaluation: Evaluation,
  ask: (calls: Remote<WorkerCalls>) => Promise<Answer>,
): Promise<{ answer: Answer; at: Position }> {
  const { timeoutMs, signal } = evaluation;
  signal.throwIfAborted();
  const engine = startWorker<WorkerCalls>("#dist/rules/worker.js", undefined, workerFailed);
  const abort = () => void engine.stop(signal.reason as Error);
  signal.addEventListener("abort", abort);
  let timer: NodeJS.Timeout | undefined;
  try {
    const at = await load(engine.calls, evaluation);
    const late = new QuadmillError("rule_timeout", `it was stopped after ${timeoutMs / 1000} s.`);
    timer = setTimeout(() => void engine.stop(late), Math.min(timeoutMs, MAX_TIMER_MS));
    return { answer: await ask(engine.calls), at };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
    await engine.stop(workerFailed("it was stopped"));
  }
}

async function load(calls: Remote<WorkerCalls>, { dataDir, reads, sight, signal }: Evaluation) {
  // Wait for the worker to start before the ledger is frozen.
  await calls.add([]);
  const isRead = quadFilter(reads, sight);
  const size = { quads: 0, chars: 0 };
  const view = openView(dataDir);
  try {
    view.freeze();
    const { sources, named } = view.graphs();
    for (const graph of [...sources, ...named].filter(sight.sees)) {
      for (const batch of view.quads(graph)) {
        const lines = batch.filter(isRead);
        size.quads += lines.length;
        for (const line of lines) size.chars += line.length;
        if (fullness(size, EMBEDDED_LIMIT) > 1) {
          const message =
            "it reads more than fits in a local Oxigraph. Have it name the properties that it needs.";
          throw new PermanentError("rule_too_large", message);
        }
        await (lines.length > 0 ? calls.add(lines) : setImmediate());
        signal.throwIfAborted();
      }
    }
    return view.head();
  } finally {
    view.close();
  }
}
