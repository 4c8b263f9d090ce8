// The parent's handle on one child process.
import { fork, type ChildProcess } from "node:child_process";
import { createRequire } from "node:module";
import type { Socket } from "node:net";
import { totalmem } from "node:os";
import type { Module } from "../compile/compiled.js";
import { memoryFailure } from "../failure.js";
import { killGroup } from "./kill-group.js";
import {
  OVER_MEMORY_FD,
  type Described,
  type DescribeRequest,
  type PerformRequest,
  type Request,
  type ToParent,
} from "./messages.js";
import type { Host, Performed } from "./perform.js";
import type { StepFailure } from "../run/results.js";
import { cutShort } from "./supervise.js";

const LOAD_TIMEOUT_MS = 120_000;

type Reply = { result: unknown } | { failure: StepFailure };

interface Pending {
  settle(reply: Reply): void;
  started(): void;
  host?: Host;
  maxMemoryBytes?: number;
  /** The step is loaded, and at work on its file. */
  inStep?: boolean;
}

const crash = (message: string): StepFailure => ({
  code: "crashed",
  class: "processing",
  message,
  permanent: false,
});

/** What a process does to itself, as when native code or V8 cannot have the memory that it asks for. */
const FAULTS: readonly (string | null)[] = ["SIGABRT", "SIGSEGV", "SIGBUS", "SIGILL", "SIGTRAP", "SIGFPE"];

function ended(code: number | null, signal: string | null, inStep: boolean): StepFailure {
  const how = `the step's process ended with ${signal ?? `exit code ${code}`}`;
  if (!inStep || !FAULTS.includes(signal)) return crash(`${how}.`);
  const message = `${how} on this file, which may be damaged or need too much memory. Replace the file, or try again with --retry-failed.`;
  return { ...crash(message), permanent: true };
}

export class Child {
  alive = true;
  /** Tasks and loads that it has been given. */
  tasks = 0;
  rssBytes = 0;
  private readonly process: ChildProcess;
  private readonly closed: Promise<void>;
  /** The files that it may keep a copy of, such as a plug-in or a model, with their hashes. */
  private readonly held = new Map<string, string>();
  private pending?: Pending;

  constructor() {
    this.process = fork(
      createRequire(import.meta.url).resolve("#dist/pipeline/process/child-main.js"),
      [`${process.pid}`],
      {
        // What a step prints goes to our standard error.
        stdio: ["ignore", 2, 2, "ipc", "pipe"],
        // Its own process group, which the terminal's Ctrl-C does not reach.
        detached: process.platform !== "win32",
        serialization: "advanced",
        // So that the watchdog's limit is met before V8's own, which would look like a crash.
        execArgv: [`--max-old-space-size=${Math.ceil(totalmem() / 2 ** 20)}`],
      },
    );
    let overMemory = false;
    this.marker?.on("data", () => (overMemory = true)).on("error", () => {});
    this.process.on("message", (message: ToParent) => this.receive(message));
    this.process.on("exit", () => this.kill());
    this.closed = new Promise((resolve) => {
      const end = (failure: StepFailure) => {
        this.alive = false;
        this.pending?.settle({ failure });
        resolve();
      };
      this.process.on("error", (error) => end(crash(`the step's process could not start: ${error.message}`)));
      this.process.on("close", (code, signal) => {
        const limit = overMemory && this.pending?.maxMemoryBytes;
        end(limit ? memoryFailure(limit) : ended(code, signal, this.pending?.inStep ?? false));
      });
    });
  }

  /** False if it may hold another version of one of these files. */
  canLoad(files: Record<string, string>): boolean {
    return Object.entries(files).every(([path, hash]) => (this.held.get(path) ?? hash) === hash);
  }

  hold(files: Record<string, string>): void {
    for (const [path, hash] of Object.entries(files)) this.held.set(path, hash);
  }

  async describe(request: DescribeRequest): Promise<Described> {
    const reply = await this.request(request);
    if ("failure" in reply) throw new Error(reply.failure.message);
    return reply.result as Described;
  }

  /** A module that fails to load ends the child, and is reported by the first task that needs it. */
  async load(module: Module): Promise<void> {
    this.tasks++;
    this.hold(module.sources ?? {});
    await this.request({ kind: "load", module });
  }

  async perform(request: PerformRequest, host: Host, started: () => void): Promise<Performed> {
    this.tasks++;
    const reply = await this.request(request, { host, started, maxMemoryBytes: request.maxMemoryBytes });
    return "failure" in reply ? cutShort(reply.failure) : (reply.result as Performed);
  }

  /** Resolves once the process is gone. */
  stop(): Promise<void> {
    this.holdParent(true);
    if (this.alive) this.kill();
    return this.closed;
  }

  private get marker(): Socket | undefined {
    // A process that could not be started has no stdio.
    return (this.process.stdio as unknown[] | undefined)?.[OVER_MEMORY_FD] as Socket | undefined;
  }

  private kill(): void {
    this.alive = false;
    if (this.process.pid !== undefined) killGroup(this.process.pid);
  }

  /** An idle child does not keep this process alive. */
  private holdParent(hold: boolean): void {
    for (const handle of [this.process, this.process.channel, this.marker])
      handle?.[hold ? "ref" : "unref"]();
  }

  private request(message: Request, serve: Partial<Pending> = {}): Promise<Reply> {
    return new Promise((resolve) => {
      if (this.process.connected) this.process.send(message, () => {});
      const loading = setTimeout(
        () => this.abandon(crash(`the step's module did not load in ${LOAD_TIMEOUT_MS / 1000} s.`)),
        LOAD_TIMEOUT_MS,
      );
      this.holdParent(true);
      this.pending = {
        ...serve,
        started() {
          clearTimeout(loading);
          this.inStep = true;
          serve.started?.();
        },
        settle: (reply) => {
          clearTimeout(loading);
          this.pending = undefined;
          if (this.alive) this.holdParent(false);
          resolve(reply);
        },
      };
    });
  }

  private abandon(failure: StepFailure): void {
    void this.stop();
    this.pending?.settle({ failure });
  }

  private receive(message: ToParent): void {
    switch (message.kind) {
      case "started":
        return this.pending?.started();
      case "ask": {
        const host = this.pending?.host;
        const reply = message.what === "ask" ? host?.ask(message.question!) : host?.[message.what]();
        return void reply?.then((answer) => {
          if (this.process.connected)
            this.process.send({ kind: "answer", ask: message.ask, answer }, () => {});
        });
      }
      case "done":
        this.rssBytes = message.rssBytes;
        return this.pending?.settle({ result: message.result });
      case "broken":
        return this.abandon(message.failure);
    }
  }
}
