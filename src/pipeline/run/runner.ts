import { Cache, type CacheOptions } from "./cache.js";
import type { CompiledPipeline } from "../compile/compiled.js";
import type { Runner } from "../contract.js";
import type { DeskContext } from "./desk.js";
import type { Executor } from "../executor.js";
import { Gate } from "./gate.js";
import { withLinkedAbort } from "../linked-abort.js";
import type { Meter } from "./meter.js";
import { predict } from "./predict.js";
import type { StepFailure } from "./results.js";
import { SubjectRun } from "./file-run.js";

export { memoryResults } from "./memory-results.js";

export interface RunnerOptions extends CacheOptions, Omit<DeskContext, "meters"> {
  executor: Executor;
}

export function createRunner(pipeline: CompiledPipeline, options: RunnerOptions): Runner {
  const cache = new Cache(options);
  const context = { ...options, pipeline, cache, meters: new Map<string, Meter>() };
  /** Copies of one file take turns, so that the later ones find the results of the first. */
  const inFlight = new Map<string, { turns: Gate; gaveUp: Map<string, StepFailure> }>();

  return {
    async run(subject, signal) {
      signal.throwIfAborted();
      if (pipeline.nodes.length === 0) return [];
      const file = inFlight.get(subject.sha256) ?? {
        turns: new Gate(1),
        gaveUp: new Map<string, StepFailure>(),
      };
      inFlight.set(subject.sha256, file);
      try {
        return await withLinkedAbort([signal], (controller) =>
          file.turns.run(controller.signal, () =>
            new SubjectRun(context, subject, file.gaveUp, controller).outcomes(),
          ),
        );
      } finally {
        if (file.turns.idle) inFlight.delete(subject.sha256);
      }
    },

    predict: (subject) => predict(pipeline, cache, subject),
  };
}
