// The jobs that a worker is doing. Each continues until its run cancels it or dies, even if Redis goes down.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import type { Logger } from "pino";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import type { ArchiveStorage } from "../storage/storage.js";
import { QuestionClient } from "./questions.js";
import type { Connection } from "./connection.js";
import { pack, type Payload, unpack } from "./payloads.js";
import { type Address, type JobData, packError, type Progress, type ToRun } from "./protocol.js";

/** A run that has not been listening for this many ticks has died. After fewer, it may only be reconnecting. */
const UNHEARD_TICKS = 5;

export interface JobContext {
  pipeline: CompiledPipeline;
  transfer: ArchiveStorage;
  ask: (question: unknown) => Promise<unknown>;
  signal: AbortSignal;
}

export interface JobHandler<Request> {
  /** This worker's name, for messages. */
  name: string;
  log: Logger;
  storageAt(address: Address): ArchiveStorage;
  /** Resolves to the reply. Must be idempotent: a request may be delivered twice. */
  perform(request: Request, context: JobContext): Promise<unknown>;
}

interface ActiveJob {
  tell(progress: Progress): Promise<boolean>;
  controller: AbortController;
  client: QuestionClient;
  unheardTicks: number;
}

export class ActiveJobs<Request> {
  /** By delivery. */
  readonly #active = new Map<string, ActiveJob>();

  constructor(
    private readonly connection: Connection,
    /** The channel that only this worker listens to. */
    private readonly channel: string,
    private readonly handler: JobHandler<Request>,
  ) {}

  get empty(): boolean {
    return this.#active.size === 0;
  }

  /** Never rejects: a failure is a reply, and the run decides what is tried again. */
  async run(job: string, data: JobData, pipeline: CompiledPipeline): Promise<void> {
    const { name, log } = this.handler;
    const delivery = randomUUID();
    const controller = new AbortController();
    const { signal } = controller;
    setMaxListeners(0, signal);
    const tell = (progress: Progress) =>
      this.connection.publish<ToRun>(data.run, { job, delivery, ...progress });
    const client = new QuestionClient((asked) => void tell({ type: "ask", asked }), signal);
    try {
      // If no one is listening, the run was killed, and its job is dropped.
      if (!(await tell({ type: "started", channel: this.channel }))) return;
      this.#active.set(delivery, { tell, controller, client, unheardTicks: 0 });
      const transfer = this.handler.storageAt(data.transfer);
      const request = await unpack<Request>(transfer, data.request, signal);
      const ask = (question: unknown) => client.ask(transfer, question);
      const reply = await this.handler.perform(request, { pipeline, transfer, ask, signal });
      // Not awaited, so that a worker can stop while Redis is down. If the reply is lost, the run sends the
      // job again.
      void tell({ type: "done", reply: await pack(transfer, reply, signal) });
    } catch (caught) {
      if (signal.aborted) return;
      const error = packError(caught);
      const message = pipeline.mask(error.message);
      log.warn({ job, code: error.code }, message);
      void tell({ type: "failed", error: { ...error, message: `On the worker ${name}: ${message}` } });
    } finally {
      this.#active.delete(delivery);
    }
  }

  cancel(delivery: string): void {
    this.#active.get(delivery)?.controller.abort();
  }

  answered(delivery: string, number: number, answer: Payload): void {
    this.#active.get(delivery)?.client.answered(number, answer);
  }

  /**
   * Sends a heartbeat for each job. BullMQ's locks cannot replace these. A heartbeat stops the run from
   * sending a job again after Redis has lost it, and a heartbeat that no one hears shows that the run has
   * died.
   */
  tick(): void {
    for (const active of this.#active.values()) {
      active.client.repeat();
      void active.tell({ type: "heartbeat" }).then((heard) => {
        active.unheardTicks = heard ? 0 : active.unheardTicks + 1;
        if (active.unheardTicks >= UNHEARD_TICKS) active.controller.abort();
      });
    }
  }
}
