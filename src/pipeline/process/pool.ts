// The local executor. Modules run in child processes. Definitions that were given as code run in this
// process.
import { availableParallelism } from "node:os";
import { QuadmillError } from "../../errors.js";
import { Batcher, type WithChild } from "./batcher.js";
import { Child } from "./child.js";
import type { CompiledStep, Module } from "../compile/compiled.js";
import type { Attempt, Executor, Task } from "../executor.js";
import { Semaphore } from "../semaphore.js";
import type { Definition } from "../define/guard.js";
import { withLinkedAbort } from "../linked-abort.js";
import { parseParams, type Params } from "../define/params.js";
import { invocationOf, requestOf, supervise, type StepRuntime } from "./supervise.js";

export interface PoolOptions {
  processes: number;
  /** An existing folder for large outputs. Called only when there is one. */
  tempDir: () => string;
  /** How long a child waits for work before it exits. */
  idleMs?: number;
}

export interface Pool extends Executor {
  /**
   * Starts every child now, with these steps' modules loaded. A child that has done work still exits when
   * idle, which frees its memory, but a fresh one then replaces it.
   */
  standBy(steps: readonly CompiledStep[]): Promise<void>;
  /** Rejects the tasks in progress, and resolves once every child is gone. */
  close(): Promise<void>;
}

export function createPool({ processes, tempDir, idleMs = 30_000 }: PoolOptions): Pool {
  const slots = new Semaphore(processes);
  const closing = new AbortController();
  const idle: { child: Child; timer?: NodeJS.Timeout }[] = [];
  const unfinished = new Set<Promise<unknown>>();
  const children = new Set<Child>();
  /** The modules that a standby child loads, by location. */
  const standing = new Map<string, Module>();

  function track<T>(promise: Promise<T>): Promise<T> {
    const forget = () => unfinished.delete(promise);
    unfinished.add(promise);
    promise.then(forget, forget);
    return promise;
  }

  function start(): Child {
    const child = new Child();
    children.add(child);
    return child;
  }

  function retire(child: Child): void {
    children.delete(child);
    void track(child.stop());
  }

  /** The child that worked last is taken first, so that the others can expire. */
  function take(works: { step: CompiledStep; module: Module }[]): Child {
    for (let entry; (entry = idle.pop());) {
      const { child, timer } = entry;
      clearTimeout(timer);
      const suits = ({ step, module }: (typeof works)[number]) =>
        child.rssBytes < step.policy.maxMemoryBytes && child.canLoad(filesOf(step, module));
      if (child.alive && works.every(suits)) return child;
      retire(child);
    }
    return start();
  }

  function release(child: Child): void {
    if (!child.alive || closing.signal.aborted) return retire(child);
    const expire = () => {
      idle.splice(idle.indexOf(entry), 1);
      retire(child);
      void fill();
    };
    const entry = { child, timer: setTimeout(expire, idleMs).unref() };
    idle.push(entry);
  }

  async function inChild(
    task: Task,
    module: Module,
    child: Child,
    signal: AbortSignal,
    again = false,
  ): Promise<Attempt> {
    const request = requestOf(task, module);
    child.markLoaded(filesOf(task.step, module));
    const runtime: StepRuntime = {
      perform: (host, started) => child.perform(request, host, started),
      interrupt: () => child.stop(),
    };
    const attempt = await supervise(task, runtime, tempDir, signal).finally(() => release(child));
    // Earlier tasks may have used up a child's memory or damaged it. So try again in a new child before
    // blaming the file.
    const doubtful = child.tasks > 1 && ["memory_limit", "crashed"].includes(attempt.failure?.code ?? "");
    // A crash is permanent only if it happens again in a new child.
    const unconfirmed = !again && attempt.failure?.code === "crashed" && attempt.failure.permanent;
    return doubtful || unconfirmed ? inChild(task, module, start(), signal, true) : attempt;
  }

  async function warm(child: Child): Promise<void> {
    for (const module of standing.values()) if (child.alive) await child.load(module);
    if (child.alive) idle.unshift({ child });
    else retire(child);
  }

  function fill(): Promise<unknown> {
    const length = standing.size > 0 ? processes - children.size : 0;
    return track(Promise.all(Array.from({ length }, () => warm(start()))));
  }

  function executeAlone(task: Task, signal: AbortSignal): Promise<Attempt> {
    const { code } = task.step;
    if ("definition" in code) return supervise(task, inThisProcess(task, code.definition), tempDir, signal);
    const { module } = code;
    // The plug-in may have been edited since.
    if (standing.has(module.location)) standing.set(module.location, module);
    return slots.run(signal, () => inChild(task, module, take([{ step: task.step, module }]), signal));
  }

  const withChild: WithChild = (choose, work) =>
    track(
      slots.run(closing.signal, async () => {
        const works = choose();
        if (works.length === 0) return;
        const child = take(works);
        for (const { step, module } of works) child.markLoaded(filesOf(step, module));
        await work(child).finally(() => release(child));
      }),
    );
  const batcher = new Batcher(withChild, Math.max(1, availableParallelism() - 1));

  return {
    async execute(task, signal) {
      const { code } = task.step;
      const isSmall = "module" in code && batcher.suits(task, code.module);
      const batched = isSmall ? await batcher.execute(task, code.module, signal) : undefined;
      if (batched) return batched;
      const attempt = await track(
        withLinkedAbort([signal, closing.signal], (linked) => executeAlone(task, linked.signal)),
      );
      batcher.noteTime(task.step, attempt.ms);
      return attempt;
    },

    async standBy(steps) {
      for (const { code } of steps) if ("module" in code) standing.set(code.module.location, code.module);
      await fill();
    },

    async close() {
      closing.abort(new QuadmillError("closed", "Quadmill was closed while a step was running."));
      for (const { timer } of idle.splice(0)) clearTimeout(timer);
      for (const child of children) retire(child);
      while (unfinished.size > 0) await Promise.allSettled(unfinished);
    },
  };
}

const filesOf = ({ namedFiles }: CompiledStep, { sources }: Module) => ({ ...sources, ...namedFiles });

const parsedParams = new WeakMap<CompiledStep, Promise<{ params: Params }>>();

/** A step in this process cannot be killed. To interrupt it, abort its signal and stop waiting for it. */
function inThisProcess(task: Task, definition: Definition): StepRuntime {
  const { step } = task;
  const controller = new AbortController();
  return {
    async perform(host, started) {
      const { perform } = await import("./perform.js");
      const parsing = parsedParams.get(step) ?? parseParams(definition, step.params, step.baseDir);
      parsedParams.set(step, parsing);
      const { params } = await parsing;
      controller.signal.throwIfAborted();
      started();
      return perform(definition, params, invocationOf(task), host, controller.signal);
    },
    interrupt: () => controller.abort(),
  };
}
