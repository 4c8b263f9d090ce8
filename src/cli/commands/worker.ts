import { once } from "node:events";
import { daemonLog } from "../../daemon/log.js";
import { startWorker } from "../../workers/worker.js";
import { configOf, type GlobalFlags } from "../context.js";
import { stopSignal } from "../signals.js";

export async function run(flags: GlobalFlags): Promise<number> {
  const stopped = once(stopSignal(), "abort");
  const { log, begin } = daemonLog(flags.debug ?? false);
  const worker = await startWorker(configOf(flags), log);
  begin({ worker: worker.name, queue: worker.where }, "worker started");
  await stopped;
  log.info("stopping: finishing the jobs in hand; signal again to exit at once");
  await worker.stop();
  return 0;
}
