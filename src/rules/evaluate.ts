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

/** Hands over the N-Quads lines that the worker is to see. */
export type Input<At> = (add: (nquads: string[]) => Promise<void>) => Promise<At>;

export interface Evaluation<At> {
  input: Input<At>;
  /** It starts once the input has been read. */
  timeoutMs: number;
  signal: AbortSignal;
}

const workerFailed = (cause: unknown) =>
  new QuadmillError("rule_failed", `its worker failed: ${messageOf(cause)}`, { cause });

/** The answer, and what the input resolved to. */
export async function evaluate<Answer, At>(
  { input, timeoutMs, signal }: Evaluation<At>,
  ask: (calls: Remote<WorkerCalls>) => Promise<Answer>,
): Promise<{ answer: Answer; at: At }> {
  signal.throwIfAborted();
  const engine = startWorker<WorkerCalls>("#dist/rules/worker.js", undefined, workerFailed);
  const abort = () => void engine.stop(signal.reason as Error);
  signal.addEventListener("abort", abort);
  let timer: NodeJS.Timeout | undefined;
  try {
    const at = await load(engine.calls, input, signal);
    const late = new QuadmillError("rule_timeout", `it was stopped after ${timeoutMs / 1000} s.`);
    timer = setTimeout(() => void engine.stop(late), Math.min(timeoutMs, MAX_TIMER_MS));
    return { answer: await ask(engine.calls), at };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", abort);
    await engine.stop(workerFailed("it was stopped"));
  }
}

async function load<At>(calls: Remote<WorkerCalls>, input: Input<At>, signal: AbortSignal): Promise<At> {
  // Wait for the worker to start before the ledger is frozen.
  await calls.add([]);
  const size = { quads: 0, chars: 0 };
  return input(async (lines) => {
    size.quads += lines.length;
    for (const line of lines) size.chars += line.length;
    if (fullness(size, EMBEDDED_LIMIT) > 1) {
      const message =
        "it reads more than fits in a local Oxigraph. Have it name the properties that it needs.";
      throw new PermanentError("rule_too_large", message);
    }
    await (lines.length > 0 ? calls.add(lines) : setImmediate());
    signal.throwIfAborted();
  });
}

/** The quads that a rule reads. Resolves to the place in the change log that they are true of. */
export const fromLedger =
  (dataDir: string, reads: Reads, sight: Sight): Input<Position> =>
  async (add) => {
    const isRead = quadFilter(reads, sight);
    const view = openView(dataDir);
    try {
      view.freeze();
      const { sources, named } = view.graphs();
      for (const graph of [...sources, ...named].filter(sight.sees))
        for (const batch of view.quads(graph)) await add(batch.filter(isRead));
      return view.head();
    } finally {
      view.close();
    }
  };
