import { setTimeout } from "node:timers/promises";
import type { Workspace } from "../workspace/workspace.js";

const GATHER_MS = 5;

/** One run's dealings with a remote store. With the embedded store there are none: the ledger is its durable form. */
export class Publisher {
  /** The store failed in this run. It is left alone until `publish` is called. */
  down = false;
  /** A question about other programs' Files failed, so some object may have a File of ours that it should not. */
  unanswered = false;
  readonly remote: boolean;
  #sending?: Promise<void>;
  #question?: { hashes: Set<string>; answer: Promise<Map<string, string>> };

  constructor(
    private readonly workspace: Workspace,
    private readonly graph: string,
    private readonly signal: AbortSignal,
  ) {
    this.remote = workspace.config.store !== undefined;
  }

  /** Starts sending what is committed, so that a long run shows as it goes. */
  nudge(): void {
    if (!this.remote || this.down) return;
    this.#sending ??= this.workspace
      .publish(this.signal)
      .catch(() => void (this.down = true))
      .finally(() => (this.#sending = undefined));
  }

  async idle(): Promise<void> {
    await this.#sending;
  }

  /** Resolves once every commit so far is durable in the store. */
  async publish(): Promise<void> {
    if (!this.remote) return;
    await this.#sending;
    this.down = true;
    await this.workspace.publish(this.signal);
    this.down = false;
  }

  /** Another program's File for this hash; null if there is none; undefined if the store could not be asked. */
  async foreignFile(sha256: string): Promise<string | null | undefined> {
    if (!this.remote) return null;
    if (this.down) return undefined;
    const question = (this.#question ??= this.#gather());
    question.hashes.add(sha256);
    try {
      return (await question.answer).get(sha256) ?? null;
    } catch {
      this.signal.throwIfAborted();
      this.down = true;
      this.unanswered = true;
      return undefined;
    }
  }

  #gather() {
    const hashes = new Set<string>();
    const answer = setTimeout(GATHER_MS).then(() => {
      this.#question = undefined;
      return this.workspace.store.foreignFiles(this.graph, [...hashes], this.signal);
    });
    return { hashes, answer };
  }
}
