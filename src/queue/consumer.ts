// A worker's end of the queue.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "bullmq";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import { Connection } from "./connection.js";
import { type Duties, JobsInHand } from "./jobs-in-hand.js";
import { EVERY_WORKER, identityOf, LANES, LOCK_MS, PREFIX, queueName, TICK_MS } from "./protocol.js";
import type { JobData, Lane, ToRun, ToWorkers } from "./protocol.js";
import { Repertoire } from "./repertoire.js";

export interface ConsumerOptions<Request> extends Duties<Request> {
  url: string;
  /** The pipelines to serve from the start. Others are compiled when a run asks for them. */
  pipelines: CompiledPipeline[];
  compile(name: string): Promise<CompiledPipeline>;
  concurrency: Record<Lane, number>;
}

export interface Consumer {
  /** The server, without its password. */
  where: string;
  /** Takes no more jobs, and resolves once those in hand are done. */
  stop(): Promise<void>;
}

export async function startConsumer<Request>(options: ConsumerOptions<Request>): Promise<Consumer> {
  const { url, name, log, concurrency } = options;
  let hear: (message: ToWorkers) => void = () => {};
  const channel = randomUUID();
  const connection = await Connection.open<ToWorkers>(url, [EVERY_WORKER, channel], (message) =>
    hear(message),
  );
  const jobs = new JobsInHand(connection, channel, options);
  const takers = new Set<Worker<JobData>>();
  let stopping = false;

  function serve(pipeline: CompiledPipeline): () => void {
    if (stopping) return () => {};
    const own = LANES.map((lane) =>
      new Worker<JobData>(
        queueName(identityOf(pipeline), lane),
        (job) => jobs.take(job.id!, job.data, pipeline),
        {
          connection: connection.client,
          prefix: PREFIX,
          concurrency: concurrency[lane],
          lockDuration: LOCK_MS,
          lockRenewTime: LOCK_MS / 4,
          stalledInterval: LOCK_MS / 4,
          // The run counts the workers that a job has lost.
          maxStalledCount: Number.MAX_SAFE_INTEGER,
          runRetryDelay: TICK_MS,
        },
      ).on("error", (error) => log.debug(error.message)),
    );
    for (const taker of own) takers.add(taker);
    log.info({ pipeline: pipeline.name, pipeline_id: pipeline.id }, "taking jobs");
    return () => own.forEach((taker) => void retire(taker));
  }
  const retire = (taker: Worker<JobData>) =>
    taker
      .close()
      .catch(() => {})
      .then(() => takers.delete(taker));

  const repertoire = new Repertoire({
    compile: (pipeline) => options.compile(pipeline),
    serve,
    refused: ({ pipeline, id }, reason) => log.warn({ pipeline, pipeline_id: id, reason }, "refusing jobs"),
  });
  for (const pipeline of options.pipelines) repertoire.add(pipeline);

  hear = (message) => {
    if (message.type === "cancel") jobs.cancel(message.take);
    else if (message.type === "answer") jobs.answered(message.take, message.number, message.answer);
    else if (!stopping) {
      void repertoire
        .refusalOf(message.identity)
        .then((refusal) =>
          connection.publish<ToRun>(message.run, { type: "present", worker: name, refusal }),
        );
    }
  };

  let wasUp = true;
  const timer = setInterval(() => {
    const { up, where } = connection;
    if (up && !wasUp) log.info({ queue: where }, "the queue is back");
    if (!up && wasUp) log.warn({ queue: where }, "the queue cannot be reached; waiting for it");
    wasUp = up;
    if (up) jobs.tick();
  }, TICK_MS);

  return {
    where: connection.where,
    async stop() {
      stopping = true;
      const retired = Promise.all([...takers].map(retire));
      // BullMQ would wait for ever to tell a server that is down that a job is finished.
      const givenUp = async () => {
        do await sleep(TICK_MS, undefined, { ref: false });
        while (connection.up || !jobs.empty);
      };
      await Promise.race([retired, givenUp()]);
      clearInterval(timer);
      connection.close();
    },
  };
}
