// A run's end of the queue. It keeps each job until it has the reply, so Redis need not keep anything.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Queue } from "bullmq";
import { messageOf, QuadmillError } from "../errors.js";
import { Answerer } from "./asking.js";
import { Attendance } from "./attendance.js";
import { Connection } from "./connection.js";
import { pack, type Parcel, unpack } from "./parcels.js";
import { EVERY_WORKER, LANES, LOCK_MS, PREFIX, queueName, TICK_MS, unpackError } from "./protocol.js";
import type { Identity, JobData, Lane, Progress, Take, ToRun, ToWorkers } from "./protocol.js";
import type { Transfer } from "./transfer.js";

/** A job that is lost this often may be what kills its workers. */
const MAX_TAKES = 5;
const FAREWELL_MS = 1000;

/** What a job needs of the run while it is being done. */
export interface Service {
  ask(question: never): Promise<unknown>;
  /** Its worker is gone. */
  abandon(): void;
}

interface OpenJob {
  service?: Service;
  signal: AbortSignal;
  current?: { take: string; channel: string; answerer?: Answerer };
  lane: Lane;
  data: JobData;
  takes: number;
  /** Ticks since it was sent, or since a worker said that it holds it. */
  silentTicks: number;
  /** Redis did not have it at the last look. */
  missed: boolean;
  resolve(reply: Parcel): void;
  reject(error: unknown): void;
}

export interface DispatcherOptions {
  url: string;
  identity: Identity;
  transfer: Transfer;
  /** Hears what the run is waiting for, when nothing can be done. */
  waiting: (what: string) => void;
}

export class Dispatcher {
  readonly transfer: Transfer;
  readonly #run = randomUUID();
  readonly #open = new Map<string, OpenJob>();
  readonly #withdrawals = new Set<Promise<unknown>>();
  readonly #attendance: Attendance;
  #connection!: Connection;
  #queues!: Record<Lane, Queue<JobData>>;
  #timer?: NodeJS.Timeout;
  #sent = 0;
  #looking = false;
  /** Why Redis refused the last job, if it did. */
  #refusal?: string;

  private constructor(private readonly options: DispatcherOptions) {
    this.transfer = options.transfer;
    this.#attendance = new Attendance(options.identity, options.waiting);
  }

  static async open(options: DispatcherOptions): Promise<Dispatcher> {
    const self = new Dispatcher(options);
    self.#connection = await Connection.open<ToRun>(options.url, [self.#run], (message) =>
      self.#hear(message),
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
    self.#timer = setInterval(() => self.#tick(), TICK_MS);
    self.#callRoll();
    return self;
  }

  get waitingFor(): string | undefined {
    return this.#open.size > 0 ? this.#attendance.waitingFor : undefined;
  }

  /** Resolves to a worker's reply, however long that takes, or rejects with what the worker threw. */
  async send<Reply>(lane: Lane, request: unknown, signal: AbortSignal, service?: Service): Promise<Reply> {
    const { storage, address } = this.transfer;
    const id = `${this.#run}-${this.#sent++}`;
    const data = { run: this.#run, transfer: address, request: await pack(storage, request, signal) };
    const parcels = [data.request];
    const abort = () => this.#withdraw(id, signal.reason);
    try {
      signal.throwIfAborted();
      signal.addEventListener("abort", abort);
      const reply = await new Promise<Parcel>((resolve, reject) => {
        const job = { lane, data, service, signal, takes: 0, silentTicks: 0, missed: false, resolve, reject };
        this.#open.set(id, job);
        void this.#add(id, job);
      });
      parcels.push(reply);
      return await unpack<Reply>(storage, reply, signal);
    } finally {
      signal.removeEventListener("abort", abort);
      this.#open.get(id)?.current?.answerer?.forgetBelow(Infinity);
      this.#open.delete(id);
      await this.transfer.discard(parcels, signal);
    }
  }

  /** To be called once every `send` has settled. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    const closed = Promise.all([...this.#withdrawals]).then(() =>
      Promise.allSettled(Object.values(this.#queues).map((queue) => queue.close())),
    );
    if (this.#connection.up) await Promise.race([closed, sleep(FAREWELL_MS, undefined, { ref: false })]);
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
    const told = Promise.allSettled([this.#queues[job.lane].remove(id), this.#endTake(job)]);
    this.#withdrawals.add(told);
    void told.then(() => this.#withdrawals.delete(told));
  }

  async #endTake(job: OpenJob): Promise<void> {
    const { current } = job;
    if (!current) return;
    job.current = undefined;
    current.answerer?.forgetBelow(Infinity);
    job.service?.abandon();
    await this.#tell(current.channel, { type: "cancel", take: current.take });
  }

  #hear(message: ToRun): void {
    if (message.type === "present") return this.#attendance.heard(message.worker, message.refusal);
    const job = this.#open.get(message.job);
    if (job && message.type === "took" && job.current?.take !== message.take) {
      void this.#endTake(job);
      const { service, signal } = job;
      const answerer = service && new Answerer(this.transfer, (question) => service.ask(question), signal);
      job.current = { take: message.take, channel: message.channel, answerer };
      job.takes++;
    }
    if (job?.current?.take === message.take) this.#follow(job, message);
    else void this.#tell(EVERY_WORKER, { type: "cancel", take: message.take });
  }

  #follow(job: OpenJob, message: Take & Progress): void {
    const { take, channel, answerer } = job.current!;
    Object.assign(job, { silentTicks: 0, missed: false });
    if (job.takes > MAX_TAKES) {
      const text = `${MAX_TAKES} workers in turn took it and never answered. See their logs; the next run tries again.`;
      this.#withdraw(message.job, new QuadmillError("worker_lost", text));
    } else if (message.type === "done") job.resolve(message.reply);
    else if (message.type === "failed") job.reject(unpackError(message.error));
    else if (message.type === "ask") {
      const { number } = message.asked;
      answerer?.answer(message.asked).then(
        (answer) => answer && this.#tell(channel, { type: "answer", take, number, answer }),
        (error: unknown) => job.current?.take === take && this.#withdraw(message.job, error),
      );
    }
  }

  #tick(): void {
    if (this.#open.size === 0) return;
    const { up, where } = this.#connection;
    const trouble = up ? this.#refusal && `refuses jobs: ${this.#refusal}` : "cannot be reached.";
    this.#attendance.check(trouble && `the queue at ${where}, which ${trouble}`);
    if (!up) return;
    this.#callRoll();
    if (this.#looking) return;
    this.#looking = true;
    const looks = [...this.#open].map(([id, job]) => this.#resendIfLost(id, job));
    void Promise.allSettled(looks).then(() => (this.#looking = false));
  }

  /** BullMQ itself gives a dead worker's job to another. This is for a job or a reply that Redis has lost. */
  async #resendIfLost(id: string, job: OpenJob): Promise<void> {
    if (++job.silentTicks < 3) return;
    if (job.silentTicks * TICK_MS > LOCK_MS) void this.#endTake(job);
    const exists = await this.#connection.client.exists(this.#queues[job.lane].toKey(id));
    // A reply comes on the other connection, and may be on its way: only the second miss counts.
    if (!exists && job.missed && this.#open.has(id)) await this.#add(id, job);
    else job.missed = !exists;
  }

  #callRoll(): void {
    void this.#tell(EVERY_WORKER, { type: "roll_call", run: this.#run, identity: this.options.identity });
  }

  #tell(channel: string, message: ToWorkers): Promise<boolean> {
    return this.#connection.publish(channel, message);
  }
}
