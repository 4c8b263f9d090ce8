import { fork } from "node:child_process";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";
import type { Logger } from "pino";
import { codeOf, messageOf, QuadmillError } from "../errors.js";
import { connect, type Remote } from "../rpc.js";

export interface Child<Calls extends object> {
  calls: Remote<Calls>;
  kill: () => void;
  /** Resolves once the process has ended. Unanswered calls then reject with "process_died". */
  ended: Promise<unknown>;
}

const ROLES = {
  ingester: { name: "ingestion", recovery: "the next run starts another, and resumes" },
  reader: { name: "reading", recovery: "the next request starts another" },
};

const living = new Set<() => void>();
process.once("exit", () => living.forEach((kill) => kill()));

/** Starts one of the daemon's own processes, which may call `local`. It does not outlive the daemon. */
export function startChild<Calls extends object>(
  role: keyof typeof ROLES,
  log: Logger,
  local: object = {},
): Child<Calls> {
  const entry = createRequire(import.meta.url).resolve(`#dist/daemon/${role}-process.js`);
  const child = fork(entry, { stdio: ["ignore", "pipe", "pipe", "ipc"], execArgv: [] });
  // What plug-ins and libraries print is wrapped, so that the log stays JSON.
  for (const input of [child.stdout, child.stderr]) {
    if (input) createInterface({ input }).on("line", (line) => log.info({ line }, `output of the ${role}`));
  }
  const kill = () => void child.kill("SIGKILL");
  living.add(kill);
  const ended = new Promise<string>((resolve) => {
    child.on("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
    child.on("error", (error) => resolve(error.message));
  }).then((how) => {
    living.delete(kill);
    const { name, recovery } = ROLES[role];
    return new QuadmillError("process_died", `the ${name} process ended (${how}); ${recovery}`);
  });
  return { calls: connect<Calls>(child, local, ended), kill, ended };
}

/** Rethrows a child's error as a QuadmillError, so that users see its message even if it is Node's or SQLite's. */
export function rethrowForUsers(error: unknown): never {
  if (error instanceof QuadmillError) throw error;
  throw new QuadmillError(codeOf(error) ?? "internal_error", messageOf(error));
}
