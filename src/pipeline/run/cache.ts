// Finds and stores the result of a step on a file.
import { createHash } from "node:crypto";
import type { CompiledStep } from "../compile/compiled.js";
import type { PipelineFile } from "../contract.js";
import type { Unread } from "../define/unread.js";
import type { Used } from "../executor.js";
import { hashJson, sha256 } from "../hash.js";
import type { NewResult, Result, ResultStore } from "../results.js";
import { withUnread } from "./unread.js";

export interface CacheOptions {
  results: ResultStore;
  /** Ids of steps, or of nested pipelines, whose earlier results are ignored. */
  rerun?: readonly string[];
  /** Ignores earlier failures, results that left something out, and earlier verdicts that block. */
  retryFailed?: boolean;
  /** Ignores every earlier result. */
  fresh?: boolean;
  /** Quads that name one of these graphs go to the source's graph instead. */
  reservedGraphs: readonly string[];
}

const USES: Used[] = [false, true].flatMap((id) =>
  [false, true].flatMap((inputNames) =>
    [false, true].map((reservedGraphs) => ({ id, inputNames, reservedGraphs })),
  ),
);

/** "unread": the step left something out, which other limits may change, as they may a failure. */
const ENDINGS = ["whole", "unread", "failed"] as const;
type Ending = (typeof ENDINGS)[number];

/**
 * The key that a step which reads names is given. To unpack a file, only the extension before ".gz" matters, so a
 * renamed container is not read again.
 */
export function keyFor(
  step: CompiledStep,
  { key, member, mediaType }: Omit<PipelineFile, "content">,
): string {
  if (!step.unpacks) return member?.shownKey ?? key;
  return (mediaType === "application/gzip" && /\.\w+(?=\.gz$)/i.exec(key)?.[0]) || "";
}

const rerunKey = (scope: string) => `rerun ${scope.slice(0, 40)}`;

export class Cache {
  private readonly store: ResultStore;
  private readonly startMs = Date.now();
  /** Results of this run whose timestamp is not after its start, so that they would look like earlier ones. */
  private readonly early = new Set<number>();
  private readonly reserved: string;

  constructor(private readonly options: CacheOptions) {
    this.store = options.results;
    this.reserved = hashJson(options.reservedGraphs.toSorted()).slice(0, 16);
  }

  /**
   * A hash of what every output of the step depends on. In `inputs`, a step that did not apply is undefined.
   */
  scope(step: CompiledStep, file: Omit<PipelineFile, "content">, inputs: (Result | undefined)[]): string {
    return sha256(
      JSON.stringify([
        step.uuid,
        file.sha256,
        file.mediaType,
        inputs.map((input) => input?.valueHash ?? null),
        (step.takesQuads && inputs.map((input) => input && this.hashStatements(input)).join()) || null,
        step.reads.includes("name") ? keyFor(step, file) : null,
        step.reads.includes("metadata") ? hashJson(file.metadata) : null,
        ...(step.leavesAttachments?.(file) ? ["unpacked"] : []),
      ]),
    );
  }

  /** The newest result or failure, unless it has expired or is to be computed again. */
  find(step: CompiledStep, scope: string): Result | undefined {
    const stored = this.store.keysWith?.(scope.slice(0, 40));
    if (stored?.length === 0) return undefined;
    const keys = USES.flatMap((used) => ENDINGS.map((ending) => this.key(step, scope, used, ending)));
    let newest: Result | undefined;
    for (const key of new Set(keys.filter((key) => stored?.includes(key) ?? true))) {
      const found = this.store.get(key);
      if (found && (!newest || (found.createdAtMs - newest.createdAtMs || found.id - newest.id) > 0))
        newest = found;
    }
    if (newest && newest.id < (this.unfinishedRerun(step, scope)?.id ?? 0)) return undefined;
    return newest && (this.isNew(newest) || this.stillGood(step, newest)) ? newest : undefined;
  }

  async put(step: CompiledStep, scope: string, sha256: string, used: Used, result: Omit<NewResult, "node">) {
    const ending = result.failure ? "failed" : result.unread ? "unread" : "whole";
    const stored = await this.store.put(this.key(step, scope, used, ending), sha256, {
      ...result,
      node: step.uuid,
      value: step.storeValue ? result.value : undefined,
      expiresAtMs: step.ttlMs === undefined ? undefined : Date.now() + step.ttlMs,
    });
    if (stored.createdAtMs <= this.startMs) this.early.add(stored.id);
    return stored;
  }

  /**
   * Stores a result that `find` never returns. It only keeps the answers of a step that has not yet
   * succeeded.
   */
  keepAnswers(step: CompiledStep, sha256: string, answers: number[]): Promise<Result> {
    return this.store.put("answers", sha256, { node: step.uuid, answers });
  }

  /**
   * For a step that has not succeeded. If it was to be run again, gives a result that says so to later runs, for as long
   * as an object refers to it. They would otherwise take the earlier result for the new one.
   */
  async keepRerun(step: CompiledStep, scope: string, file: string): Promise<Result | undefined> {
    if (!step.network || !this.isRerun(step)) return this.unfinishedRerun(step, scope);
    const value = String(this.startMs);
    return this.store.put(rerunKey(scope), file, { node: step.uuid, value, valueHash: sha256(value) });
  }

  /** Its value is the time when the rerun began. Only a step that uses the network has one, which spares others the look-up. */
  private unfinishedRerun(step: CompiledStep, scope: string): Result | undefined {
    return step.network ? this.store.get(rerunKey(scope)) : undefined;
  }

  /** The result of a step that did not read the file, which only says why. */
  async passOver(
    step: CompiledStep,
    sha256: string,
    unread: Unread,
    inGraph = unread.message,
  ): Promise<Result> {
    const key = `unread ${hashJson([step.uuid, sha256, unread]).slice(0, 40)}`;
    const statements = withUnread([], sha256, [{ ...unread, message: inGraph }]);
    return (
      this.store.get(key) ?? this.store.put(key, sha256, { node: step.uuid, unread: [unread], statements })
    );
  }

  /** The step may reuse answers that were kept at this time or later. */
  answersSinceMs(step: CompiledStep, scope: string): number {
    if (this.isRerun(step)) return this.startMs;
    const rerun = this.unfinishedRerun(step, scope);
    const rerunMs = Number((rerun && this.store.value(rerun)) ?? 0);
    return Math.max(rerunMs, step.ttlMs === undefined ? 0 : Date.now() - step.ttlMs);
  }

  isNew(result: Result): boolean {
    return result.createdAtMs > this.startMs || this.early.has(result.id);
  }

  violations(verdict: Result): string[] {
    return JSON.parse(this.store.value(verdict) ?? "[]") as string[];
  }

  /** Names join the key only if the step used them, so that renaming a step reruns as little as possible. */
  private key(step: CompiledStep, scope: string, used: Used, ending: Ending): string {
    const failed = ending === "failed";
    const parts = [scope.slice(0, 40)];
    // A value that was stored before it became sensitive gets another key. The old result is then unused, and
    // is removed.
    if (!step.storeValue) parts.push("unstored");
    // Output that a guard blocked must be computed again once that guard is changed or removed.
    for (const { uuid, limits } of step.screens) parts.push(`screen=${uuid}${failed ? limits : ""}`);
    if (step.ttlMs !== undefined) parts.push(`ttl=${step.ttlMs}`);
    if (used.id) parts.push(`id=${step.id}`);
    if (used.inputNames && step.after.length > 0) parts.push(`in=${step.inputNames.join()}`);
    if (ending !== "whole") parts.push(`limits=${step.limits}`);
    if (!failed && used.reservedGraphs) parts.push(`reserved=${this.reserved}`);
    return parts.join(" ");
  }

  private isRerun(step: CompiledStep): boolean {
    return this.options.rerun?.some((id) => step.id === id || step.id.startsWith(`${id}.`)) ?? false;
  }

  private stillGood(step: CompiledStep, result: Result): boolean {
    const { fresh, retryFailed } = this.options;
    if (fresh || this.isRerun(step)) return false;
    if (result.expiresAtMs !== undefined && result.expiresAtMs <= Date.now()) return false;
    if (!retryFailed) return true;
    return (
      !result.failure &&
      !result.unread &&
      !(step.onViolation === "block" && this.violations(result).length > 0)
    );
  }

  private hashStatements(result: Result): string {
    const hash = createHash("sha256");
    if (result.statementCount > 0) {
      for (const batch of this.store.statements(result)) for (const line of batch) hash.update(`${line}\n`);
    }
    return hash.digest("hex");
  }
}
