// One step on one file, as a job: the executor that sends it, and what a worker does with it.
import type { CompiledNode, CompiledPipeline } from "../pipeline/compile/compiled.js";
import type { Attempt, Executor, Task, Work } from "../pipeline/executor.js";
import type { Statement } from "../rdf/statement.js";
import type { Dispatcher } from "./dispatcher.js";
import type { Assignment } from "./jobs-in-hand.js";
import { packEach, type Parcel, unpackEach } from "./parcels.js";
import type { Address } from "./protocol.js";

/** An object that should hold a file's bytes. Whoever reads it checks the hash. */
export interface Whereabouts extends Address {
  key: string;
}

export interface StepRequest {
  kind: "step";
  node: string;
  work: Work;
  places: Whereabouts[];
  guarded: Parcel[];
}

type StepReply = Omit<Attempt, "statements" | "dispose"> & { statements?: Parcel[] };

/** A value that is never stored must not reach Redis or object storage, on its way out of a step or into one. */
export function staysHere(node: CompiledNode, { nodes }: CompiledPipeline): boolean {
  return nodes.some(({ id, storeValue }) => !storeValue && (id === node.id || node.after.includes(id)));
}

export function queueExecutor(
  dispatcher: Dispatcher,
  pipeline: CompiledPipeline,
  local: Executor,
  placesOf: (task: Task) => Whereabouts[],
): Executor {
  const { transfer } = dispatcher;
  return {
    async execute(task, signal) {
      if (staysHere(task.node, pipeline)) return local.execute(task, signal);
      const { node, file, inputs, scope, reservedGraphs } = task;
      const request: StepRequest = {
        kind: "step",
        node: node.id,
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

/** The node, with its params and secrets, is the worker's own. */
export async function performStep(
  request: StepRequest,
  { pipeline, transfer, ask, signal }: Assignment,
  executor: Executor,
  content: Task["content"],
): Promise<StepReply> {
  const node = pipeline.nodes.find(({ id }) => id === request.node)!;
  const guarded = () => unpackEach<Statement[]>(transfer, request.guarded, signal);
  const attempt = await executor.execute(
    { ...request.work, node, content, guarded, ask: ask as Task["ask"] },
    signal,
  );
  try {
    const { used, ms, failure, value, statements } = attempt;
    // The run would mask its own secrets, but these are the worker's, and Redis comes first.
    const violations = node.role === "guard" && value ? (JSON.parse(value) as string[]) : undefined;
    return {
      ...{ used, ms },
      failure: failure && { ...failure, message: pipeline.mask(failure.message) },
      value: violations ? JSON.stringify(violations.map((text) => pipeline.mask(text))) : value,
      statements: statements && (await packEach(transfer, statements, signal)),
    };
  } finally {
    await attempt.dispose?.();
  }
}
