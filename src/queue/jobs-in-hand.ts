// The jobs that a worker is doing. Each goes on for as long as its run wants it, whatever becomes of Redis.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import type { ArchiveStorage } from "../storage/storage.js";
import { Asker } from "./asking.js";
import type { Connection } from "./connection.js";
import { pack, type Parcel, unpack } from "./parcels.js";
import { type Address, type JobData, packError, type Progress, type ToRun } from "./protocol.js";

/** A run that has not been listening for this many ticks has died. Fewer, and it may only be reconnecting. */
const UNHEARD_TICKS = 5;

export interface Assignment {
  pipeline: CompiledPipeline;
  transfer: ArchiveStorage;
  ask: (question: unknown) => Promise<unknown>;
  signal: AbortSignal;
}

export interface Duties<Request> {
  /** This worker, in messages. */
  name: string;
  log: Logger;
  storageAt(address: Address): ArchiveStorage;
  /** Resolves to the reply. It must do no harm to do a request twice. */
  perform(request: Request, assignment: Assignment): Promise<unknown>;
}

interface Held {
  tell(progress: Progress): Promise<boolean>;
  controller: AbortController;
  asker: Asker;
  unheardTicks: number;
}

export class JobsInHand<Request> {
  /** By take. */
  readonly #held = new Map<string, Held>();

  constructor(
    private readonly connection: Connection,
    /** This worker's own. */
    private readonly channel: string,
    private readonly duties: Duties<Request>,
  ) {}

  get empty(): boolean {
    return this.#held.size === 0;
  }

  /** Never rejects: a failure is a reply, and the run decides what is tried again. */
  async take(job: string, data: JobData, pipeline: CompiledPipeline): Promise<void> {
    const { name, log } = this.duties;
    const take = randomUUID();
    const controller = new AbortController();
    const { signal } = controller;
    setMaxListeners(0, signal);
    const tell = (progress: Progress) => this.connection.publish<ToRun>(data.run, { job, take, ...progress });
    const asker = new Asker((asked) => void tell({ type: "ask", asked }), signal);
    try {
      // The job of a run that was killed is dropped.
      if (!(await tell({ type: "took", channel: this.channel }))) return;
      this.#held.set(take, { tell, controller, asker, unheardTicks: 0 });
      const transfer = this.duties.storageAt(data.transfer);
      const request = await unpack<Request>(transfer, data.request, signal);
      const ask = (question: unknown) => asker.ask(transfer, question);
      const reply = await this.duties.perform(request, { pipeline, transfer, ask, signal });
      // Not awaited: a server that is down must not keep a stopping worker waiting. The run asks again.
      void tell({ type: "done", reply: await pack(transfer, reply, signal) });
    } catch (caught) {
      if (signal.aborted) return;
      const error = packError(caught);
      const message = pipeline.mask(error.message);
      log.warn({ job, code: error.code }, message);
      void tell({ type: "failed", error: { ...error, message: `On the worker ${name}: ${message}` } });
    } finally {
      this.#held.delete(take);
    }
  }

  cancel(take: string): void {
    this.#held.get(take)?.controller.abort();
  }

  answered(take: string, number: number, answer: Parcel): void {
    this.#held.get(take)?.asker.answered(number, answer);
  }

  /** Tells each job's run that it is here, so that it is not sent again. */
  tick(): void {
    for (const held of this.#held.values()) {
      held.asker.repeat();
      void held.tell({ type: "holding" }).then((heard) => {
        held.unheardTicks = heard ? 0 : held.unheardTicks + 1;
        if (held.unheardTicks >= UNHEARD_TICKS) held.controller.abort();
      });
    }
  }
}
