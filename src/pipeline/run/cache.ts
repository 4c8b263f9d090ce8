// Which stored result answers for a node on a file.
import { createHash } from "node:crypto";
import type { CompiledNode } from "../compile/compiled.js";
import type { Subject } from "../contract.js";
import type { Used } from "../executor.js";
import { hashJson, sha256 } from "../hash.js";
import type { NewResult, Result, ResultStore } from "./results.js";

export interface CacheOptions {
  results: ResultStore;
  /** Ids of nodes, or of nested pipelines, whose earlier results are ignored. */
  rerun?: readonly string[];
  /** Ignores earlier failures, and earlier verdicts that block. */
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

export class Cache {
  private readonly store: ResultStore;
  private readonly startMs = Date.now();
  /** Results of this run that their time does not tell from earlier ones. */
  private readonly early = new Set<number>();
  private readonly reserved: string;

  constructor(private readonly options: CacheOptions) {
    this.store = options.results;
    this.reserved = hashJson(options.reservedGraphs.toSorted()).slice(0, 16);
  }

  /** A hash of what any output of the node depends on. `inputs` has a gap for a step that did not apply. */
  scope(node: CompiledNode, subject: Omit<Subject, "content">, inputs: (Result | undefined)[]): string {
    return sha256(
      JSON.stringify([
        node.uuid,
        subject.sha256,
        subject.mediaType,
        inputs.map((input) => input?.valueHash ?? null),
        node.role === "guard" && inputs[0] ? this.hashStatements(inputs[0]) : null,
        node.reads.includes("name") ? subject.key : null,
        node.reads.includes("metadata") ? hashJson(subject.metadata) : null,
      ]),
    );
  }

  /** The newest result or failure, unless it has expired or is to be computed again. */
  find(node: CompiledNode, scope: string): Result | undefined {
    let newest: Result | undefined;
    for (const key of new Set(
      USES.flatMap((used) => [false, true].map((failed) => this.key(node, scope, used, failed))),
    )) {
      const found = this.store.get(key);
      if (found && (!newest || (found.createdAtMs - newest.createdAtMs || found.id - newest.id) > 0))
        newest = found;
    }
    return newest && (this.isNew(newest) || this.stillGood(node, newest)) ? newest : undefined;
  }

  async put(node: CompiledNode, scope: string, sha256: string, used: Used, result: Omit<NewResult, "node">) {
    const stored = await this.store.put(this.key(node, scope, used, result.failure !== undefined), sha256, {
      ...result,
      node: node.uuid,
      value: node.storeValue ? result.value : undefined,
      expiresAtMs: node.ttlMs === undefined ? undefined : Date.now() + node.ttlMs,
    });
    if (stored.createdAtMs <= this.startMs) this.early.add(stored.id);
    return stored;
  }

  /** A result that is never found. It only holds the answers of a step that has yet to succeed. */
  holder(node: CompiledNode, sha256: string, answers: number[]): Promise<Result> {
    return this.store.put("answers", sha256, { node: node.uuid, answers });
  }

  /** From what time on the node's kept answers are good. */
  answersSinceMs(node: CompiledNode): number {
    if (this.isRerun(node)) return this.startMs;
    return node.ttlMs === undefined ? 0 : Date.now() - node.ttlMs;
  }

  isNew(result: Result): boolean {
    return result.createdAtMs > this.startMs || this.early.has(result.id);
  }

  violations(verdict: Result): string[] {
    return JSON.parse(this.store.value(verdict) ?? "[]") as string[];
  }

  /** Names join the key only if the step used them, so that renaming a step runs no more than it must. */
  private key(node: CompiledNode, scope: string, used: Used, failed: boolean): string {
    const parts = [scope.slice(0, 40)];
    // A value that was stored before it became sensitive must fall out of use, and so out of the store.
    if (!node.storeValue) parts.push("unstored");
    // What a guard kept out must be computed again once that guard is changed or gone.
    for (const { uuid, limits } of node.screens) parts.push(`screen=${uuid}${failed ? limits : ""}`);
    if (node.ttlMs !== undefined) parts.push(`ttl=${node.ttlMs}`);
    if (used.id) parts.push(`id=${node.id}`);
    if (used.inputNames && node.after.length > 0) parts.push(`in=${node.inputNames.join()}`);
    if (failed) parts.push(`limits=${node.limits}`);
    else if (used.reservedGraphs) parts.push(`reserved=${this.reserved}`);
    return parts.join(" ");
  }

  private isRerun(node: CompiledNode): boolean {
    return this.options.rerun?.some((id) => node.id === id || node.id.startsWith(`${id}.`)) ?? false;
  }

  private stillGood(node: CompiledNode, result: Result): boolean {
    const { fresh, retryFailed } = this.options;
    if (fresh || this.isRerun(node)) return false;
    if (result.expiresAtMs !== undefined && result.expiresAtMs <= Date.now()) return false;
    if (!retryFailed) return true;
    return !result.failure && !(node.onViolation === "block" && this.violations(result).length > 0);
  }

  private hashStatements(result: Result): string {
    const hash = createHash("sha256");
    if (result.statementCount > 0) {
      for (const batch of this.store.statements(result)) for (const line of batch) hash.update(`${line}\n`);
    }
    return hash.digest("hex");
  }
}
