import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import type { Quad } from "@rdfjs/types";
import { QuadmillError } from "../errors.js";
import { pipeline, step } from "../pipeline/define/builder.js";
import { compilePipeline } from "../pipeline/compile/compile.js";
import type { Outcome, PipelineFile } from "../pipeline/contract.js";
import { hashPath } from "../pipeline/define/params.js";
import { createPool } from "../pipeline/process/pool.js";
import { createRunner, memoryResults } from "../pipeline/run/runner.js";
import type { StepDefinition, StepFunction } from "../pipeline/define/step.js";
import type { Unread } from "../pipeline/define/unread.js";
import { mediaTypeOf, SNIFF_BYTES } from "./media-type.js";
import { registry } from "./registry.js";

export interface RunStepOptions<Params> {
  params?: Partial<Params>;
  /** The values of earlier steps, by id. */
  inputs?: Record<string, unknown>;
}

export interface RunStepResult<Value> {
  value: Value | undefined;
  /** As they would be published: canonical, and with IRIs for blank nodes. */
  quads: Quad[];
  /** What the step said that it left out, if anything. */
  unread?: Unread[];
}

/**
 * Runs one step on one local file, for tests: once, with no retry, and storing nothing. `what` is a definition,
 * a function or a type as in YAML; paths are relative to the working folder. Rejects with the step's failure.
 */
export async function runStep<Params = Record<string, unknown>, Value = unknown>(
  what: string | StepDefinition<Params, Value> | StepFunction,
  path: string,
  { params, inputs = {} }: RunStepOptions<NoInfer<Params>> = {},
): Promise<RunStepResult<Value>> {
  const after = Object.keys(inputs);
  const name = typeof what === "function" ? "" : typeof what === "string" ? what : what.type;
  let id = /^[A-Za-z0-9][\w.-]*$/.test(name) ? name : "step";
  while (after.includes(id)) id += "_";

  let value: Value | undefined;
  const version = (typeof what === "object" && what.version) || "test";
  const test = pipeline("test").add(
    ...after.map((input) => step(input, () => ({ value: inputs[input] }), { version, after: [] })),
    step<Params>(id, what, { params, after, version, retry: { max_retries: 0 } }),
    // A value that is never stored can be seen only from a later step.
    step(`${id}.value`, (context) => void (value = context.inputs[id] as Value), { version }),
  );
  const compiled = await compilePipeline("test", { pipelines: { test }, registry, baseDir: process.cwd() });
  const subject = await pipelineFileOf(resolve(path));

  const results = memoryResults();
  const folder = await mkdtemp(join(tmpdir(), "quadmill-step-"));
  const executor = createPool({ processes: 1, tempDir: () => folder });
  try {
    const runner = createRunner(compiled, { executor, results, reservedGraphs: [] });
    const outcomes = await runner.run(subject, new AbortController().signal);
    const { failure, published, status } = outcomes.find(
      (outcome) => outcome.failure ?? outcome.node.id === id,
    ) as Outcome;
    if (failure) throw new QuadmillError(failure.code, failure.message, failure);
    if (!published || status === "skipped")
      throw new QuadmillError("not_accepted", `${path}: the step does not accept ${subject.mediaType}.`);
    const { parseStatements } = await import("../rdf/canonical.js");
    const quads = [...results.statements(published)].flatMap((batch) => parseStatements(batch));
    return { value, quads, ...(published.unread && { unread: published.unread }) };
  } finally {
    await executor.close();
    await rm(folder, { recursive: true, force: true });
  }
}

async function pipelineFileOf(path: string): Promise<PipelineFile> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const length = Math.min(size, SNIFF_BYTES);
    const read = async (position: number) =>
      (await file.read(Buffer.alloc(length), 0, length, position)).buffer;
    const key = basename(path);
    const mediaType = mediaTypeOf({ name: key, size, head: await read(0), tail: await read(size - length) });
    const content = () => Promise.resolve({ path });
    return { sha256: await hashPath(path), size, mediaType, key, metadata: {}, content };
  } finally {
    await file.close();
  }
}
