import { spawn, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { describeWith } from "../../support/needs.js";
import { scratch } from "../../support/scratch.js";
import { bench, compile, never, fileWith } from "../harness.js";

/** Does what the object's name says. */
const MOODY = `
  import { spawn } from "node:child_process";
  import { pbkdf2Sync } from "node:crypto";
  import { writeFileSync } from "node:fs";
  const iri = (value) => ({ termType: "NamedNode", value });
  const string = iri("http://www.w3.org/2001/XMLSchema#string");
  function* many(fail) {
    for (let n = 0; n < 40000; n++) {
      const object = { termType: "Literal", value: "é\\u2028😀\\n" + n, language: "", datatype: string };
      yield { subject: iri("urn:s"), predicate: iri("urn:p"), object, graph: { termType: "DefaultGraph", value: "" } };
    }
    if (fail) throw new Error("cut short");
  }
  const report = () => {
    const helper = spawn(process.execPath, ["-e", "setTimeout(() => {}, 60000)"], { stdio: "ignore" });
    writeFileSync(new URL("./pids", import.meta.url), JSON.stringify([process.pid, helper.pid]));
  };
  const spin = () => { for (const end = Date.now() + 60000; Date.now() < end; ); };
  const moods = {
    pid: () => ({ value: process.pid }),
    loop: spin,
    exit: () => process.exit(7),
    stray: () => new Promise(() => setTimeout(() => { throw new Error("stray"); })),
    hog() { globalThis.kept = Buffer.alloc(400e6, 1); spin(); },
    bytes: async (file) => ({ value: String(await file.bytes()) }),
    stream: async (file) => ({ value: (await file.stream().toArray()).join("") }),
    many: () => ({ quads: many(false) }),
    half: () => ({ quads: many(true) }),
    print: () => console.log("noise"),
    javascript() { report(); spin(); },
    native() { report(); pbkdf2Sync("a", "b", 3e8, 64, "sha512"); },
  };
  export default { type: "moody", reads: ["name"], run: ({ file }) => moods[file.name](file) };`;

const main = (options = {}) => ({
  steps: [{ id: "a", type: "./moody.mjs", retry: { max_retries: 0 }, ...options }],
});

async function moody(options = {}, poolOptions = {}) {
  const parts = bench({ "moody.mjs": MOODY, content: "from a path" }, poolOptions);
  const runner = await parts.runner(main(options));
  let count = 0;
  const act = async (key: string, overrides = {}, signal = never) =>
    (await runner.run(fileWith(`file ${count++}`, { key, ...overrides }), signal))[0];
  return { ...parts, act };
}

/** A zombie has ended, though nobody has collected it yet. */
const running = (pid: number) =>
  /^\s*[^Z\s]/.test(spawnSync("ps", ["-o", "stat=", "-p", `${pid}`]).stdout.toString());
const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 15_000, interval: 50 });
const pidsIn = (folder: string): Promise<number[]> =>
  eventually(() => JSON.parse(readFileSync(join(folder, "pids"), "utf8")));

it("kills a step that passes its time, without counting the wait for a child or for content", async () => {
  const { act, value } = await moody({ timeout: "700ms" });
  const content = () => sleep(900, Buffer.from("late"));
  const [loop, slow] = await Promise.all([act("loop"), act("bytes", { content })]);
  expect(loop.failure).toMatchObject({ code: "timeout", class: "timeout", permanent: true });
  expect(value(slow)).toBe("late");
});

it("goes on after a step outgrows its memory, exits or throws from a timer", async () => {
  const { act } = await moody({ max_memory: "250MB" });
  const outcomes = await Promise.all(["hog", "exit", "stray", "pid"].map((mood) => act(mood)));
  expect(outcomes.map(({ failure }) => failure)).toMatchObject([
    { code: "memory_limit", permanent: true },
    { code: "crashed", permanent: false, message: expect.stringContaining("exit code 7") },
    { message: "stray", permanent: false },
    undefined,
  ]);
});

it("fetches content only on need, as bytes or from a path, and passes on a failure to fetch it", async () => {
  const { act, value, folder } = await moody();
  const content = vi.fn(async () => ({ path: join(folder, "content") }));
  await act("pid", { content });
  expect(content).not.toHaveBeenCalled();
  expect(value(await act("stream"))).toBe("file 1");
  for (const mood of ["bytes", "stream"]) expect(value(await act(mood, { content }))).toBe("from a path");
  await expect(act("stream", { content: () => Promise.reject(new Error("gone")) })).rejects.toThrow("gone");
});

it("carries a large output through a file, which is then removed, whole or cut short", async () => {
  const temp = scratch();
  const tempDir = vi.fn(() => temp);
  const { act, published } = await moody({}, { tempDir });
  const statements = published([await act("many")]);
  expect(statements).toHaveLength(40_000);
  expect(statements.filter((line, n) => line !== `<urn:s> <urn:p> "é\u2028😀\\n${n}"`)).toEqual([]);
  expect(await act("half")).toMatchObject({
    failure: { message: expect.stringMatching(/^cut short \(at moody/) },
    results: [],
  });
  expect(tempDir).toHaveBeenCalledTimes(2);
  expect(readdirSync(temp)).toEqual([]);
});

describeWith(["ps"], "a child", () => {
  it("is used again, ignores SIGINT, and exits once idle", async () => {
    const { act, value } = await moody({}, { idleMs: 500 });
    const pid = value(await act("pid"));
    process.kill(pid, "SIGINT");
    expect(value(await act("pid"))).toBe(pid);
    expect(running(pid)).toBe(true);
    await eventually(() => expect(running(pid)).toBe(false));
  });

  it("is not used again once a file that its params name has changed", async () => {
    const step = `
      import { readFileSync } from "node:fs";
      let model;
      export default { type: "keeps", files: ["model"], run: ({ params }) => ({ value: (model ??= readFileSync(params.model, "utf8")) }) };`;
    const { folder, run, value } = bench({ "keeps.mjs": step, model: "old" });
    const pipeline = { steps: [{ id: "keeps", type: "./keeps.mjs", params: { model: "model" } }] };
    expect(value((await run(pipeline))[0])).toBe("old");
    writeFileSync(join(folder, "model"), "new");
    expect(value((await run(pipeline))[0])).toBe("new");
  });

  describe("that stands by", () => {
    const NOTED = `
      import { appendFileSync, existsSync } from "node:fs";
      if (existsSync(new URL("./refuse", import.meta.url))) throw new Error("not today");
      appendFileSync(new URL("./loads", import.meta.url), process.pid + "\\n");
      export default { type: "noted", run: () => ({ value: process.pid }) };`;
    const pipeline = { steps: [{ id: "noted", type: "./noted.mjs", retry: { max_retries: 0 } }] };

    it("has the step loaded before the first file, and gives way to a fresh one once it has worked", async () => {
      const { executor, folder, run, value } = bench({ "noted.mjs": NOTED }, { processes: 2, idleMs: 1 });
      const { nodes } = await compile(pipeline, folder);
      rmSync(join(folder, "loads"));
      await executor.standBy(nodes);
      const loads = () => readFileSync(join(folder, "loads"), "utf8").trim().split("\n").map(Number);
      const first = loads();
      await sleep(200);
      expect(first.map(running)).toEqual([true, true]);

      const worked = value((await run(pipeline))[0]);
      expect(first).toContain(worked);
      await eventually(() => {
        expect(running(worked)).toBe(false);
        expect(loads().filter(running)).toHaveLength(2);
      });
      await executor.close();
      expect(loads().filter(running)).toEqual([]);
    });

    it("is replaced if the step failed to load", async () => {
      const { executor, folder, run } = bench({ "noted.mjs": NOTED });
      const { nodes } = await compile(pipeline, folder);
      writeFileSync(join(folder, "refuse"), "");
      await executor.standBy(nodes);
      rmSync(join(folder, "refuse"));
      expect(await run(pipeline)).toMatchObject([{ status: "executed" }]);
    });
  });

  it("is killed when the pool closes, which rejects what ran and what waited", async () => {
    const { act, executor, folder } = await moody();
    const tasks = Promise.allSettled([act("javascript"), act("pid")]);
    const [pid] = await pidsIn(folder);
    await executor.close();
    expect(running(pid)).toBe(false);
    expect(await tasks).toMatchObject([{ reason: { code: "closed" } }, { reason: { code: "closed" } }]);
  });

  /** A program that runs one mood, and never closes its pool. */
  function parent(mood: string) {
    const dist = new URL("../../../dist/pipeline", import.meta.url).href;
    const folder = scratch({
      "moody.mjs": MOODY,
      "parent.mjs": `
        import { compilePipeline } from "${dist}/compile/compile.js";
        import { createPool } from "${dist}/process/pool.js";
        import { createRunner, memoryResults } from "${dist}/run/runner.js";
        const options = { pipelines: { main: ${JSON.stringify(main())} }, registry: {}, baseDir: process.cwd() };
        const executor = createPool({ processes: 1, tempDir: () => ".", idleMs: 1e6 });
        await createRunner(await compilePipeline("main", options), { executor, results: memoryResults(), reservedGraphs: [] })
          .run({ sha256: "0", size: 0, mediaType: "a/b", key: "${mood}" }, new AbortController().signal);`,
    });
    const child = spawn(process.execPath, ["parent.mjs"], { cwd: folder });
    onTestFinished(() => void child.kill("SIGKILL"));
    return { folder, child };
  }

  it.each(["javascript", "native"])(
    "busy in %s code ends with a killed parent, as do its programs",
    async (mood) => {
      const { folder, child } = parent(mood);
      const pids = await pidsIn(folder);
      expect(pids.map(running)).toEqual([true, true]);
      child.kill("SIGKILL");
      await eventually(() => expect(pids.map(running)).toEqual([false, false]));
    },
  );

  it("prints to standard error only, and does not keep its parent alive", async () => {
    const { child } = parent("print");
    const [out, err] = await Promise.all([child.stdout.toArray(), child.stderr.toArray()]);
    expect([out.join(""), err.join("")]).toEqual(["", "noise\n"]);
  });
});
