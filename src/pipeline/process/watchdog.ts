// A thread in each child process. It kills the process if that exceeds its memory limit or loses its parent,
// and keeps working while the step is busy in JavaScript or in native code.
import { writeSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { killGroup } from "./kill-group.js";
import { OVER_MEMORY_FD } from "./messages.js";

const { parent, limit } = workerData as { parent: number; limit: Int32Array };

function orphaned(): boolean {
  if (process.platform !== "win32") return process.ppid !== parent;
  try {
    return !process.kill(parent, 0);
  } catch {
    return true;
  }
}

parentPort?.postMessage("watching");
try {
  while (!orphaned()) {
    const limitKiB = Atomics.load(limit, 0);
    if (limitKiB > 0 && process.memoryUsage.rss() / 1024 > limitKiB) {
      writeSync(OVER_MEMORY_FD, "!");
      break;
    }
    Atomics.wait(limit, 0, limitKiB, limitKiB > 0 ? 20 : 250);
  }
} finally {
  killGroup(process.pid);
}
