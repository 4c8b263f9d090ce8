import { randomUUID } from "node:crypto";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import type { Module } from "../compile/compiled.js";
import type { Attempt, Task } from "../executor.js";
import { timeoutFailure } from "../failure.js";
import type { PerformRequest } from "./messages.js";
import type { Host, Invocation, Performed } from "./perform.js";
import type { StepFailure } from "../results.js";
import { readSpooled, Spool } from "./spool.js";

/**
 * The result of an attempt that was killed. Whether the step used its names is unknown, so assume that it
 * did.
 */
export const cutShort = (failure: StepFailure): Performed => ({
  failure,
  used: { id: true, inputNames: true, reservedGraphs: false },
});

export function invocationOf({ step, file, inputs, scope, reservedGraphs }: Task): Invocation {
  const { id, role, policy } = step;
  return { id, role, file, inputs, scope, reservedGraphs, maxOutputBytes: policy.maxOutputBytes };
}

export function requestOf(task: Task, module: Module): PerformRequest {
  const { uuid, params, baseDir, policy } = task.step;
  const { maxMemoryBytes } = policy;
  return { invocation: invocationOf(task), uuid, module, params, baseDir, maxMemoryBytes };
}

/** Where a step runs. */
export interface StepRuntime {
  /** Calls `started` when the step's code is loaded and about to run. */
  perform(host: Host, started: () => void): Promise<Performed>;
  /** Ends a step that has not returned. */
  interrupt(): Promise<void> | void;
}

/**
 * Supervises one attempt: serves the step's requests, enforces its timeout, and removes its temporary files.
 */
export async function supervise(
  task: Task,
  runtime: StepRuntime,
  tempDir: () => string,
  signal: AbortSignal,
): Promise<Attempt> {
  signal.throwIfAborted();
  const { policy, network } = task.step;
  let timeOut!: () => void;
  let fail!: (error: unknown) => void;
  const interrupted = new Promise<Performed>((resolve, reject) => {
    timeOut = () => resolve(cutShort(timeoutFailure(policy.timeoutMs, network)));
    fail = reject;
  });
  const clock = new Clock(policy.timeoutMs, timeOut);

  const paths: string[] = [];
  const dispose = async () => void (await Promise.all(paths.map((path) => rm(path, { force: true }))));
  const tempPath = () => {
    const path = join(tempDir(), `${randomUUID()}.statements`);
    paths.push(path);
    return Promise.resolve(path);
  };
  // The wait does not count towards the step's timeout. An error ends the attempt without reaching the step,
  // which could mistake it for a fault in the file.
  const served =
    <T>(fetch: () => Promise<T>) =>
    async (): Promise<T> => {
      clock.pause();
      try {
        return await fetch();
      } catch (error) {
        fail(error);
        return await new Promise<never>(() => {});
      } finally {
        clock.resume();
      }
    };
  const guarded = () => {
    const spool = new Spool(tempPath);
    return spool.fill(async () => {
      for await (const batch of task.guarded())
        for (const line of batch) if (!spool.add(line)) await spool.flush();
    });
  };
  const host: Host = {
    content: served(task.content),
    guarded: served(guarded),
    tempPath: served(tempPath),
    ask: (question) => served(() => task.ask(question))(),
  };

  const abort = () => fail(signal.reason);
  signal.addEventListener("abort", abort);
  let returned = false;
  let performed: Performed | undefined;
  try {
    const running = runtime.perform(host, () => clock.resume()).finally(() => (returned = true));
    performed = await Promise.race([running, interrupted]);
  } finally {
    clock.stop();
    signal.removeEventListener("abort", abort);
    if (!returned) await runtime.interrupt();
    if (!performed?.statements) await dispose();
  }
  const { statements, ...rest } = performed;
  if (!statements) return { ...rest, ms: clock.ms };
  return {
    ...rest,
    ms: clock.ms,
    statements: Array.isArray(statements) ? [statements] : readSpooled(statements),
    dispose,
  };
}

/** Counts time while it is not paused. Pauses nest, and it starts paused. */
class Clock {
  ms = 0;
  private pauses = 1;
  private since = 0;
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly limitMs: number,
    private readonly onLimit: () => void,
  ) {}

  resume(): void {
    if (--this.pauses > 0) return;
    this.since = performance.now();
    // If this process was itself busy past the limit, the step's reply may already be waiting. Read that
    // first.
    const expire = () => setImmediate(() => this.pauses === 0 && this.onLimit());
    this.timer = setTimeout(expire, Math.max(0, this.limitMs - this.ms));
  }

  pause(): void {
    if (this.pauses++ > 0) return;
    clearTimeout(this.timer);
    this.ms += performance.now() - this.since;
  }

  stop(): void {
    this.pause();
    this.pauses = Infinity;
  }
}
