// One pipeline on one subject.
import { setTimeout as sleep } from "node:timers/promises";
import type { Statement } from "../../rdf/statement.js";
import type { Cache } from "./cache.js";
import type { CompiledNode, CompiledPipeline } from "../compile/compiled.js";
import type { Outcome, Subject } from "../contract.js";
import { Desk, type DeskContext } from "./desk.js";
import type { Attempt, Executor, Task } from "../executor.js";
import { oneLine } from "../failure.js";
import { Gate } from "./gate.js";
import { sha256 } from "../hash.js";
import { retryDelayMs } from "../compile/policy.js";
import { blocked, settled, skipped, type Ended } from "./progress.js";
import type { Result, ResultStore, StepFailure } from "./results.js";

const MAX_VIOLATIONS = 20;

export interface RunContext extends DeskContext {
  pipeline: CompiledPipeline;
  executor: Executor;
  results: ResultStore;
  reservedGraphs: readonly string[];
  cache: Cache;
}

/** For each type of step that is not `parallel_safe`, across all the runs of this process. */
const exclusive = new Map<string, Gate>();

type Value = { json?: string; failure?: StepFailure };

export class SubjectRun {
  private readonly ended = new Map<string, Ended>();
  /** Values that are not stored, for as long as this subject runs. */
  private readonly unstored = new Map<string, Promise<Value>>();
  /** Of the guards that have passed a step's output before it was stored. */
  private readonly verdicts = new Map<string, Attempt>();
  private readonly branches: Gate;
  private content?: ReturnType<Subject["content"]>;

  constructor(
    private readonly context: RunContext,
    private readonly subject: Subject,
    /** Transient failures that copies of this file have just met, by scope. */
    private readonly gaveUp: Map<string, StepFailure>,
    private readonly controller: AbortController,
  ) {
    this.branches = new Gate(context.pipeline.parallelism);
  }

  async outcomes(): Promise<Outcome[]> {
    const { nodes } = this.context.pipeline;
    const running = new Map<string, Promise<void>>();
    const start = async (node: CompiledNode) => {
      for (const id of node.waitsFor) await running.get(id);
      this.controller.signal.throwIfAborted();
      this.ended.set(node.id, await this.end(node));
    };
    // The first error stops the other branches, and is passed on once nothing is left running.
    for (const node of nodes)
      running.set(
        node.id,
        start(node).catch((error) => this.controller.abort(error)),
      );
    await Promise.all(running.values());
    this.controller.signal.throwIfAborted();

    for (const guard of nodes.filter((node) => node.onViolation === "block")) {
      if (this.get(guard.id).outcome.status !== "failed") continue;
      for (const id of guard.after) delete this.get(id).outcome.published;
    }
    return nodes.map(({ id }) => this.get(id).outcome);
  }

  private get(id: string): Ended {
    return this.ended.get(id) as Ended;
  }

  private scopeOf(node: CompiledNode): string {
    const inputs = node.after.map((id) => this.get(id).result);
    return this.context.cache.scope(node, this.subject, inputs);
  }

  private async end(node: CompiledNode): Promise<Ended> {
    const { cache } = this.context;
    const skip = skipped(node, this.subject, (id) => this.get(id).state);
    if (skip) return skip;
    const scope = this.scopeOf(node);
    const found = cache.find(node, scope);
    if (found) return settled(node, found, "cached", cache);

    const waiting = (failure: StepFailure, ms: number, results: Result[] = []): Ended => {
      this.gaveUp.set(node.id + scope, failure);
      return { state: "waiting", outcome: { node, status: "failed", ms, results, failure } };
    };
    const recent = this.gaveUp.get(node.id + scope);
    if (recent) return waiting(recent, 0);

    const desk = this.deskOf(node);
    const attempt = this.verdicts.get(node.id) ?? (await this.attempt(node, scope, desk));
    try {
      const { used, ms } = attempt;
      const { failure, statements } = await this.screen(node, attempt);
      const answers = [...desk.answers];
      if (failure && !failure.permanent) {
        // What was paid for must outlast this run, or a file that needs more than `max_calls` would never end.
        const held = answers.length > 0 ? [await cache.holder(node, this.subject.sha256, answers)] : [];
        return waiting(failure, ms, held);
      }
      const value = node.role === "guard" && attempt.value ? this.verdict(attempt.value) : attempt.value;
      const valueHash = value === undefined ? undefined : sha256(value);
      const output = failure ? { failure } : { value, valueHash, statements };
      const result = await cache.put(node, scope, this.subject.sha256, used, { ...output, answers });
      if (!node.storeValue) this.unstored.set(node.id, Promise.resolve({ json: value }));
      const ended = settled(node, result, "executed", cache);
      ended.outcome.ms = ms;
      return ended;
    } finally {
      await attempt.dispose?.();
    }
  }

  /**
   * Shows a step's output to the guards that must see it before it is stored. If one blocks it, the step
   * fails, so that only the reason is kept.
   */
  private async screen(
    node: CompiledNode,
    attempt: Attempt,
  ): Promise<Pick<Attempt, "failure" | "statements">> {
    if (attempt.failure || node.screens.length === 0) return attempt;
    const statements: Statement[][] = [];
    for await (const batch of attempt.statements ?? []) statements.push(batch);

    for (const guard of this.context.pipeline.nodes) {
      if (!node.screens.some(({ id }) => id === guard.id) || !guard.applies(this.subject)) continue;
      const inputs: Task["inputs"] = attempt.value ? [[guard.inputNames[0] ?? node.id, attempt.value]] : [];
      const task = { ...this.taskOf(guard, "", inputs), guarded: () => statements };
      const verdict = await this.retry(task, this.deskOf(guard));
      await verdict.dispose?.();
      if (verdict.failure) {
        const message = oneLine(`its guard "${guard.id}" failed: ${verdict.failure.message}`);
        return { failure: { ...verdict.failure, message } };
      }
      const violations = JSON.parse(this.verdict(verdict.value ?? "[]")) as string[];
      if (violations.length > 0) return { failure: blocked(node.id, violations) };
      this.verdicts.set(guard.id, { ...verdict, dispose: undefined });
    }
    return { statements };
  }

  /** A guard's violations, fit to be stored and shown. */
  private verdict(json: string): string {
    const all = JSON.parse(json) as string[];
    const shown = all.slice(0, MAX_VIOLATIONS).map((message) => oneLine(this.context.pipeline.mask(message)));
    if (all.length > shown.length) shown.push(`and ${all.length - shown.length} more`);
    return JSON.stringify(shown);
  }

  private deskOf(node: CompiledNode): Desk {
    return new Desk(this.context, node, this.context.cache.answersSinceMs(node));
  }

  /** Runs the node, with its retries. */
  private async attempt(node: CompiledNode, scope: string, desk = this.deskOf(node)): Promise<Attempt> {
    const inputs: Task["inputs"] = [];
    for (const [index, id] of node.after.entries()) {
      const { json, failure } = await this.valueOf(id);
      if (json !== undefined) inputs.push([node.inputNames[index] ?? id, json]);
      if (!failure) continue;
      const message = oneLine(`the value of "${id}" could not be computed again: ${failure.message}`);
      const used = { id: false, inputNames: false, reservedGraphs: false };
      return { used, ms: 0, failure: { ...failure, message, permanent: false } };
    }
    return this.retry(this.taskOf(node, scope, inputs), desk);
  }

  private async retry(work: Omit<Task, "ask">, desk: Desk): Promise<Attempt> {
    const { node } = work;
    const task = { ...work, ask: desk.ask, abandon: () => desk.endTry() };
    const { signal } = this.controller;
    for (let retries = 0, ms = 0; ; retries++) {
      const attempt = await this.execute(task).finally(() => desk.endTry());
      const { failure } = attempt;
      ms += attempt.ms;
      if (!failure) return { ...attempt, ms };
      const final = failure.permanent || failure.code === "plugin_changed" || desk.halted;
      if (final || retries >= node.policy.maxRetries) {
        const message = oneLine(this.context.pipeline.mask(failure.message));
        const forgiven = failure.code === "timeout" && this.subject.forgiveTimeout;
        return {
          ...attempt,
          ms,
          failure: { ...failure, message, permanent: failure.permanent && !forgiven },
        };
      }
      await sleep(retryDelayMs(node.policy, retries + 1), undefined, { signal });
    }
  }

  private execute(task: Task): Promise<Attempt> {
    const { executor, pipeline } = this.context;
    const { signal } = this.controller;
    const { type, policy } = task.node;
    const execute = () => executor.execute(task, signal);
    if (policy.parallelSafe) return this.branches.run(signal, execute);
    const gate = exclusive.get(type) ?? new Gate(1);
    exclusive.set(type, gate);
    return gate.run(signal, () => this.branches.run(signal, execute, pipeline.parallelism));
  }

  private taskOf(node: CompiledNode, scope: string, inputs: Task["inputs"]): Omit<Task, "ask"> {
    const { results, reservedGraphs } = this.context;
    const { sha256, size, mediaType, key, metadata } = this.subject;
    const file: Task["file"] = { sha256, size, mediaType };
    if (node.reads.includes("name")) Object.assign(file, { key, name: key.slice(key.lastIndexOf("/") + 1) });
    if (node.reads.includes("metadata")) file.metadata = metadata;
    const guarded = node.role === "guard" ? this.ended.get(node.after.join())?.result : undefined;
    return {
      ...{ node, file, inputs, scope, reservedGraphs },
      content: () => (this.content ??= this.subject.content()),
      places: this.subject.places,
      guarded: () => (guarded ? results.statements(guarded) : []),
    };
  }

  private async valueOf(id: string): Promise<Value> {
    const { result, outcome } = this.get(id);
    if (result?.valueHash === undefined) return {};
    const node = outcome.node as CompiledNode;
    const json = node.storeValue ? this.context.results.value(result) : undefined;
    if (json !== undefined) return { json };

    const compute = async () => {
      const attempt = await this.attempt(node, this.scopeOf(node));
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
