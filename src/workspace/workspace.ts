import { existsSync } from "node:fs";
import { availableParallelism } from "node:os";
import type { Config } from "../config/schema.js";
import { Refusal } from "../errors.js";
import { ledgerPath } from "../ledger/database.js";
import { Ledger } from "../ledger/ledger.js";
import { type CompiledPipeline, compilePipeline } from "../pipeline/compile/compile.js";
import type { PipelineInput } from "../pipeline/define/builder.js";
import { createPool } from "../pipeline/process/pool.js";
import { builtInPipelines } from "../steps/pipelines.js";
import { registry } from "../steps/registry.js";
import { openStore } from "../store/open.js";
import type { Store } from "../store/store.js";
import { Spool } from "./spool.js";

export const closedRefusal = (): Refusal => new Refusal("closed", "This Quadmill was closed. Open another.");

/** What one configuration and its data folder need, each part made when it is first used. */
export class Workspace {
  readonly dataDir: string;
  readonly spool: Spool;
  readonly store: Store;
  readonly processes: number;
  readonly executor: ReturnType<typeof createPool>;
  readonly pipelines: Record<string, PipelineInput>;
  #ledger?: Ledger;
  #empty?: Ledger;
  #closed = false;

  constructor(
    readonly config: Config,
    pipelines: Record<string, PipelineInput>,
    readonly warn?: (message: string) => void,
  ) {
    this.dataDir = config.data_dir;
    this.pipelines = { ...builtInPipelines, ...pipelines };
    this.spool = new Spool(this.dataDir);
    this.store = openStore({ dataDir: this.dataDir, config, warn });
    this.processes = config.processes ?? Math.min(availableParallelism(), 8);
    this.executor = createPool({
      processes: this.processes,
      tempDir: () => this.spool.folder,
    });
  }

  /** For reading. Where there is no ledger yet it is an empty one, and no data folder is made. */
  get ledger(): Ledger {
    if (this.#closed) throw closedRefusal();
    if (this.#ledger || existsSync(ledgerPath(this.dataDir))) return this.createLedger();
    return (this.#empty ??= Ledger.open(this.dataDir, { create: false }));
  }

  createLedger(): Ledger {
    return (this.#ledger ??= Ledger.open(this.dataDir));
  }

  /** Compiled afresh each time, so that an edited plug-in is seen. */
  compile(name: string): Promise<CompiledPipeline> {
    const { baseDir, locate } = this.config;
    return compilePipeline(name, { pipelines: this.pipelines, registry, baseDir, locate });
  }

  /** Resolves once every commit so far is durable in the store. */
  async publish(signal: AbortSignal): Promise<void> {
    await this.store.publish(signal, ({ seq }) => this.ledger.log.setPublished(seq));
  }

  /** Before changing the graph: has the change log wait for a remote store, or stop waiting if there is none. */
  keepLogForStore(): void {
    const { log } = this.createLedger();
    log.setPublished(this.config.store ? (log.published() ?? log.head().seq) : null);
  }

  async close(): Promise<void> {
    await Promise.all([this.executor.close(), this.store.close()]);
    await this.spool.close();
    this.#closed = true;
    this.#ledger?.close();
    this.#empty?.close();
  }
}
