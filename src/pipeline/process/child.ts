// The parent's handle on one child process.
import { fork } from "node:child_process";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { connect, type Remote } from "../../rpc.js";
import type { Module } from "../compile/compiled.js";
import { crashFailure, exitFailure, memoryFailure } from "../failure.js";
import type { StepFailure } from "../results.js";
import { CHILD_FLAGS } from "./child-flags.js";
import { killGroup } from "./kill-group.js";
import { OVER_MEMORY_FD, type ChildFunctions, type ParentFunctions, type Reply } from "./messages.js";
import type { BatchedRequest, BatchReply, Described, DescribeRequest, PerformRequest } from "./messages.js";
import type { Host, Performed } from "./perform.js";
import { cutShort } from "./supervise.js";

const LOAD_TIMEOUT_MS = 120_000;

export class Child {
  alive = true;
  /** How many tasks and loads it has been given. */
  tasks = 0;
  rssBytes = 0;
  private readonly process = fork(
    createRequire(import.meta.url).resolve("#dist/pipeline/process/child-main.js"),
    [`${process.pid}`],
    {
      // What a step prints goes to our standard error.
      stdio: ["ignore", 2, 2, "ipc", "pipe"],
      // Its own process group, which the terminal's Ctrl-C does not reach.
      detached: process.platform !== "win32",
      serialization: "advanced",
      execArgv: CHILD_FLAGS,
    },
  );
  // A process that could not be started has no stdio.
  private readonly overMemoryPipe = (this.process.stdio as unknown as Socket[] | undefined)?.[OVER_MEMORY_FD];
  private readonly remote: Remote<ChildFunctions>;
  private readonly closed: Promise<void>;
  /** The hash of each file that it may have loaded, such as a plug-in or a model, by path. */
  private readonly loaded = new Map<string, string>();
  /** Fails the call in progress, and all later ones. */
  private fail!: (failure: StepFailure) => void;
  private loadTimer?: NodeJS.Timeout;
  private task?: { host: Host; onStart(): void; maxMemoryBytes: number; started?: boolean };

  constructor() {
    const failed = new Promise<Error>((resolve) => {
      this.fail = (failure) => resolve(Object.assign(new Error(failure.message), { failure }));
    });
    const functions: ParentFunctions = {
      content: () => this.task!.host.content(),
      guarded: () => this.task!.host.guarded(),
      tempPath: () => this.task!.host.tempPath(),
      ask: (question) => this.task!.host.ask(question),
      started: () => {
        if (!this.task) return;
        clearTimeout(this.loadTimer);
        this.task.started = true;
        this.task.onStart();
      },
      broken: (failure) => this.abandon(failure),
    };
    this.remote = connect(this.process, functions, failed);

    let overMemory = false;
    this.overMemoryPipe?.on("data", () => (overMemory = true)).on("error", () => {});
    this.process.on("exit", () => this.kill());
    this.closed = new Promise((resolve) => {
      const end = (failure: StepFailure) => {
        this.alive = false;
        this.fail(failure);
        resolve();
      };
      this.process.on("error", ({ message }) =>
        end(crashFailure(`the step's process could not start: ${message}`)),
      );
      this.process.on("close", (code, signal) => {
        const limit = overMemory && this.task?.maxMemoryBytes;
        end(limit ? memoryFailure(limit) : exitFailure(code, signal, this.task?.started ?? false));
      });
    });
  }

  /** False if it may have loaded another version of one of these files. */
  canLoad(files: Record<string, string>): boolean {
    return Object.entries(files).every(([path, hash]) => (this.loaded.get(path) ?? hash) === hash);
  }

  markLoaded(files: Record<string, string>): void {
    for (const [path, hash] of Object.entries(files)) this.loaded.set(path, hash);
  }

  async describe(request: DescribeRequest): Promise<Described> {
    const reply = await this.replyTo(this.remote.describe(request));
    if ("failure" in reply) throw new Error(reply.failure.message);
    return reply.result;
  }

  /** A module that fails to load ends the child. The first task that needs the module reports the error. */
  async load(module: Module): Promise<void> {
    this.tasks++;
    this.markLoaded(module.sources ?? {});
    await this.replyTo(this.remote.load(module));
  }

  async perform(request: PerformRequest, host: Host, onStart: () => void): Promise<Performed> {
    this.tasks++;
    this.task = { host, onStart, maxMemoryBytes: request.maxMemoryBytes };
    const reply = await this.replyTo(this.remote.perform(request));
    return "failure" in reply ? cutShort(reply.failure) : reply.result;
  }

  /** "lost": the child has ended. "late": it was ended, for taking longer than `timeoutMs`. */
  async performBatch(requests: BatchedRequest[], timeoutMs: number): Promise<BatchReply[] | "lost" | "late"> {
    this.tasks += requests.length;
    let [late, replied] = [false, false];
    // If this process was itself busy past the limit, the reply may already be waiting. Read that first.
    const expire = () => setImmediate(() => (late = !replied) && void this.stop());
    const timer = setTimeout(expire, timeoutMs);
    try {
      const reply = await this.replyTo(this.remote.performBatch(requests));
      return "result" in reply ? reply.result : late ? "late" : "lost";
    } finally {
      replied = true;
      clearTimeout(timer);
    }
  }

  /** Resolves once the process is gone. */
  stop(): Promise<void> {
    this.keepParentAlive(true);
    if (this.alive) this.kill();
    return this.closed;
  }

  private kill(): void {
    this.alive = false;
    if (this.process.pid !== undefined) killGroup(this.process.pid);
  }

  /** An idle child does not keep this process alive. */
  private keepParentAlive(keep: boolean): void {
    for (const handle of [this.process, this.process.channel, this.overMemoryPipe])
      handle?.[keep ? "ref" : "unref"]();
  }

  private async replyTo<Result>(call: Promise<Reply<Result>>): Promise<Reply<Result>> {
    this.keepParentAlive(true);
    this.loadTimer = setTimeout(
      () => this.abandon(crashFailure(`the step's module did not load in ${LOAD_TIMEOUT_MS / 1000} s.`)),
      LOAD_TIMEOUT_MS,
    );
    try {
      const reply = await call;
      if ("failure" in reply) this.abandon(reply.failure);
      else this.rssBytes = reply.rssBytes;
      return reply;
    } catch (error) {
      // Without a `failure`, the request could not be sent, as when its params cannot be cloned.
      const { failure } = error as { failure?: StepFailure };
      if (failure) return { failure };
      throw error;
    } finally {
      clearTimeout(this.loadTimer);
      this.task = undefined;
      if (this.alive) this.keepParentAlive(false);
    }
  }

  private abandon(failure: StepFailure): void {
    void this.stop();
    this.fail(failure);
  }
}
