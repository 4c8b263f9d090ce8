// A built-in step takes less time on a small file than the messages about it do. So such tasks go to a child many in one
// message, with their bytes, and come back packed for the ledger. Nothing is decided here: if a batch is lost, or a task
// needs more than it was sent, the task is left to the pool, which runs it alone and under supervision.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { CompiledStep, Module } from "../compile/compiled.js";
import type { Attempt, Task } from "../executor.js";
import type { Child } from "./child.js";
import type { BatchedRequest, BatchReply } from "./messages.js";
import { requestOf } from "./supervise.js";

const SMALL_BYTES = 100_000;
const BATCH_TASKS = 64;
/** A batch is filled with about this much work. */
const BATCH_MS = 20;
/** A step that usually takes longer than this gains nothing. */
const SLOW_MS = 500;
/** What a step counts as after a batch could not serve it. Some 50 quick tasks bring it under SLOW_MS again. */
const UNSUITED_MS = 3e7;
/** No step in a batch has a shorter timeout than this, so each has kept to its own. */
const BATCH_TIMEOUT_MS = 10_000;

/** With tasks as quick as this, our own thread has the most to do, and must be left a core. */
const QUICK_MS = 1;
/** A batch that takes longer than this holds up no others. It is in ticks, so that our own long commits do not count. */
const PATIENCE_TICKS = 8;
const TICK_MS = 50;

type Replies = BatchReply[] | "lost" | "late";

interface Waiting {
  step: CompiledStep;
  request: BatchedRequest;
  end(attempt: Attempt | undefined): void;
}

/** Waits for a child, and then calls `choose` for the tasks that it is to be given. */
export type WithChild = (
  choose: () => { step: CompiledStep; module: Module }[],
  work: (child: Child) => Promise<void>,
) => Promise<void>;

export class Batcher {
  readonly #queue = new Set<Waiting>();
  /** A moving average, in or out of a batch. */
  readonly #usualMs = new WeakMap<CompiledStep, number>();
  #awaitsChild = false;

  /** A moving average over all steps. */
  #taskMs = 0;
  readonly #underWay = new Set<Waiting[]>();

  constructor(
    private readonly withChild: WithChild,
    /** How many batches of quick tasks may be under way at once. */
    private readonly quickBatches: number,
  ) {}

  suits({ step, file, inputs }: Task, { sources }: Module): boolean {
    // A plug-in may do things that must not be done twice.
    if (sources || step.network || step.role !== "step" || step.takesQuads) return false;
    if (step.policy.timeoutMs < BATCH_TIMEOUT_MS || (this.#usualMs.get(step) ?? 0) > SLOW_MS) return false;
    return file.size <= SMALL_BYTES && inputs.every(([, json]) => json.length <= SMALL_BYTES);
  }

  /** Undefined if the task must run alone. */
  async execute(task: Task, module: Module, signal: AbortSignal): Promise<Attempt | undefined> {
    const { step } = task;
    // Bytes that cannot be had are an error only if the step asks for them.
    const content = step.after.length === 0 ? await task.content().catch(() => null) : undefined;
    if (content === null) return undefined;
    const request = { ...requestOf(task, module), content, hasBase: task.base !== undefined };
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const abort = () => {
        this.#queue.delete(waiting);
        reject(signal.reason as Error);
      };
      const end = (attempt: Attempt | undefined) => {
        signal.removeEventListener("abort", abort);
        resolve(attempt);
      };
      const waiting = { step, request, end };
      signal.addEventListener("abort", abort);
      this.#queue.add(waiting);
      void this.#dispatch();
    });
  }

  noteTime(step: CompiledStep, ms: number): void {
    const usualMs = this.#usualMs.get(step);
    // The first time includes loading code and models, which says nothing of the next.
    this.#usualMs.set(step, usualMs === undefined ? BATCH_MS : 0.8 * usualMs + 0.2 * ms);
  }

  async #dispatch({ gather = true } = {}): Promise<void> {
    if (this.#awaitsChild || this.#queue.size === 0) return;
    if (this.#taskMs < QUICK_MS && this.#underWay.size >= this.quickBatches) return;
    this.#awaitsChild = true;
    // So that the other files which are ready in this turn of the event loop can join.
    if (gather) await nextTurn();
    let batch: Waiting[] | undefined;
    let replies: Replies = "lost";
    let timer: NodeJS.Timeout | undefined;
    const choose = () => {
      const chosen = (batch = this.#nextBatch());
      this.#awaitsChild = false;
      this.#underWay.add(chosen);
      let ticks = 0;
      timer = setInterval(() => ++ticks === PATIENCE_TICKS && this.#stopWaitingFor(chosen), TICK_MS);
      void this.#dispatch();
      return chosen.map(({ step, request }) => ({ step, module: request.module }));
    };
    try {
      await this.withChild(choose, async (child) => {
        const requests = batch!.map(({ request }) => request);
        replies = await child.performBatch(requests, BATCH_TIMEOUT_MS);
      });
    } catch {
      // The pool was closed, or a request could not be sent. Each task meets that error again when it runs alone.
      if (!batch) choose();
    }
    clearInterval(timer);
    this.#settle(batch!, replies);
    this.#stopWaitingFor(batch!);
  }

  #stopWaitingFor(batch: Waiting[]): void {
    this.#underWay.delete(batch);
    void this.#dispatch({ gather: false });
  }

  #nextBatch(): Waiting[] {
    const batch: Waiting[] = [];
    let ms = 0;
    for (const waiting of this.#queue) {
      this.#queue.delete(waiting);
      ms += this.#usualMs.get(waiting.step) ?? BATCH_MS;
      if (batch.push(waiting) === BATCH_TASKS || ms >= BATCH_MS) break;
    }
    return batch;
  }

  #settle(batch: Waiting[], replies: Replies): void {
    for (const [index, waiting] of batch.entries()) {
      const { step } = waiting;
      const reply = typeof replies === "string" ? replies : replies[index];
      if (reply === undefined) {
        this.#queue.add(waiting);
      } else if (typeof reply === "string") {
        if (reply !== "lost") this.#usualMs.set(step, UNSUITED_MS);
        waiting.end(undefined);
      } else {
        if (this.#usualMs.has(step)) this.#taskMs += (reply.ms - this.#taskMs) / 200;
        this.noteTime(step, reply.ms);
        waiting.end({ ...reply, statements: reply.statements && [reply.statements] });
      }
    }
  }
}
