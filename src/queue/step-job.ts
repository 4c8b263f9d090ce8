// One step on one file, as a job: the executor that sends it, and what a worker does with it.
import type { CompiledStep, CompiledPipeline } from "../pipeline/compile/compiled.js";
import type { Attempt, Executor, Task, Work } from "../pipeline/executor.js";
import type { Statement } from "../rdf/statement.js";
import type { Dispatcher } from "./dispatcher.js";
import type { JobContext } from "./active-jobs.js";
import { packEach, type Payload, unpackEach } from "./payloads.js";
import type { Address } from "./protocol.js";

/** An object that should have a file's bytes. Whoever reads it must check the hash. */
export interface ObjectAddress extends Address {
  key: string;
}

export interface StepRequest {
  kind: "step";
  step: string;
  work: Work;
  places: ObjectAddress[];
  guarded: Payload[];
}

type StepReply = Omit<Attempt, "statements" | "dispose"> & { statements?: Payload[] };

/**
 * True if the step gives or takes a value that is never stored. Such a value must not reach Redis or object
 * storage, so the step is not sent to a worker.
 */
export function runsLocally(step: CompiledStep, { nodes }: CompiledPipeline): boolean {
  return nodes.some(({ id, storeValue }) => !storeValue && (id === step.id || step.after.includes(id)));
}

export function queueExecutor(
  dispatcher: Dispatcher,
  pipeline: CompiledPipeline,
  local: Executor,
  placesOf: (task: Task) => ObjectAddress[],
): Executor {
  const { transfer } = dispatcher;
  return {
    async execute(task, signal) {
      if (!task.places || runsLocally(task.step, pipeline)) return local.execute(task, signal);
      const { step, file, inputs, scope, reservedGraphs } = task;
      const request: StepRequest = {
        kind: "step",
        step: step.id,
        work: { file, inputs, scope, reservedGraphs },
        places: placesOf(task),
        guarded: await packEach(transfer.storage, task.guarded(), signal),
      };
      const { statements, ...attempt } = await dispatcher
        .send<StepReply>("steps", request, signal, { ask: task.ask, abandon: () => task.abandon?.() })
        .finally(() => transfer.discard(request.guarded, signal));
      if (!statements) return attempt;
      return {
        ...attempt,
        statements: unpackEach<Statement[]>(transfer.storage, statements, signal),
        dispose: () => transfer.discard(statements, signal),
      };
    },
  };
}

/** Runs the step as this worker compiled it, with the worker's own params and secrets. */
export async function performStep(
  request: StepRequest,
  { pipeline, transfer, ask, signal }: JobContext,
  executor: Executor,
  content: Task["content"],
): Promise<StepReply> {
  const step = pipeline.nodes.find(({ id }) => id === request.step)!;
  const guarded = () => unpackEach<Statement[]>(transfer, request.guarded, signal);
  const attempt = await executor.execute(
    { ...request.work, step, content, guarded, ask: ask as Task["ask"] },
    signal,
  );
  try {
    const { used, ms, failure, value, unread, statements } = attempt;
    // Mask secrets here: the run does not know the worker's, and the reply passes through Redis.
    const violations = step.role === "guard" && value ? (JSON.parse(value) as string[]) : undefined;
    return {
      ...{ used, ms },
      failure: failure && { ...failure, message: pipeline.mask(failure.message) },
      unread: unread?.map((each) => ({ ...each, message: pipeline.mask(each.message) })),
      value: violations ? JSON.stringify(violations.map((text) => pipeline.mask(text))) : value,
      statements: statements && (await packEach(transfer, statements, signal)),
    };
  } finally {
    await attempt.dispose?.();
  }
}
