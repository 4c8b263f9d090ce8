import { randomUUID } from "node:crypto";
import { codeOf, messageOf } from "../../errors.js";
import type { Cause, Failure } from "../../ledger/tables/objects.js";
import type { Outcome } from "../../pipeline/contract.js";
import type { Usage } from "../../pipeline/define/questions.js";
import { unreadText } from "../../pipeline/define/unread.js";
import type { RuleOutcome } from "../../rules/apply.js";
import { COLD_OBJECT } from "../../storage/cold.js";
import { awaitsRestore, isTransient } from "../failure.js";
import type { Counts, Manifest, Problem, StepCounts } from "../../workspace/manifest.js";
import type { PreparedSource } from "../start/prepare.js";

const MAX_PROBLEMS = 1000;
/** More would crowd out every other warning. They are counted. */
const MAX_COLD_WARNINGS = 10;

/** What there is to say of one object, apart from what its edit counts. */
export interface ObjectNotes {
  key: string;
  count?: "unchanged" | "skipped";
  bytesRead?: number;
  /** For its own file, and for each member. */
  steps?: { key: string; sha256: string; outcomes: Outcome[] }[];
  failure?: Failure;
  /** True if the failure is new, and not one remembered from an earlier run. */
  fresh?: boolean;
}

/** Keeps one run's manifest up to date. */
export class ManifestBuilder {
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
  /** How many objects the archive's records have changed. */
  restored = 0;
  /** How many objects were listed, once the listing has ended. */
  total?: number;
  readonly #startedMs = performance.now();
  /** The one error of each step that was halted, and how many objects wait for it. */
  readonly #halts = new Map<string | null, { problem: Problem; message: string; objects: number }>();
  #status: "succeeded" | "partial" | "failed" = "succeeded";

  constructor(private readonly source: PreparedSource) {
    const { settings, pipeline, options } = source;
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
      ...(source.hints && { hinted_keys: source.hints.length }),
      counts: this.counts,
      steps: Object.fromEntries(steps),
      errors: [],
      warnings: [],
      ...(options.dry_run && { dry_run: true }),
    };
  }

  note({ key, count, bytesRead = 0, steps = [], failure, fresh = false }: ObjectNotes): void {
    if (count) this.counts[count]++;
    this.counts.bytes_read += bytesRead;
    for (const file of steps) this.#steps(file.key, file.sha256, file.outcomes);
    if (awaitsRestore(failure)) this.noteCold(key, failure!.causes[0]!.message);
    else if (failure) this.#objectFailed(key, failure, fresh);
  }

  /** The object waits for bytes that are in cold storage, which fails no run. */
  noteCold(key: string, message: string): void {
    this.counts.skipped++;
    this.counts.cold = (this.counts.cold ?? 0) + 1;
    if (this.counts.cold <= MAX_COLD_WARNINGS) this.warn({ key, step: null, code: COLD_OBJECT, message });
  }

  #steps(key: string, sha256: string, outcomes: Outcome[]): void {
    for (const { node, status, ms, published, failure, warnings = [] } of outcomes) {
      const step = this.manifest.steps[node.id]!;
      step[status]++;
      step.ms += ms;
      for (const message of warnings)
        this.warn({ key, step: node.id, node: node.uuid, code: "violation", message });
      for (const unread of published?.unread ?? []) {
        // A folder of photographs would crowd out every other warning. Such files are counted.
        if (unread.code === "no_step") continue;
        this.warn({ key, step: node.id, node: node.uuid, code: unread.code, message: unreadText(unread) });
      }
      this.source.options.onTrace?.({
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

  rule({ name, counts, error }: RuleOutcome): void {
    (this.manifest.rules ??= {})[name] = counts;
    this.counts.quads_added += counts.added;
    this.counts.quads_removed += counts.removed;
    if (error) this.leftUndone(error);
  }

  /** A permanent failure that is not `fresh` is counted, but the run still succeeds. */
  #objectFailed(key: string, failure: Failure, fresh: boolean): void {
    this.counts.failed++;
    const isNew = fresh || isTransient(failure);
    if (isNew && this.#status === "succeeded") this.#status = "partial";
    for (const cause of failure.causes.filter(({ tolerated }) => !tolerated)) {
      if (cause.halts) this.#halted(cause);
      else this.#error({ key, ...cause }, isNew);
    }
  }

  #halted({ step, node, code, class: kind, message }: Cause): void {
    let halt = this.#halts.get(step);
    if (!halt) {
      const problem = { key: null, step, node, code, class: kind, message, permanent: false };
      this.#halts.set(step, (halt = { problem, message, objects: 0 }));
      this.#error(problem, true);
    }
    const waiting = ++halt.objects === 1 ? "1 object waits" : `${halt.objects} objects wait`;
    halt.problem.message = `${halt.message.replace(/\.$/, "")}. The step was stopped, and ${waiting} for the next run.`;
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

  warnOfRun(code: string, message: string): void {
    this.warn({ key: null, step: null, code, message });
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

  /** When the list is full, a new problem pushes out a remembered one, and the run's own problems push out any. */
  #error(problem: Problem, isNew: boolean): void {
    const { errors } = this.manifest;
    if (errors.length >= MAX_PROBLEMS) {
      const spare = isNew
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
