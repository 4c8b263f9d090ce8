import { createHash } from "node:crypto";
import { DataFactory } from "n3";
import { onTestFinished } from "vitest";
import type { PipelineInput } from "../../src/pipeline/define/builder.js";
import { compilePipeline } from "../../src/pipeline/compile/compile.js";
import type { Outcome, PipelineFile } from "../../src/pipeline/contract.js";
import { createPool, type PoolOptions } from "../../src/pipeline/process/pool.js";
import { createRunner, memoryResults, type RunnerOptions } from "../../src/pipeline/run/runner.js";
import { builtInPipelines } from "../../src/steps/pipelines.js";
import { registry } from "../../src/steps/registry.js";
import { scratch } from "../support/scratch.js";

export const never = new AbortController().signal;

export const fact = (object: string, graph?: string) =>
  DataFactory.quad(
    DataFactory.namedNode("urn:s"),
    DataFactory.namedNode("urn:p"),
    DataFactory.literal(object),
    graph ? DataFactory.namedNode(graph) : undefined,
  );

export function fileWith(text = "hello", overrides: Partial<PipelineFile> = {}): PipelineFile {
  const bytes = Buffer.from(text);
  const sha256 = createHash("sha256").update(bytes).digest("hex");
  const content = async () => bytes;
  return {
    sha256,
    size: bytes.length,
    mediaType: "text/plain",
    key: "in/a.txt",
    metadata: {},
    content,
    ...overrides,
  };
}

export const compile = (main: PipelineInput, baseDir = process.cwd(), others = {}) =>
  compilePipeline("main", { pipelines: { ...builtInPipelines, ...others, main }, registry, baseDir });

export const idsWith = (outcomes: Outcome[], status: Outcome["status"]) =>
  outcomes.filter((outcome) => outcome.status === status).map(({ node }) => node.id);

/** A folder of plug-ins, a pool and a result store. Each `run` compiles afresh, as the daemon does. */
export function bench(files: Record<string, string> = {}, poolOptions: Partial<PoolOptions> = {}) {
  const [folder, temp] = [scratch(files), scratch()];
  const executor = createPool({ processes: 1, tempDir: () => temp, ...poolOptions });
  onTestFinished(() => executor.close());
  const results = memoryResults();
  const runner = async (main: PipelineInput, options: Partial<RunnerOptions> = {}) =>
    createRunner(await compile(main, folder), { executor, results, reservedGraphs: [], ...options });
  return {
    ...{ folder, temp, executor, results, runner },
    run: async (main: PipelineInput, on = fileWith(), options: Partial<RunnerOptions> = {}) =>
      (await runner(main, options)).run(on, never),
    value: ({ results: [result] }: Outcome) => JSON.parse(results.value(result) ?? "null"),
    published: (outcomes: Outcome[]) =>
      outcomes.flatMap(({ published }) => (published ? [...results.statements(published)].flat() : [])),
  };
}
