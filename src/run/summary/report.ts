import { randomUUID } from "node:crypto";
import { codeOf, messageOf } from "../../errors.js";
import type { Failure } from "../../ledger/tables/objects.js";
import type { Outcome } from "../../pipeline/contract.js";
import type { Usage } from "../../pipeline/define/questions.js";
import { isTransient } from "../failure.js";
import type { Counts, Manifest, Problem, StepCounts } from "../../workspace/manifest.js";
import type { Job } from "../start/prepare.js";

const MAX_PROBLEMS = 1000;

/** Keeps one run's manifest up to date. */
export class Report {
  readonly manifest: Manifest;
  readonly counts: Counts = {
    listed: 0,
    unchanged: 0,
    ingested: 0,
    duplicates: 0,
    updated: 0,
    failed: 0,
    skipped: 0,
    retracted: 0,
    gone: 0,
    deleted: 0,
    bytes_read: 0,
    quads_added: 0,
    quads_removed: 0,
  };
  readonly #startedMs = performance.now();
  #status: "succeeded" | "partial" | "failed" = "succeeded";

  constructor(private readonly job: Job) {
    const { settings, pipeline, options } = job;
    const none = { executed: 0, cached: 0, skipped: 0, failed: 0, ms: 0 };
    const steps = pipeline.nodes.map(({ id, uuid, role, type, after }): [string, StepCounts] => [
      id,
      { node: uuid, role, type, after: [...after], ...none },
    ]);
    this.manifest = {
      run_id: randomUUID(),
      source: settings.name,
      input_path: settings.input_path,
      graph_name: settings.graph_name,
      status: "running",
      pipeline: pipeline.name,
      pipeline_id: pipeline.id,
      pipeline_config_id: pipeline.configId,
      started_at: new Date().toISOString(),
      ms: 0,
      counts: this.counts,
      steps: Object.fromEntries(steps),
      errors: [],
      warnings: [],
      ...(options.dry_run && { dry_run: true }),
    };
  }

  steps({ key, sha256 }: { key: string; sha256: string }, outcomes: Outcome[]): void {
    for (const { node, status, ms, published, failure, warnings = [] } of outcomes) {
      const step = this.manifest.steps[node.id]!;
      step[status]++;
      step.ms += ms;
      for (const message of warnings)
        this.warn({ key, step: node.id, node: node.uuid, code: "violation", message });
      this.job.options.onTrace?.({
        run_id: this.manifest.run_id,
        key,
        sha256,
        step: node.id,
        node: node.uuid,
        status,
        ms: Math.round(ms),
        quads: published?.statementCount ?? 0,
        code: failure?.code,
      });
    }
  }

  usage(stepId: string, spent: Partial<Usage>): void {
    const step = this.manifest.steps[stepId]!;
    const usage = (step.usage ??= { calls: 0, input_tokens: 0, output_tokens: 0, computed: 0, reused: 0 });
    for (const [name, count] of Object.entries(spent)) usage[name as keyof Usage] += count;
  }

  /** A permanent failure that is not `fresh` is counted, but the run still succeeds. */
  objectFailed(key: string, failure: Failure, { fresh }: { fresh: boolean }): void {
    this.counts.failed++;
    const news = fresh || isTransient(failure);
    if (news && this.#status === "succeeded") this.#status = "partial";
    for (const cause of failure.causes) this.#error({ key, ...cause }, news);
  }

  /** Something that the run should have done is left undone. */
  leftUndone(error: unknown, key: string | null = null): void {
    if (this.#status === "succeeded") this.#status = "partial";
    this.#error(problemOf(error, key), true);
  }

  cutShort(error: unknown): void {
    this.#status = "failed";
    this.#error(problemOf(error, null), true);
  }

  warn(problem: Problem): void {
    // There is always room for what concerns the whole run.
    if (this.manifest.warnings.length < MAX_PROBLEMS || problem.key === null)
      this.manifest.warnings.push(problem);
  }

  /** The manifest as of now. */
  current(): Manifest {
    this.manifest.ms = Math.round(performance.now() - this.#startedMs);
    for (const step of Object.values(this.manifest.steps)) step.ms = Math.round(step.ms);
    return this.manifest;
  }

  finish(): Manifest {
    this.manifest.status = this.#status;
    return this.current();
  }

  /** When the list is full, news pushes out what is remembered, and the run's own problems push out any. */
  #error(problem: Problem, news: boolean): void {
    const { errors } = this.manifest;
    if (errors.length >= MAX_PROBLEMS) {
      const spare = news
        ? errors.findIndex(({ key, permanent }) => key !== null && (permanent || problem.key === null))
        : -1;
      if (spare < 0) return;
      errors.splice(spare, 1);
    }
    errors.push(problem);
  }
}

function problemOf(error: unknown, key: string | null): Problem {
  return { key, step: null, code: codeOf(error) ?? "unexpected", message: messageOf(error) };
}
