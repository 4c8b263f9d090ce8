import { setTimeout as sleep } from "node:timers/promises";
import { DataFactory } from "n3";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { PermanentError } from "../../../src/errors.js";
import { pipeline, step, type StepOptions } from "../../../src/pipeline/define/builder.js";
import type { StepDefinition, StepFunction } from "../../../src/pipeline/define/step.js";
import { bench, fact, idsWith, never, fileWith } from "../harness.js";

const make = (
  id: string,
  run: StepFunction,
  traits: Partial<StepDefinition> = {},
  options: StepOptions = {},
) => step(id, { type: id, version: "1", run, ...traits }, { retry: { delay: "1ms" }, ...options });
const of = (...steps: ReturnType<typeof step>[]) => pipeline("main").add(...steps);
const echo: StepFunction = ({ inputs }) => ({ value: Object.values(inputs), quads: [fact("echo")] });
const root = { after: [] };

describe("incremental runs", () => {
  const five = (version: string, value: string) =>
    of(
      make("a", () => ({ value: "a" })),
      make("b", () => ({ value }), { version }),
      make("c", echo),
      make("d", echo),
      make("e", echo, {}, { after: ["a"] }),
    );

  it("runs an edited step alone if its output is the same, and its dependants if not", async () => {
    const { run } = bench();
    expect(idsWith(await run(five("1", "x")), "executed")).toHaveLength(5);
    expect(idsWith(await run(five("1", "x")), "cached")).toHaveLength(5);
    expect(idsWith(await run(five("2", "x")), "executed")).toEqual(["b"]);
    expect(idsWith(await run(five("3", "y")), "executed")).toEqual(["b", "c", "d"]);
  });

  it.each([
    [/reads: \["name"\]/, ({ file }) => ({ quads: [fact(`${file.name}`)] })],
    [/reads: \["metadata"\]/, ({ file }) => ({ value: file.metadata })],
    [/holds a Set/, () => ({ value: { ids: new Set([1]) } })],
    [/holds a Promise/, ({ file }) => ({ value: [file.bytes()] })],
  ])("keeps no result that a slip has emptied: %s", async (message, run) => {
    const [{ failure }] = await bench().run(of(make("a", run)));
    expect(failure).toMatchObject({ permanent: true, message: expect.stringMatching(message) });
  });

  it("predicts what would run, and runs nothing to find out", async () => {
    const { run, runner } = bench();
    const predict = async (version: string) => (await runner(five(version, "x"))).predict(fileWith());
    expect(await predict("1")).toEqual({ run: ["a"], maybe: ["b", "c", "d", "e"] });
    await run(five("1", "x"));
    expect(await predict("1")).toEqual({ run: [], maybe: [] });
    expect(await predict("2")).toEqual({ run: ["b"], maybe: ["c", "d"] });
  });

  it("runs nothing for a renamed object, except steps that read its name or metadata", async () => {
    const { run, value } = bench();
    const see: StepFunction = ({ file: { ...given } }) => ({ value: [given.name, given.metadata] });
    const main = of(
      make("blind", see),
      make("name", see, { reads: ["name"] }, root),
      make("meta", see, { reads: ["metadata"] }, root),
    );
    await run(main);
    const renamed = await run(main, fileWith("hello", { key: "in/b.txt" }));
    expect(idsWith(renamed, "executed")).toEqual(["name"]);
    expect(renamed.map(value)).toEqual([
      [null, null],
      ["b.txt", null],
      [null, {}],
    ]);
    expect(idsWith(await run(main, fileWith("hello", { metadata: { a: "1" } })), "executed")).toEqual([
      "meta",
    ]);
  });

  it("runs nothing for renamed steps, except those whose output can hold the name", async () => {
    const { run, value } = bench();
    const named = (suffix: string) =>
      of(
        make(`a${suffix}`, () => ({ value: 1 }), { type: "a" }),
        make(`values${suffix}`, echo, { type: "values" }),
        make("keys", ({ inputs }) => ({ value: Object.entries(inputs) }), {}, { after: [`a${suffix}`] }),
        make(`id${suffix}`, ({ id }) => ({ value: id }), { type: "id" }, root),
      );
    await run(named(""));
    const renamed = await run(named("2"));
    expect(idsWith(renamed, "executed")).toEqual(["keys", "id2"]);
    expect(renamed.map(value)).toEqual([1, [1], [["a2", 1]], "id2"]);
  });

  it.each([{ rerun: ["a"] }, { fresh: true }])(
    "computes again under %o, but once for all copies",
    async (options) => {
      const { run, runner } = bench();
      const work = vi.fn(() => sleep(5));
      await run(of(make("a", work)));
      const again = await runner(of(make("a", work)), options);
      const copies = await Promise.all(
        ["x", "y", "z"].map((key) => again.run(fileWith("hello", { key }), never)),
      );
      expect(copies.map(([{ status }]) => status)).toEqual(["executed", "cached", "cached"]);
      expect(work).toHaveBeenCalledTimes(2);
    },
  );

  it("asks again once a result's ttl is over", async () => {
    vi.useFakeTimers({ toFake: ["Date"] });
    onTestFinished(() => void vi.useRealTimers());
    const { run } = bench();
    const statuses = [];
    for (const minutes of [0, 59, 2]) {
      vi.setSystemTime(Date.now() + minutes * 60_000);
      statuses.push((await run(of(make("a", echo, { ttl: "1h" }))))[0].status);
    }
    expect(statuses).toEqual(["executed", "cached", "executed"]);
  });

  it("stores no value before a sensitive step, and computes it again on need", async () => {
    const { run, runner, value } = bench();
    const first = [make("raw", () => ({ value: "Ann" })), make("mid", echo)];
    const main = (version: string) =>
      of(
        ...first,
        make("hide", ({ inputs }) => ({ value: `${inputs.mid}`.length }), {
          version,
          sensitive_inputs: true,
        }),
      );
    expect((await run(of(...first))).map(value)).toEqual(["Ann", ["Ann"]]);
    expect((await run(main("1"))).map(value)).toEqual([null, null, 3]);
    expect(idsWith(await run(main("1")), "executed")).toEqual([]);
    expect((await runner(main("2"))).predict(fileWith()).run).toEqual(["raw", "mid", "hide"]);
    const edited = await run(main("2"));
    expect(idsWith(edited, "executed")).toEqual(["raw", "mid", "hide"]);
    expect(edited.map(value)).toEqual([null, null, 3]);
  });
});

describe("the DAG", () => {
  it("skips a step that does not apply, and one none of whose predecessors did", async () => {
    const { run, value } = bench();
    const outcomes = await run(
      of(
        make("pdf", echo, { accepts: ["application/pdf"] }),
        make("orphan", echo),
        make("csv", echo, {}, { ...root, include: ["*.csv"] }),
        make("not", echo, {}, { ...root, exclude: ["in/**"] }),
        make("txt", echo, { accepts: ["text/*"] }, { ...root, include: ["*.txt"] }),
        make("either", ({ inputs }) => ({ value: inputs }), {}, { after: ["pdf", "txt"] }),
      ),
    );
    expect(idsWith(outcomes, "skipped")).toEqual(["pdf", "orphan", "csv", "not"]);
    expect(value(outcomes[5])).toEqual({ txt: [] });
  });

  it("runs branches at once up to parallelism, and an unsafe step alone", async () => {
    const active = new Set<string>();
    const seen: string[][] = [];
    const work: StepFunction = async ({ id, file }) => {
      seen.push([...active.add(`${file.size}${id}`)]);
      await sleep(15);
      active.delete(`${file.size}${id}`);
    };
    const steps = [..."abcUd"].map((id) => make(id, work, { parallel_safe: id !== "U" }, root));
    const runner = await bench().runner(pipeline("main", { parallelism: 2 }).add(...steps));
    await Promise.all(["x", "xx"].map((text) => runner.run(fileWith(text), never)));
    const perFile = seen.flatMap((ids) => ["1", "2"].map((file) => ids.filter((id) => id[0] === file)));
    expect(Math.max(...perFile.map((ids) => ids.length))).toBe(2);
    expect(new Set(perFile.filter((ids) => ids.join().includes("U")).map(String))).toEqual(
      new Set(["1U", "2U"]),
    );
    expect(seen.filter((ids) => ids.includes("1U") && ids.includes("2U"))).toEqual([]);
  });

  it("lets no step change another's input or content", async () => {
    const { run, value } = bench();
    const spoil: StepFunction = async ({ inputs, file }) => {
      (inputs.a as number[]).push(2);
      (await file.bytes()).fill(0);
    };
    const look: StepFunction = async ({ inputs, file }) => ({ value: [inputs.a, `${await file.bytes()}`] });
    const outcomes = await run(
      of(
        make("a", () => ({ value: [1] })),
        make("spoil", spoil),
        make("look", look, {}, { after: ["a", "spoil"] }),
      ),
    );
    expect(value(outcomes[2])).toEqual([[1], "hello"]);
  });
});

describe("failures", () => {
  it("retries a transient failure, stores nothing of it, and lands the other branches", async () => {
    const { run, published } = bench();
    const cause = Object.assign(new Error("connect ECONNREFUSED"), { code: "ECONNREFUSED" });
    const flaky = vi.fn().mockRejectedValue(new Error("fetch failed", { cause }));
    const main = of(make("flaky", flaky), make("next", echo), make("other", echo, {}, root));
    const outcomes = await run(main);
    expect(flaky).toHaveBeenCalledTimes(4);
    expect(outcomes).toMatchObject([
      {
        results: [],
        failure: { class: "connection", permanent: false, message: "fetch failed: connect ECONNREFUSED" },
      },
      { status: "skipped", waiting: true },
      { status: "executed" },
    ]);
    expect(published(outcomes)).toHaveLength(1);
    flaky.mockResolvedValue(undefined).mockRejectedValueOnce(new Error("once more"));
    expect(idsWith(await run(main), "executed")).toEqual(["flaky", "next"]);
  });

  it("remembers a permanent failure until a limit changes, or a retry is asked for", async () => {
    const { run } = bench();
    const corrupt = vi.fn().mockRejectedValue(new PermanentError("corrupt", "no header"));
    const traits = { params: z.object({ max_pages: z.number().default(1) }), settings: ["max_pages"] };
    const main = (options = {}) => of(make("a", corrupt, traits, options), make("b", echo));
    const [first, next] = await run(main());
    expect([first.remembered, first.failure?.code, next.status, next.waiting]).toEqual([
      false,
      "corrupt",
      "skipped",
      undefined,
    ]);
    expect((await run(main()))[0]).toMatchObject({ status: "failed", remembered: true });
    expect(corrupt).toHaveBeenCalledTimes(1);
    await run(main({ timeout: "1h" }));
    await run(main({ params: { max_pages: 2 } }));
    expect(corrupt).toHaveBeenCalledTimes(3);
    corrupt.mockResolvedValue(undefined);
    await run(main(), fileWith(), { retryFailed: true });
    expect(idsWith(await run(main()), "cached")).toEqual(["a", "b"]);
  });

  it("gives one bounded line with no secret", async () => {
    const leak = () =>
      Promise.reject(new Error(`bad\n\tkey a/b+c at https://me:pw@host/?k=a%2Fb%2Bc ${"x".repeat(9999)}`));
    const [{ failure }] = await bench().run(
      of(make("a", leak, { secrets: ["key"] }, { params: { key: "a/b+c" } })),
    );
    expect(failure?.message).toMatch(/^bad key \*\*\* at https:\/\/\*\*\*@host\/\?k=\*\*\* x+…$/);
    expect(failure?.message).toHaveLength(500);
  });

  it.each([
    ["invalid_quad", { quads: [fact("good"), fact("bad", "urn:a b")] }],
    ["invalid_quad", { quads: [null] }],
    ["invalid_output", [fact("not wrapped")]],
    ["invalid_output", { quad: [] }],
    ["invalid_output", { quads: fact("not a list") }],
    ["invalid_output", { value: 1n }],
  ])("fails with %s, keeping nothing, for a wrong output (%#)", async (code, output) => {
    const [outcome] = await bench().run(of(make("a", () => output as never)));
    expect(outcome).toMatchObject({
      failure: { code, class: "validation", permanent: true },
      results: [{ statementCount: 0 }],
    });
    expect(outcome.published).toBeUndefined();
  });

  it("passes on what content() or the store throws, even if the step would catch it", async () => {
    const { run, results } = bench();
    const error = new Error("the bucket is gone");
    const main = of(
      make("a", ({ file }) =>
        file.bytes().then(
          () => {},
          () => {},
        ),
      ),
    );
    await expect(run(main, fileWith("x", { content: () => Promise.reject(error) }))).rejects.toBe(error);
    await expect(
      run(main, fileWith(), { results: { ...results, put: () => Promise.reject(error) } }),
    ).rejects.toBe(error);
  });

  it("stops waiting for a retry when aborted", async () => {
    const controller = new AbortController();
    const fail = () => {
      setTimeout(() => controller.abort(new Error("stop")), 10);
      throw new Error("again");
    };
    const runner = await bench().runner(of(make("a", fail, {}, { retry: { delay: "1h", max_delay: "1h" } })));
    await expect(runner.run(fileWith(), controller.signal)).rejects.toThrow("stop");
  });

  it("times out a function through its signal: for good, unless it uses the network", async () => {
    const signals: AbortSignal[] = [];
    const hang: StepFunction = ({ signal }) => new Promise(() => signals.push(signal));
    const options = { ...root, timeout: "10ms", retry: { max_retries: 0 } };
    const outcomes = await bench().run(
      of(make("local", hang, {}, options), make("remote", hang, { network: true }, options)),
    );
    expect(outcomes.map(({ failure }) => [failure?.class, failure?.permanent])).toEqual([
      ["timeout", true],
      ["timeout", false],
    ]);
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  });
});

describe("quads", () => {
  it("name blank nodes the same way each time, and apart for each step", async () => {
    const blank = () => {
      const node = DataFactory.blankNode();
      return { quads: [DataFactory.quad(node, DataFactory.namedNode("urn:p"), node)] };
    };
    const main = of(make("a", blank), make("b", blank, {}, root));
    const [one, two] = [bench(), bench()];
    const statements = one.published(await one.run(main));
    expect(two.published(await two.run(main))).toEqual(statements);
    expect(new Set(statements).size).toBe(2);
    expect(statements[0]).toMatch(
      new RegExp(`^(<urn:quadmill:genid:${fileWith().sha256}:\\d+>) <urn:p> \\1$`),
    );
  });

  it("keep their own graph, unless it is reserved now", async () => {
    const { run, published } = bench();
    const main = of(make("a", () => ({ quads: [fact("1", "urn:own"), fact("2", "urn:g/provenance")] })));
    expect(published(await run(main))[1]).toContain("\turn:g/provenance");
    const outcomes = await run(main, fileWith(), { reservedGraphs: ["urn:g/provenance"] });
    expect(published(outcomes)).toEqual(['<urn:s> <urn:p> "1"\turn:own', '<urn:s> <urn:p> "2"']);
  });
});
