// A worker's end of the queue.
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "bullmq";
import type { CompiledPipeline } from "../pipeline/compile/compiled.js";
import { Connection } from "./connection.js";
import { type JobHandler, ActiveJobs } from "./active-jobs.js";
import { EVERY_WORKER, identityOf, LANES, PREFIX, queueName } from "./protocol.js";
import type { JobData, Lane, ToRun, ToWorkers } from "./protocol.js";
import { ServedPipelines } from "./served-pipelines.js";
import { timing } from "./timing.js";

export interface ConsumerOptions<Request> extends JobHandler<Request> {
  url: string;
  /** The pipelines to serve from the start. Others are compiled when a run asks for them. */
  pipelines: CompiledPipeline[];
  compile(name: string): Promise<CompiledPipeline>;
  concurrency: Record<Lane, number>;
}

export interface Consumer {
  /** The server, without its password. */
  where: string;
  /** Takes no more jobs, and resolves once the active ones are done. */
  stop(): Promise<void>;
}

export async function startConsumer<Request>(options: ConsumerOptions<Request>): Promise<Consumer> {
  const { url, name, log, concurrency } = options;
  let hear: (message: ToWorkers) => void = () => {};
  const channel = randomUUID();
  const connection = await Connection.open<ToWorkers>(url, [EVERY_WORKER, channel], (message) =>
    hear(message),
  );
  const jobs = new ActiveJobs(connection, channel, options);
  const workers = new Set<Worker<JobData>>();
  let stopping = false;

  function serve(pipeline: CompiledPipeline): () => void {
    if (stopping) return () => {};
    const own = LANES.map((lane) =>
      new Worker<JobData>(
        queueName(identityOf(pipeline), lane),
        (job) => jobs.run(job.id!, job.data, pipeline),
        {
          connection: connection.client,
          prefix: PREFIX,
          concurrency: concurrency[lane],
          lockDuration: timing.lockMs,
          lockRenewTime: timing.lockMs / 4,
          stalledInterval: timing.lockMs / 4,
          // No limit here: the run counts how many workers a job has lost.
          maxStalledCount: Number.MAX_SAFE_INTEGER,
          runRetryDelay: timing.tickMs,
        },
      ).on("error", (error) => log.debug(error.message)),
    );
    for (const worker of own) workers.add(worker);
    log.info({ pipeline: pipeline.name, pipeline_id: pipeline.id }, "taking jobs");
    return () => own.forEach((worker) => void retire(worker));
  }
  const retire = (worker: Worker<JobData>) =>
    worker
      .close()
      .catch(() => {})
      .then(() => workers.delete(worker));

  const served = new ServedPipelines({
    compile: (pipeline) => options.compile(pipeline),
    serve,
    refused: ({ pipeline, id }, reason) => log.warn({ pipeline, pipeline_id: id, reason }, "refusing jobs"),
  });
  for (const pipeline of options.pipelines) served.add(pipeline);

  hear = (message) => {
    if (message.type === "cancel") jobs.cancel(message.delivery);
    else if (message.type === "answer") jobs.answered(message.delivery, message.number, message.answer);
    else if (!stopping) {
      void served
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
  }, timing.tickMs);

  return {
    where: connection.where,
    async stop() {
      stopping = true;
      const retired = Promise.all([...workers].map(retire));
      // If Redis is down, BullMQ waits for ever to mark a job as finished. Stop waiting once the jobs are
      // done.
      const givenUp = async () => {
        do await sleep(timing.tickMs, undefined, { ref: false });
        while (connection.up || !jobs.empty);
      };
      await Promise.race([retired, givenUp()]);
      clearInterval(timer);
      connection.close();
    },
  };
}
