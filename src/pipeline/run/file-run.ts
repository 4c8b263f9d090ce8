// Runs one pipeline on one file.
import { setTimeout as sleep } from "node:timers/promises";
import { WINDOW_CHARS } from "../../deflate.js";
import { nameOfKey } from "../../rdf/path.js";
import type { Statement } from "../../rdf/statement.js";
import { type Cache, keyFor } from "./cache.js";
import type { CompiledStep, CompiledPipeline } from "../compile/compiled.js";
import type { Outcome, PipelineFile } from "../contract.js";
import { QuestionHandler, type QuestionContext } from "./question-handler.js";
import type { Attempt, Executor, Task } from "../executor.js";
import { oneLine } from "../failure.js";
import { Semaphore } from "../semaphore.js";
import { sha256 } from "../hash.js";
import { retryDelayMs } from "../compile/policy.js";
import { blocked, settled, skipped, type Ended } from "./progress.js";
import type { Result, ResultStore, StepFailure } from "../results.js";
import { passedOver } from "./passed-over.js";
import { withUnread } from "./unread.js";

const MAX_VIOLATIONS = 20;

export interface RunContext extends QuestionContext {
  pipeline: CompiledPipeline;
  executor: Executor;
  results: ResultStore;
  reservedGraphs: readonly string[];
  cache: Cache;
  /** The failures that have stopped a step for the rest of the run, by step id. */
  halted: Map<string, StepFailure>;
}

/** One lock for each type of step that is not `parallel_safe`, shared by all the runs of this process. */
const exclusive = new Map<string, Semaphore>();

type Value = { json?: string; failure?: StepFailure };

const notRun = (failure: StepFailure): Attempt => ({
  used: { id: false, inputNames: false, reservedGraphs: false },
  ms: 0,
  failure,
});

export class FileRun {
  private readonly ended = new Map<string, Ended>();
  /** Values that are never stored. They stay in memory until this file is done. */
  private readonly unstored = new Map<string, Promise<Value>>();
  /** The verdicts of guards that approved a step's output before it was stored, by guard id. */
  private readonly verdicts = new Map<string, Attempt>();
  /** By step id. */
  private readonly bases = new Map<string, Task["base"]>();
  private readonly branches: Semaphore;
  private content?: ReturnType<PipelineFile["content"]>;

  constructor(
    private readonly context: RunContext,
    private readonly file: PipelineFile,
    /** Transient failures that copies of this file have just met, by scope. */
    private readonly gaveUp: Map<string, StepFailure>,
    private readonly controller: AbortController,
  ) {
    this.branches = new Semaphore(context.pipeline.parallelism);
  }

  async outcomes(): Promise<Outcome[]> {
    const { nodes } = this.context.pipeline;
    const running = new Map<string, Promise<void>>();
    const start = async (step: CompiledStep) => {
      for (const id of step.waitsFor) await running.get(id);
      this.controller.signal.throwIfAborted();
      this.ended.set(step.id, await this.end(step));
      if (step.unpacks) await this.listMembers(step);
    };
    // The first error stops the other branches, and is rethrown once nothing is left running.
    for (const step of nodes)
      running.set(
        step.id,
        start(step).catch((error) => this.controller.abort(error)),
      );
    await Promise.all(running.values());
    this.controller.signal.throwIfAborted();

    for (const guard of nodes.filter((step) => step.onViolation === "block")) {
      if (this.get(guard.id).outcome.status !== "failed") continue;
      for (const id of guard.after) delete this.get(id).outcome.published;
    }
    for (const [step, unread, inGraph] of passedOver(nodes, this.file, (id) => this.get(id))) {
      const { outcome } = this.get(step.id);
      outcome.published = await this.context.cache.passOver(step, this.file.sha256, unread, inGraph);
      outcome.results.push(outcome.published);
      if (outcome.failure) outcome.tolerated = true;
    }
    return nodes.map(({ id }) => this.get(id).outcome);
  }

  private async listMembers(step: CompiledStep): Promise<void> {
    const { outcome } = this.get(step.id);
    const { json, failure } = await this.valueOf(step.id);
    if (json !== undefined) outcome.members = json;
    if (!failure) return;
    const failed = {
      status: "failed" as const,
      failure: { ...failure, permanent: false },
      published: undefined,
    };
    this.ended.set(step.id, { state: "waiting", outcome: { ...outcome, ...failed } });
  }

  private get(id: string): Ended {
    return this.ended.get(id) as Ended;
  }

  private scopeOf(step: CompiledStep): string {
    const inputs = step.after.map((id) => this.get(id).result);
    return this.context.cache.scope(step, this.file, inputs);
  }

  private async end(step: CompiledStep): Promise<Ended> {
    const { cache } = this.context;
    const skip = skipped(step, this.file, (id) => this.get(id).state);
    if (skip) return skip;
    const scope = this.scopeOf(step);
    const found = cache.find(step, scope);
    if (found) return settled(step, found, "cached", cache);

    const waiting = (failure: StepFailure, ms: number, results: Result[] = []): Ended => {
      this.gaveUp.set(step.id + scope, failure);
      return { state: "waiting", outcome: { node: step, status: "failed", ms, results, failure } };
    };
    const recent = this.gaveUp.get(step.id + scope);
    if (recent) return waiting(recent, 0);

    const handler = this.handlerOf(step, scope);
    const attempt = this.verdicts.get(step.id) ?? (await this.attempt(step, scope, handler));
    try {
      const { used, ms } = attempt;
      const { failure, statements } = await this.screen(step, attempt);
      const answers = [...handler.answers];
      if (failure && !failure.permanent) {
        // Keep the answers that were paid for. Otherwise a file that needs more than `max_calls` would never
        // finish.
        const kept = answers.length > 0 ? [await cache.keepAnswers(step, this.file.sha256, answers)] : [];
        const rerun = await cache.keepRerun(step, scope, this.file.sha256);
        return waiting(failure, ms, rerun ? [...kept, rerun] : kept);
      }
      const value = step.role === "guard" && attempt.value ? this.verdict(attempt.value) : attempt.value;
      const valueHash = value === undefined ? undefined : sha256(value);
      const output = failure
        ? { failure }
        : { value, valueHash, base: this.baseOf(step), ...this.withUnread(step, statements, attempt) };
      const result = await cache.put(step, scope, this.file.sha256, used, { ...output, answers });
      if (!step.storeValue) this.unstored.set(step.id, Promise.resolve({ json: value }));
      const ended = settled(step, result, "executed", cache);
      ended.outcome.ms = ms;
      return ended;
    } finally {
      await attempt.dispose?.();
    }
  }

  /**
   * Runs the guards that must see a step's output before it is stored. If one blocks the output, the step
   * fails, so that only the reason is stored.
   */
  private async screen(
    step: CompiledStep,
    attempt: Attempt,
  ): Promise<Pick<Attempt, "failure" | "statements">> {
    if (attempt.failure || step.screens.length === 0) return attempt;
    const statements: Statement[][] = [];
    for await (const batch of attempt.statements ?? []) statements.push(batch);

    for (const guard of this.context.pipeline.nodes) {
      if (!step.screens.some(({ id }) => id === guard.id) || !guard.applies(this.file)) continue;
      const inputs: Task["inputs"] = attempt.value ? [[guard.inputNames[0] ?? step.id, attempt.value]] : [];
      const task = { ...this.taskOf(guard, "", inputs), guarded: () => statements };
      const verdict = await this.retry(task, this.handlerOf(guard, ""));
      await verdict.dispose?.();
      if (verdict.failure) {
        const message = oneLine(`its guard "${guard.id}" failed: ${verdict.failure.message}`);
        return { failure: { ...verdict.failure, message } };
      }
      const violations = JSON.parse(this.verdict(verdict.value ?? "[]")) as string[];
      if (violations.length > 0) return { failure: blocked(step.id, violations) };
      this.verdicts.set(guard.id, { ...verdict, dispose: undefined });
    }
    return { statements };
  }

  private withUnread(
    step: CompiledStep,
    statements: Attempt["statements"],
    attempt: Attempt,
  ): Pick<Attempt, "statements" | "unread" | "packed"> {
    const shown = (text: string) => oneLine(this.context.pipeline.mask(text));
    const unread = attempt.unread?.map(({ part, name, message, ...rest }) => ({
      ...(part && { part: shown(name && step.storeValue ? `${part} (${name})` : part) }),
      ...rest,
      message: shown(message),
    }));
    if (!unread) return { statements, packed: attempt.packed };
    return { unread, statements: withUnread(statements, this.file.sha256, unread) };
  }

  /** The result of the first step before this one, if that reads the file itself and has stored a short value. */
  private baseOf({ after: [id] }: CompiledStep): Task["base"] {
    return id === undefined ? undefined : this.bases.get(id);
  }

  /** A guard's violations, masked and shortened so that they can be stored and shown. */
  private verdict(json: string): string {
    const all = JSON.parse(json) as string[];
    const shown = all.slice(0, MAX_VIOLATIONS).map((message) => oneLine(this.context.pipeline.mask(message)));
    if (all.length > shown.length) shown.push(`and ${all.length - shown.length} more`);
    return JSON.stringify(shown);
  }

  private handlerOf(step: CompiledStep, scope: string): QuestionHandler {
    return new QuestionHandler(this.context, step, this.context.cache.answersSinceMs(step, scope));
  }

  /** Runs the step, with its retries. */
  private async attempt(
    step: CompiledStep,
    scope: string,
    handler = this.handlerOf(step, scope),
  ): Promise<Attempt> {
    const inputs: Task["inputs"] = [];
    for (const [index, id] of step.after.entries()) {
      const { json, failure } = await this.valueOf(id);
      if (json !== undefined) inputs.push([step.inputNames[index] ?? id, json]);
      if (!failure) continue;
      const message = oneLine(`the value of "${id}" could not be computed again: ${failure.message}`);
      return notRun({ ...failure, message, permanent: false });
    }
    return this.retry(this.taskOf(step, scope, inputs), handler);
  }

  private async retry(work: Omit<Task, "ask">, handler: QuestionHandler): Promise<Attempt> {
    const { step } = work;
    const task = { ...work, ask: handler.ask, abandon: () => handler.endAttempt() };
    const { signal } = this.controller;
    for (let retries = 0, ms = 0; ; retries++) {
      handler.lastTry = retries >= step.policy.maxRetries;
      const attempt = await this.execute(task).finally(() => handler.endAttempt());
      const { failure } = attempt;
      ms += attempt.ms;
      if (!failure) return { ...attempt, ms };
      // A step that only may make no more calls goes on, for the files whose answers are all kept.
      if (failure.halts && !handler.halted) this.context.halted.set(step.id, failure);
      const final = failure.permanent || failure.halts || failure.code === "plugin_changed" || handler.halted;
      if (final || handler.lastTry) {
        const message = oneLine(this.context.pipeline.mask(failure.message));
        const forgiven = failure.code === "timeout" && this.file.forgiveTimeout;
        return {
          ...attempt,
          ms,
          failure: { ...failure, message, permanent: failure.permanent && !forgiven },
        };
      }
      await sleep(retryDelayMs(step.policy, retries + 1), undefined, { signal });
    }
  }

  private execute(task: Task): Promise<Attempt> {
    const { executor, pipeline, halted } = this.context;
    const { signal } = this.controller;
    const { id, type, policy } = task.step;
    const execute = async () => (halted.has(id) ? notRun(halted.get(id)!) : executor.execute(task, signal));
    if (policy.parallelSafe) return this.branches.run(signal, execute);
    const semaphore = exclusive.get(type) ?? new Semaphore(1);
    exclusive.set(type, semaphore);
    return semaphore.run(signal, () => this.branches.run(signal, execute, pipeline.parallelism));
  }

  private taskOf(step: CompiledStep, scope: string, inputs: Task["inputs"]): Omit<Task, "ask"> {
    const { results, reservedGraphs } = this.context;
    const { sha256, size, mediaType, metadata } = this.file;
    const key = keyFor(step, this.file);
    const file: Task["file"] = { sha256, size, mediaType };
    if (step.reads.includes("name")) Object.assign(file, { key, name: nameOfKey(key) });
    if (step.reads.includes("metadata")) file.metadata = metadata;
    if (step.leavesAttachments?.(this.file)) file.isUnpacked = true;
    const before = step.takesQuads ? step.after.flatMap((id) => this.ended.get(id)?.result ?? []) : [];
    return {
      ...{ step, file, inputs, scope, reservedGraphs },
      content: () => (this.content ??= this.file.content()),
      places: this.file.places,
      base: this.baseOf(step),
      *guarded() {
        for (const result of before) yield* results.statements(result);
      },
    };
  }

  private async valueOf(id: string): Promise<Value> {
    const { result, outcome } = this.get(id);
    if (result?.valueHash === undefined) return {};
    const step = outcome.node as CompiledStep;
    const json = step.storeValue ? this.context.results.value(result) : undefined;
    if (json !== undefined && json.length <= WINDOW_CHARS && step.after.length === 0)
      this.bases.set(id, { id: result.id, value: json });
    if (json !== undefined) return { json };

    const compute = async () => {
      const attempt = await this.attempt(step, this.scopeOf(step));
      await attempt.dispose?.();
      outcome.status = "executed";
      outcome.ms += attempt.ms;
      return { json: attempt.value, failure: attempt.failure };
    };
    const value = this.unstored.get(id) ?? compute();
    this.unstored.set(id, value);
    return value;
  }
}
