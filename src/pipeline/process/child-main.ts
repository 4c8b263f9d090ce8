// The program that a child process runs.
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Module } from "../compile/compiled.js";
import { failureOf } from "../failure.js";
import type { Definition } from "../define/guard.js";
import { killGroup } from "./kill-group.js";
import type { Described, DescribeRequest, PerformRequest, Request, ToChild, ToParent } from "./messages.js";
import { parseParams, type Params } from "../define/params.js";
import type { Host, Performed } from "./perform.js";
import type { Question } from "../define/questions.js";

const limitKiB = new Int32Array(new SharedArrayBuffer(4));
const watching = once(
  new Worker(new URL("./watchdog.js", import.meta.url), {
    workerData: { parent: Number(process.argv[2]), limit: limitKiB },
  }),
  "message",
);

// Steps do not get the channel: some libraries write to it when they find one.
const channel = process.send?.bind(process);
process.send = undefined;
const send = (message: ToParent) => void channel?.(message, undefined, undefined, () => {});
const broken = (error: unknown) =>
  send({ kind: "broken", failure: { ...failureOf(error), permanent: false } });

// The parent decides when its steps stop.
process.on("SIGINT", () => {});
process.on("SIGTERM", () => {});
process.on("disconnect", () => killGroup(process.pid));
process.on("uncaughtException", broken);

const asked = new Map<number, (answer: unknown) => void>();
let asks = 0;

function ask<T>(what: keyof Host, question?: Question): Promise<T> {
  return new Promise((resolve) => {
    asked.set(++asks, resolve as (answer: unknown) => void);
    send({ kind: "ask", ask: asks, what, question });
  });
}

async function load(module: Module): Promise<unknown> {
  if (module.sources) return (await import("./plugin.js")).loadPlugin(module);
  return ((await import(module.location)) as { default: unknown }).default;
}

async function describePlugin({ type, role, params, baseDir }: DescribeRequest): Promise<Described> {
  const { asDefinition, describe } = await import("../define/describe.js");
  const found = (await import("./plugin.js")).findPlugin(type, baseDir);
  if (!found) return undefined;
  return {
    ...found,
    description: await describe(asDefinition(await load(found.module), role), params, baseDir),
  };
}

const loadEngine = () => Promise.all([import("../define/describe.js"), import("./perform.js")]);

/** A node gets the same `params` object for each file, so a step can keep what it builds from them. */
const prepared = new Map<string, { definition: Definition; params: Params }>();

async function performJob(request: PerformRequest): Promise<Performed> {
  const { job, uuid, module, params, baseDir, maxMemoryBytes } = request;
  const [{ asDefinition }, { perform }] = await loadEngine();
  const key = JSON.stringify([uuid, module.location, params, baseDir]);
  let node = prepared.get(key);
  if (!node) {
    const definition = asDefinition(await load(module), job.role);
    node = { definition, params: (await parseParams(definition, params, baseDir)).params };
    prepared.set(key, node);
  }
  let content: ReturnType<Host["content"]> | undefined;
  let returned = false;
  // Work that a step leaves running must not be served the next file.
  const own = <T>(what: keyof Host, question?: Question) =>
    returned ? new Promise<T>(() => {}) : ask<T>(what, question);
  const host: Host = {
    content: () => (content ??= own("content")),
    guarded: () => own("guarded"),
    tempPath: () => own("tempPath"),
    ask: (question) => own("ask", question),
  };
  send({ kind: "started" });
  Atomics.store(limitKiB, 0, Math.min(Math.ceil(maxMemoryBytes / 1024), 2 ** 31 - 1));
  Atomics.notify(limitKiB, 0);
  const { signal } = new AbortController();
  const performed = await perform(
    node.definition,
    node.params,
    job,
    host,
    signal,
    Object.keys(module.sources ?? {}),
  );
  returned = true;
  Atomics.store(limitKiB, 0, 0);
  return performed;
}

async function serve(request: Request): Promise<unknown> {
  if (request.kind === "describe") return describePlugin(request);
  if (request.kind === "perform") return performJob(request);
  return void (await Promise.all([loadEngine(), load(request.module)]));
}

process.on("message", (message: ToChild) => {
  if (message.kind === "answer") {
    asked.get(message.ask)?.(message.answer);
    asked.delete(message.ask);
    return;
  }
  watching
    .then(() => serve(message))
    .then((result) => send({ kind: "done", result, rssBytes: process.memoryUsage.rss() }))
    .catch(broken);
});
