import { fork, type ChildProcess } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import type { Logger } from "pino";

export interface Child {
  child: ChildProcess;
  /** Says how it ended. */
  ended: Promise<string>;
}

const living = new Set<ChildProcess>();
process.once("exit", () => living.forEach((child) => child.kill("SIGKILL")));

/** Starts one of the daemon's own processes, which does not outlive it. */
export function startChild(name: "ingester" | "reader", log: Logger): Child {
  const entry = createRequire(import.meta.url).resolve(`#dist/daemon/${name}-process.js`);
  const child = fork(entry, { stdio: ["ignore", "pipe", "pipe", "ipc"], execArgv: [] });
  // What plug-ins and libraries print is wrapped, so that the log stays JSON.
  for (const input of [child.stdout, child.stderr]) {
    if (input) createInterface({ input }).on("line", (line) => log.info({ line }, `output of the ${name}`));
  }
  living.add(child);
  const ended = new Promise<string>((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    child.on("error", (error) => resolve(error.message));
  }).finally(() => living.delete(child));
  return { child, ended };
}
