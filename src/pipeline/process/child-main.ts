// The program that a child process runs.
import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { Worker } from "node:worker_threads";
import { packageFile } from "../../package-file.js";
import { packParts } from "../../rdf/parts.js";
import type { Statement } from "../../rdf/statement.js";
import { connect } from "../../rpc.js";
import type { Module } from "../compile/compiled.js";
import type { Definition } from "../define/guard.js";
import { parseParams, type Params } from "../define/params.js";
import { failureOf } from "../failure.js";
import type { StepFailure } from "../results.js";
import { killGroup } from "./kill-group.js";
import type { ChildFunctions, DescribeRequest, ParentFunctions, PerformRequest, Reply } from "./messages.js";
import type { BatchedRequest, BatchReply } from "./messages.js";
import type { Host, Performed } from "./perform.js";

/** After this, the rest of a batch goes back to the parent, which may have an idle child for it. */
const LONGEST_BATCH_MS = 100;

const limitKiB = new Int32Array(new SharedArrayBuffer(4));
const watching = once(
  new Worker(packageFile("dist/pipeline/process/watchdog.js"), {
    workerData: { parent: Number(process.argv[2]), limit: limitKiB },
  }),
  "message",
);

const parent = connect<ParentFunctions>(process, {
  describe: (request) => reply(() => describePlugin(request)),
  load: (module) => reply(async () => void (await Promise.all([loadEngine(), load(module)]))),
  perform: (request) => reply(() => performStep(request)),
  performBatch: (requests) => reply(() => performBatch(requests)),
} satisfies ChildFunctions);
// Hide the channel from steps: some libraries write to it when they find one.
process.send = undefined;

/** The first error that was thrown outside a step's own call. */
let broken: StepFailure | undefined;
const breakWith = (error: unknown) => (broken ??= { ...failureOf(error), permanent: false });

// The parent decides when its steps stop.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => {});
process.on("disconnect", () => killGroup(process.pid));
process.on("uncaughtException", (error) => void parent.broken.asEvent(breakWith(error)));

async function reply<Result>(work: () => Promise<Result>): Promise<Reply<Result>> {
  try {
    const result = await watching.then(work);
    return broken ? { failure: broken } : { result, rssBytes: process.memoryUsage.rss() };
  } catch (error) {
    return { failure: breakWith(error) };
  }
}

async function load(module: Module): Promise<unknown> {
  if (module.sources) return (await import("./plugin.js")).loadPlugin(module);
  return ((await import(module.location)) as { default: unknown }).default;
}

async function describePlugin({ type, role, params, baseDir }: DescribeRequest) {
  const { asDefinition, describe } = await import("../define/describe.js");
  const found = (await import("./plugin.js")).findPlugin(type, baseDir);
  if (!found) return undefined;
  const definition = asDefinition(await load(found.module), role);
  return { ...found, description: await describe(definition, params, baseDir) };
}

const importEngine = () => Promise.all([import("../define/describe.js"), import("./perform.js")]);
let engine: ReturnType<typeof importEngine> | undefined;
/** Even a module that is loaded takes longer to import than a small file takes to process. */
const loadEngine = () => (engine ??= importEngine());

/** A step gets the same `params` object for each file, so it can cache what it builds from them. */
const prepared = new Map<string, { definition: Definition; params: Params }>();

/** Loads the step's code, and gives a function that runs it. */
async function prepare({ invocation, uuid, module, params, baseDir }: PerformRequest) {
  const [{ asDefinition }, { perform }] = await loadEngine();
  const key = JSON.stringify([uuid, module.location, params, baseDir]);
  let step = prepared.get(key);
  if (!step) {
    const definition = asDefinition(await load(module), invocation.role);
    step = { definition, params: (await parseParams(definition, params, baseDir)).params };
    prepared.set(key, step);
  }
  const sources = Object.keys(module.sources ?? {});
  return (host: Host, signal: AbortSignal) =>
    perform(step.definition, step.params, invocation, host, signal, sources);
}

/** 0 is no limit. The watchdog is woken only when there was none, since it then sleeps for longer. */
function limitMemory(bytes: number): void {
  if (Atomics.exchange(limitKiB, 0, Math.min(Math.ceil(bytes / 1024), 2 ** 31 - 1)) === 0)
    Atomics.notify(limitKiB, 0);
}

const LARGE_FILE_BYTES = 1_000_000;

/**
 * V8 lets a heap grow to four times what is alive before it collects it, so a step that streams a large file would
 * mostly hold garbage. 0 leaves the choice to V8.
 */
const limitHeapGrowth = (percent: number) => setFlagsFromString(`--heap-growing-percent=${percent}`);

async function performStep(request: PerformRequest): Promise<Performed> {
  const run = await prepare(request);
  let content: ReturnType<Host["content"]> | undefined;
  let returned = false;
  // Work that a step leaves running gets no more replies, because they would be about the next file.
  const untilReturn = <T>(call: () => Promise<T>) => (returned ? new Promise<T>(() => {}) : call());
  const host: Host = {
    content: () => (content ??= untilReturn(parent.content)),
    guarded: () => untilReturn(parent.guarded),
    tempPath: () => untilReturn(parent.tempPath),
    ask: (question) => untilReturn(() => parent.ask(question)),
  };
  void parent.started.asEvent();
  limitMemory(request.maxMemoryBytes);
  const isLarge = request.invocation.file.size > LARGE_FILE_BYTES;
  if (isLarge) limitHeapGrowth(40);
  const performed = await run(host, new AbortController().signal);
  if (isLarge) limitHeapGrowth(0);
  returned = true;
  limitMemory(0);
  return performed;
}

async function performBatch(requests: BatchedRequest[]): Promise<BatchReply[]> {
  const { signal } = new AbortController();
  const replies: BatchReply[] = [];
  const untilMs = performance.now() + LONGEST_BATCH_MS;
  for (const request of requests) {
    const run = await prepare(request);
    limitMemory(request.maxMemoryBytes);
    replies.push(await performBatched(request, (host) => run(host, signal)));
    if (performance.now() > untilMs) break;
  }
  limitMemory(0);
  return replies;
}

async function performBatched(
  { invocation: { file, inputs }, content, hasBase }: BatchedRequest,
  run: (host: Host) => Promise<Performed>,
): Promise<BatchReply> {
  const startMs = performance.now();
  const performed = await new Promise<Performed | undefined>((resolve) => {
    const leave = () => new Promise<never>(() => resolve(undefined));
    const host = { guarded: leave, tempPath: leave, ask: leave };
    void run({ ...host, content: content ? () => Promise.resolve(content) : leave }).then(resolve);
  });
  if (!performed) return "unserved";
  const ms = performance.now() - startMs;
  // With no temporary file, they are in memory.
  const output = { value: performed.value, statements: performed.statements as Statement[] | undefined };
  const packed = packParts(file.sha256, output, hasBase ? inputs[0]![1] : undefined);
  return { ...performed, ...output, packed, ms };
}
