// The pipelines that a worker serves, and whether one of them matches the pipeline that a run wants.
import { messageOf } from "../errors.js";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import { oneLine } from "../pipeline/failure.js";
import { type Identity, identityOf, keyOf } from "./protocol.js";
import { timing } from "./timing.js";

function difference(wanted: Identity, own: Identity): string | undefined {
  if (own.release !== wanted.release)
    return `it is Quadmill ${own.release}, and the run is ${wanted.release}.`;
  if (own.id !== wanted.id)
    return `its pipeline "${own.pipeline}" is ${own.id.slice(0, 17)}: a step, a param or a plug-in differs.`;
  if (own.configId !== wanted.configId)
    return `its pipeline "${own.pipeline}" has other limits, retries or settings.`;
  if (own.code !== wanted.code)
    return `a plug-in of its pipeline "${own.pipeline}" has the same version, but other code.`;
  return undefined;
}

export interface ServedPipelinesOptions {
  compile(name: string): Promise<CompiledPipeline>;
  /** Starts taking the pipeline's jobs. Returns a function that stops that. */
  serve(pipeline: CompiledPipeline): () => void;
  refused(wanted: Identity, why: string): void;
}

export class ServedPipelines {
  readonly #served = new Map<string, { key: string; stop(): void }>();
  readonly #checked = new Map<string, Promise<string | undefined>>();

  constructor(private readonly options: ServedPipelinesOptions) {}

  /** Replaces an earlier pipeline of the same name, whose plug-ins have since changed on disk. */
  add(pipeline: CompiledPipeline): void {
    const key = keyOf(identityOf(pipeline));
    const earlier = this.#served.get(pipeline.name);
    if (earlier?.key === key) return;
    earlier?.stop();
    this.#served.set(pipeline.name, { key, stop: this.options.serve(pipeline) });
  }

  /** Why the worker will not take this identity's jobs, or undefined if it does. */
  async refusalOf(wanted: Identity): Promise<string | undefined> {
    const key = keyOf(wanted);
    if (this.#served.get(wanted.pipeline)?.key === key) return undefined;
    if (!this.#checked.has(key)) {
      const checked = this.#check(wanted);
      this.#checked.set(key, checked);
      void checked.then(() => setTimeout(() => this.#checked.delete(key), timing.refusalMs).unref());
    }
    return this.#checked.get(key);
  }

  /**
   * Compiles again, as each run does, so that a worker needs no restart after a plug-in is edited on both
   * sides.
   */
  async #check(wanted: Identity): Promise<string | undefined> {
    let why: string | undefined;
    try {
      const pipeline = await this.options.compile(wanted.pipeline);
      why = difference(wanted, identityOf(pipeline));
      if (why === undefined) this.add(pipeline);
    } catch (error) {
      why = oneLine(messageOf(error));
    }
    if (why !== undefined) this.options.refused(wanted, why);
    return why;
  }
}
