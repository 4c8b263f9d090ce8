// A run's end of the queue. The run remembers each job until it has the reply, so Redis needs no persistence.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { messageOf, QuadmillError } from "../errors.js";
import { QuestionServer } from "./questions.js";
import { WorkerRegistry } from "./worker-registry.js";
import { Connection } from "./connection.js";
import { pack, type Payload, unpack } from "./payloads.js";
import { EVERY_WORKER, LANES, PREFIX, queueName, unpackError } from "./protocol.js";
import type { Identity, JobData, Lane, Progress, Delivery, ToRun, ToWorkers } from "./protocol.js";
import type { Transfer } from "./transfer.js";
import { timing } from "./timing.js";

/**
 * A job whose worker is lost this many times may be what kills the workers. The run counts, because BullMQ's
 * own count is lost when Redis restarts.
 */
const MAX_DELIVERIES = 5;
const CLOSE_MS = 1000;

/** What a worker may need from the run while it does a job. */
export interface JobHooks {
  ask(question: never): Promise<unknown>;
  /** Called when the job's worker is gone, to free what was reserved for it. */
  abandon(): void;
}

interface OpenJob {
  hooks?: JobHooks;
  signal: AbortSignal;
  current?: { delivery: string; channel: string; server?: QuestionServer };
  lane: Lane;
  data: JobData;
  deliveries: number;
  /** Ticks since the job was sent, or since the last message from its worker. */
  silentTicks: number;
  /** Redis did not have the job at the last check. */
  missed: boolean;
  resolve(reply: Payload): void;
  reject(error: unknown): void;
}

export interface DispatcherOptions {
  url: string;
  identity: Identity;
  transfer: Transfer;
  /** Called with a notice for the user, when the run can only wait. */
  waiting: (what: string) => void;
}

export class Dispatcher {
  readonly transfer: Transfer;
  readonly #run = randomUUID();
  readonly #open = new Map<string, OpenJob>();
  readonly #withdrawals = new Set<Promise<unknown>>();
  readonly #workers: WorkerRegistry;
  #connection!: Connection;
  #queues!: Record<Lane, Queue<JobData>>;
  #timer?: NodeJS.Timeout;
  #sent = 0;
  #checking = false;
  /** Why Redis refused the last job, if it did. */
  #refusal?: string;

  private constructor(private readonly options: DispatcherOptions) {
    this.transfer = options.transfer;
    this.#workers = new WorkerRegistry(options.identity, options.waiting);
  }

  static async open(options: DispatcherOptions): Promise<Dispatcher> {
    const self = new Dispatcher(options);
    self.#connection = await Connection.open<ToRun>(options.url, [self.#run], (message) =>
      self.#receive(message),
    );
    const queueOf = (lane: Lane) =>
      new Queue<JobData>(queueName(options.identity, lane), {
        connection: self.#connection.client,
        prefix: PREFIX,
        defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
        streams: { events: { maxLen: 100 } },
        // A lost connection shows in `#tick`, and a refused job in `#add`.
      }).on("error", () => {});
    self.#queues = Object.fromEntries(LANES.map((lane) => [lane, queueOf(lane)])) as never;
    self.#timer = setInterval(() => self.#tick(), timing.tickMs);
    self.#callRoll();
    return self;
  }

  get waitingFor(): string | undefined {
    return this.#open.size > 0 ? this.#workers.waitingFor : undefined;
  }

  /** Resolves to a worker's reply, however long that takes, or rejects with what the worker threw. */
  async send<Reply>(lane: Lane, request: unknown, signal: AbortSignal, hooks?: JobHooks): Promise<Reply> {
    const { storage, address } = this.transfer;
    const id = `${this.#run}-${this.#sent++}`;
    const data = { run: this.#run, transfer: address, request: await pack(storage, request, signal) };
    const payloads = [data.request];
    const abort = () => this.#withdraw(id, signal.reason);
    try {
      signal.throwIfAborted();
      signal.addEventListener("abort", abort);
      const reply = await new Promise<Payload>((resolve, reject) => {
        const job = {
          lane,
          data,
          hooks,
          signal,
          deliveries: 0,
          silentTicks: 0,
          missed: false,
          resolve,
          reject,
        };
        this.#open.set(id, job);
        void this.#add(id, job);
      });
      payloads.push(reply);
      return await unpack<Reply>(storage, reply, signal);
    } finally {
      signal.removeEventListener("abort", abort);
      this.#open.get(id)?.current?.server?.forgetBelow(Infinity);
      this.#open.delete(id);
      await this.transfer.discard(payloads, signal);
    }
  }

  /** To be called once every `send` has settled. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    const closed = Promise.all([...this.#withdrawals]).then(() =>
      Promise.allSettled(Object.values(this.#queues).map((queue) => queue.close())),
    );
    if (this.#connection.up) await Promise.race([closed, sleep(CLOSE_MS, undefined, { ref: false })]);
    this.#connection.close();
  }

  /** BullMQ ignores an id that it already has, so this is safe to repeat. */
  async #add(id: string, job: OpenJob): Promise<void> {
    Object.assign(job, { silentTicks: 0, missed: false });
    this.#refusal = await this.#queues[job.lane].add(job.lane, job.data, { jobId: id }).then(
      () => undefined,
      (error: unknown) => messageOf(error),
    );
  }

  #withdraw(id: string, reason: unknown): void {
    const job = this.#open.get(id);
    if (!job) return;
    this.#open.delete(id);
    job.reject(reason);
    const told = Promise.allSettled([this.#queues[job.lane].remove(id), this.#endDelivery(job)]);
    this.#withdrawals.add(told);
    void told.then(() => this.#withdrawals.delete(told));
  }

  async #endDelivery(job: OpenJob): Promise<void> {
    const { current } = job;
    if (!current) return;
    job.current = undefined;
    current.server?.forgetBelow(Infinity);
    job.hooks?.abandon();
    await this.#publish(current.channel, { type: "cancel", delivery: current.delivery });
  }

  #receive(message: ToRun): void {
    if (message.type === "present") return this.#workers.record(message.worker, message.refusal);
    const job = this.#open.get(message.job);
    if (job && message.type === "started" && job.current?.delivery !== message.delivery) {
      void this.#endDelivery(job);
      const { hooks, signal } = job;
      const server = hooks && new QuestionServer(this.transfer, (question) => hooks.ask(question), signal);
      job.current = { delivery: message.delivery, channel: message.channel, server };
      job.deliveries++;
    }
    if (job?.current?.delivery === message.delivery) this.#follow(job, message);
    else void this.#publish(EVERY_WORKER, { type: "cancel", delivery: message.delivery });
  }

  #follow(job: OpenJob, message: Delivery & Progress): void {
    const { delivery, channel, server } = job.current!;
    Object.assign(job, { silentTicks: 0, missed: false });
    if (job.deliveries > MAX_DELIVERIES) {
      const text = `${MAX_DELIVERIES} workers in turn took it and never answered. See their logs; the next run tries again.`;
      this.#withdraw(message.job, new QuadmillError("worker_lost", text));
    } else if (message.type === "done") job.resolve(message.reply);
    else if (message.type === "failed") job.reject(unpackError(message.error));
    else if (message.type === "ask") {
      const { number } = message.asked;
      server?.answer(message.asked).then(
        (answer) => answer && this.#publish(channel, { type: "answer", delivery, number, answer }),
        (error: unknown) => job.current?.delivery === delivery && this.#withdraw(message.job, error),
      );
    }
  }

  #tick(): void {
    if (this.#open.size === 0) return;
    const { up, where } = this.#connection;
    const trouble = up ? this.#refusal && `refuses jobs: ${this.#refusal}` : "cannot be reached.";
    this.#workers.check(trouble && `the queue at ${where}, which ${trouble}`);
    if (!up) return;
    this.#callRoll();
    if (this.#checking) return;
    this.#checking = true;
    const checks = [...this.#open].map(([id, job]) => this.#resendIfLost(id, job));
    void Promise.allSettled(checks).then(() => (this.#checking = false));
  }

  /**
   * BullMQ gives a dead worker's job to another worker. It cannot help when Redis has lost a job or a reply,
   * so this adds such a job again. A worker's heartbeats show that a lost job is still being done.
   */
  async #resendIfLost(id: string, job: OpenJob): Promise<void> {
    if (++job.silentTicks < 3) return;
    if (job.silentTicks * timing.tickMs > timing.lockMs) void this.#endDelivery(job);
    const exists = await this.#connection.client.exists(this.#queues[job.lane].toKey(id));
    // The reply comes on the other connection, and may still be on its way. So wait for a second miss.
    if (!exists && job.missed && this.#open.has(id)) await this.#add(id, job);
    else job.missed = !exists;
  }

  #callRoll(): void {
    void this.#publish(EVERY_WORKER, { type: "roll_call", run: this.#run, identity: this.options.identity });
  }

  #publish(channel: string, message: ToWorkers): Promise<boolean> {
    return this.#connection.publish(channel, message);
  }
}
