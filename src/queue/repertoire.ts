// The pipelines that a worker has, and whether one of them is the one that a run wants.
import { messageOf } from "../errors.js";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import { oneLine } from "../pipeline/failure.js";
import { type Identity, identityOf, keyOf } from "./protocol.js";

/** How long a refusal stands before the worker looks at its plug-ins again. */
const REFUSAL_MS = 15_000;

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

export interface RepertoireOptions {
  compile(name: string): Promise<CompiledPipeline>;
  /** Starts to take the pipeline's jobs, and gives the way to stop. */
  serve(pipeline: CompiledPipeline): () => void;
  refused(wanted: Identity, why: string): void;
}

export class Repertoire {
  readonly #served = new Map<string, { key: string; stop(): void }>();
  readonly #judged = new Map<string, Promise<string | undefined>>();

  constructor(private readonly options: RepertoireOptions) {}

  /** It takes the place of the last of its name, whose plug-ins are no longer the ones on disk. */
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
    if (!this.#judged.has(key)) {
      const judged = this.#judge(wanted);
      this.#judged.set(key, judged);
      void judged.then(() => setTimeout(() => this.#judged.delete(key), REFUSAL_MS).unref());
    }
    return this.#judged.get(key);
  }

  /** Compiles afresh, as each run does, so that a plug-in that was edited on both sides needs no restart. */
  async #judge(wanted: Identity): Promise<string | undefined> {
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
