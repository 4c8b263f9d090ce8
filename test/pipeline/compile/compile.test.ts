import { createHash } from "node:crypto";
import { describe, expect, it } from "vitest";
import { parse } from "yaml";
import { z } from "zod";
import { pipelineSchema } from "../../../src/config/pipeline-schema.js";
import { pipeline, step, toPipelineConfig } from "../../../src/pipeline/define/builder.js";
import { compilePipeline, toMermaid } from "../../../src/pipeline/compile/compile.js";
import { retryDelayMs, resolvePolicy } from "../../../src/pipeline/compile/policy.js";
import { defineStep } from "../../../src/pipeline/define/step.js";
import { builtInPipelines, defaultPipeline } from "../../../src/steps/pipelines.js";
import { registry } from "../../../src/steps/registry.js";
import { scratch } from "../../support/scratch.js";
import { compile } from "../harness.js";

const ask = defineStep({
  type: "ask",
  version: "1",
  params: z.object({
    model: z.string().default("small"),
    token: z.string().optional(),
    max_calls: z.number().default(5),
    pattern: z
      .string()
      .transform((text) => new RegExp(text))
      .optional(),
    table: z.string().optional(),
  }),
  secrets: ["token"],
  settings: ["max_calls"],
  files: ["table"],
  network: ({ model }) => model === "remote",
  run() {},
});
const asking = (options = {}, folder?: string) =>
  compile(pipeline("main").add(step("a", ask, options)), folder);

describe("identity", () => {
  it("is the same in YAML and in the builder, whatever the order of keys and steps", async () => {
    const folder = scratch({ "s.ttl": "[] <http://www.w3.org/ns/shacl#targetClass> <urn:c> ." });
    const yaml = parse(`
      guards: [{ params: { shapes: s.ttl }, after: chunk, type: shacl }]
      steps:
        - { after: [text], params: { max_chars: 500 }, type: chunk, id: chunk } # a comment
        - { id: text, type: text }`);
    const built = pipeline("main")
      .add(step("text"), step("chunk", "chunk", { params: { max_chars: 500 } }))
      .guard("shacl", { params: { shapes: "s.ttl" } });
    expect(pipelineSchema.parse(toPipelineConfig(built))).toEqual({
      ...yaml,
      steps: yaml.steps.toReversed(),
    });
    const [a, b] = [await compile(yaml, folder), await compile(built, folder)];
    expect([a.id, a.configId]).toEqual([b.id, b.configId]);
    expect(a.nodes.map(({ id }) => id)).toEqual(["text", "chunk", "chunk-guard"]);
  });

  it("is a hash of a canonical graph of version-5 UUIDs", async () => {
    const { id, graph, nodes } = await asking();
    expect(id).toBe(`plid-${createHash("sha256").update(graph).digest("hex")}`);
    expect(graph).toMatch(/^\{"nodes":\[.*\],"version":1\}$/);
    // A change here makes every user's steps run again.
    expect(nodes[0].uuid).toBe("9bc1ec7d-6447-5106-b0b2-ee29e893575a");
  });

  it("fills in defaults, and follows params even when a schema makes them opaque", async () => {
    expect((await asking({ params: { model: "small" } })).id).toBe((await asking()).id);
    expect((await asking({ params: { model: "large" } })).id).not.toBe((await asking()).id);
    expect((await asking({ params: { pattern: "a" } })).id).not.toBe(
      (await asking({ params: { pattern: "b" } })).id,
    );
  });

  it("follows params, and hides secrets, that a schema has turned into something else", async () => {
    const params = z
      .object({ pattern: z.string(), key: z.string() })
      .transform(({ pattern, key }) => ({ matcher: new RegExp(pattern), sign: () => key }));
    const given = (pattern: string, key: string) =>
      compile(
        pipeline("main").add(
          step(
            "a",
            { type: "a", version: "1", params, secrets: ["key"], run() {} },
            { params: { pattern, key } },
          ),
        ),
      );
    const first = await given("a", "s3cret");
    expect((await given("b", "s3cret")).id).not.toBe(first.id);
    expect((await given("a", "other")).id).toBe(first.id);
    expect(first.mask("bad key s3cret")).toBe("bad key ***");
  });

  it("changes with a ttl, so that results which had none are looked at again", async () => {
    expect((await compile(pipeline("main").add(step("a", { ...ask, ttl: "1d" })))).id).not.toBe(
      (await asking()).id,
    );
  });

  it.each([
    [{ secret: ["token"] }, 'secret: unknown key; the nearest is "secrets"'],
    [{ sensitiveInputs: true }, 'the nearest is "sensitive_inputs"'],
    [{ timeout: "1s" }, 'set "timeout" on the step'],
    [{ secrets: ["tokn"] }, 'secrets: "tokn" is not one of its params'],
    [{ accepts: ["pdf"] }, "expected a media type"],
    [{ network: "yes" }, "network:"],
  ])("is not given to a definition with a slip: %j", async (slip, message) => {
    await expect(compile(pipeline("main").add(step("a", { ...ask, ...slip })))).rejects.toThrow(message);
  });

  it("leaves out secrets, and puts settings in the configuration id alone", async () => {
    const [plain, secret] = [await asking(), await asking({ params: { token: "s3cret" } })];
    expect([secret.id, secret.configId]).toEqual([plain.id, plain.configId]);
    for (const setting of [{ timeout: "1s" }, { retry: { max_retries: 9 } }, { params: { max_calls: 9 } }]) {
      const tuned = await asking(setting);
      expect(tuned.id).toBe(plain.id);
      expect(tuned.configId).not.toBe(plain.configId);
    }
  });

  it("follows the content of a file in params, and not its place", async () => {
    const withTable = async (name: string, text: string) =>
      (await asking({ params: { table: name } }, scratch({ [name]: text }))).id;
    expect(await withTable("a.csv", "1")).toBe(await withTable("b.csv", "1"));
    expect(await withTable("a.csv", "1")).not.toBe(await withTable("a.csv", "2"));
  });

  it("counts globs for the pipeline but not for the node", async () => {
    const [all, some] = [await asking(), await asking({ include: ["*.csv"] })];
    expect(some.id).not.toBe(all.id);
    expect(some.nodes[0].uuid).toBe(all.nodes[0].uuid);
  });
});

describe("validation", () => {
  it("reports every problem at once, each with its place", async () => {
    const main = parse(`
      allow_network: false
      policies: { txet: { timeout: 1s } }
      guards:
        - { type: shacl, after: nobody }
        - { type: text, after: text }
      steps:
        - { id: text, type: text, params: { colour: red } }
        - { id: text, type: text }
        - { id: what, type: chunks }
        - { id: small, type: chunk, after: [text, text, ghost], params: { max_chars: many } }
        - { id: wrong, type: chunk, after: [small] }
        - { id: alone, type: chunk }
        - { id: a, type: text, after: [b] }
        - { id: b, type: text, after: [a] }
        - { id: net, type: ./net.js }
        - { id: lost, type: ./lost.js }
        - { id: broken, type: ./broken.js }
        - { id: exits, type: ./exits.js }
        - { id: empty, type: ./empty.js }
        - { id: needy, type: ./needy.js }
        - { id: self, type: "pipeline:main" }`);
    const baseDir = scratch({
      "net.js": "export default { type: 'net', network: true, run() {} }",
      "broken.js": "export default {",
      "exits.js": "process.exit(3)",
      "empty.js": "export const x = 1",
      "needy.js": "export default { type: 'n', check() { throw new Error('install foo') }, run() {} }",
    });
    const locate = (path: readonly PropertyKey[]) =>
      path.length === 4 ? path.slice(2).join(":") : undefined;
    const error = await compilePipeline("main", { pipelines: { main }, registry, baseDir, locate }).catch(
      (e) => e,
    );
    expect(error).toMatchObject({
      name: "Refusal",
      code: "invalid_pipeline",
      message: error.problems.join("\n"),
    });
    expect(error.problems).toEqual(
      [
        /^guards:0: .*"nobody" is not a step/,
        /^guards:1: .*it is a step/,
        /^policies:txet: .*no step has the type/,
        /^steps:0: .*params.colour: unknown param/,
        /^steps:1: .*"text" is used twice/,
        /^steps:2: .*unknown type.*chunk/,
        /^steps:3: .*"ghost" is not a step/,
        /^steps:3: .*"text" is repeated/,
        /^steps:3: .*params.max_chars: /,
        /^steps:4: .*takes text, but "small" gives chunks/,
        /^steps:5: .*takes text, so "after" must name/,
        /^steps:6: .*cycle: a after b after a/,
        /^steps:8: .*allow_network: false/,
        /^steps:9: .*no such file/,
        /^steps:10: .*broken\.js/,
        /^steps:11: .*exit code 3/,
        /^steps:12: .*default export/,
        /^steps:13: .*install foo/,
        /^steps:14: .*cannot contain itself/,
      ].map((pattern) => expect.stringMatching(pattern)),
    );
  });

  it("refuses code with no version, and two definitions that claim one type and version", async () => {
    await expect(compile(pipeline("main").add(step("f", () => {})))).rejects.toThrow("needs a version");
    const twins = pipeline("main").add(step("a", ask), step("b", { ...ask, run() {} }));
    await expect(compile(twins)).rejects.toThrow("same type and version but other code");
  });

  it("names the pipelines that there are", async () => {
    const options = { pipelines: builtInPipelines, registry, baseDir: "." };
    await expect(compilePipeline("constructor", options)).rejects.toThrow('there are "none", "default"');
  });
});

it("expands a nested pipeline, whose steps keep their identity and their names for each other", async () => {
  const inner = pipeline("read").add(
    step("text"),
    step("metadata"),
    step("chunk", "chunk", { after: ["text"] }),
  );
  const takesChunks = { type: "t", version: "1", takes: ["chunks"], run() {} };
  const { nodes } = await compile(
    pipeline("main").add(
      step("base", inner, { timeout: "5s" }),
      step("t", takesChunks),
      step("a", ask, { after: ["base.text"] }),
    ),
  );
  expect(nodes.map(({ id, after, inputNames, policy }) => [id, after, inputNames, policy.timeoutMs])).toEqual(
    [
      ["base.text", [], [], 5000],
      ["base.metadata", ["base.text"], ["text"], 5000],
      ["base.chunk", ["base.text"], ["text"], 5000],
      ["t", ["base.chunk"], ["base.chunk"], 600_000],
      ["a", ["base.text"], ["base.text"], 600_000],
    ],
  );
  const named = await compile({ steps: [{ id: "base", type: "pipeline:read" }] }, ".", {
    read: inner.toConfig(),
  });
  expect(named.nodes.map(({ uuid }) => uuid)).toEqual(nodes.slice(0, 3).map(({ uuid }) => uuid));
});

it("builds the default pipeline with overrides", () => {
  const { steps, parallelism } = defaultPipeline({
    parallelism: 1,
    steps: {
      metadata: false,
      chunk: { params: { max_chars: 9 } },
      mine: { type: "./m.js", after: ["text"] },
    },
  });
  expect(parallelism).toBe(1);
  expect(steps.map(({ id }) => id)).not.toContain("metadata");
  expect(steps).toContainEqual({ id: "chunk", type: "chunk", after: ["text"], params: { max_chars: 9 } });
  expect(steps.at(-1)).toEqual({ id: "mine", type: "./m.js", after: ["text"] });
  expect(() => defaultPipeline({ steps: { chunks: false } })).toThrow('no step "chunks"');
});

it("takes each setting from the step, then from its type's policy", async () => {
  const policies = { ask: { timeout: "2s", retry: { strategy: "linear" as const, max_retries: 7 } } };
  const { nodes } = await compile(
    pipeline("main", { policies }).add(step("a", ask, { retry: { max_retries: 1 } })),
  );
  expect(nodes[0].policy).toMatchObject({
    timeoutMs: 2000,
    strategy: "linear",
    maxRetries: 1,
    delayMs: 1000,
  });
});

it.each([
  [undefined, [1, 2, 4, 60]],
  ["linear", [1, 2, 3, 8]],
  ["fixed", [1, 1, 1, 1]],
] as const)("spaces retries by the strategy %s", (strategy, seconds) => {
  const policy = resolvePolicy([{ retry: { strategy } }]);
  expect([1, 2, 3, 8].map((retry) => retryDelayMs(policy, retry) / 1000)).toEqual(seconds);
});

it("draws the DAG as Mermaid", async () => {
  const main = pipeline("main")
    .add(step("text"), step("end", ask))
    .guard({ type: 'a"b', version: "1", inspect() {} });
  expect(toMermaid(await compile(main)).split("\n  ")).toEqual([
    ...["flowchart TD", "file([file])", 'n0["text"]', "file --> n0", 'n1["end: ask"]', "n0 --> n1"],
    ...['n2{{"end-guard: a#34;b"}}', "n1 -.-> n2"],
  ]);
});
