import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { DataFactory } from "n3";
import { pipeline, step } from "../../src/index.js";
import { sha256Of } from "../support/ledger.js";
import { oneStep, project, words } from "../support/project.js";
import { codesOf, labelling } from "../support/versions.js";

const { namedNode, literal, quad } = DataFactory;

/** The run, `status` and `verify` all say that this many objects are stale, or none of them says so. */
async function expectStale(lived, run, objects: number, key?: string) {
  const said = (problems) => codesOf(problems).includes("stale");
  expect({ run: said(run.warnings), verify: said(await lived.verify()) }).toEqual({
    run: objects > 0,
    verify: objects > 0,
  });
  const entry = {
    reason: expect.any(String),
    objects,
    ...(key && { key }),
    message: expect.any(String),
  };
  expect(lived.mill.status().sources[0].stale).toMatchObject(objects > 0 ? [entry] : []);
}

describe("the run, status and verify say that the graph is stale", () => {
  test("while a key's new version has not succeeded", async () => {
    const flaky = new Set(["new"]);
    const lived = await project({ "in/a": "old" }, { pipelines: { p: labelling({ flaky }) } });
    await expectStale(lived, await lived.ingest(), 0);
    lived.write({ "in/a": "new" });
    // The third run waits for the back-off, and tries nothing.
    for (let runs = 0; runs < 3; runs++) await expectStale(lived, await lived.ingest(), 1, "a");
    flaky.clear();
    await expectStale(lived, await lived.ingest({ retry_failed: true }), 0);
    expect(await lived.labels()).toEqual(["new"]);
  });

  test("while a consumed version keeps its facts because the next has not succeeded", async () => {
    const flaky = new Set(["new"]);
    const sources = [{ output_path: "out", delete_from_input: true, on_replaced: "retract" }];
    const lived = await project({ "in/a": "old" }, { sources, pipelines: { p: labelling({ flaky }) } });
    await lived.ingest();
    lived.write({ "in/a": "new" });
    await expectStale(lived, await lived.ingest(), 1, "a");
    expect(await lived.labels()).toEqual(["old"]);
    flaky.clear();
    await expectStale(lived, await lived.ingest(), 0);
    expect(await lived.labels()).toEqual(["new"]);
  });

  test("while a changed step has not succeeded", async () => {
    const flaky = new Set(["a"]);
    const first = await project({ "in/a": "a", "in/b": "b" }, { pipelines: { p: labelling() } });
    await first.ingest();
    const lived = await first.reopen({ pipelines: { p: labelling({ prefix: "new ", flaky }) } });
    await expectStale(lived, await lived.ingest(), 1, "a");
    expect(await lived.labels()).toEqual(["a", "new b"]);
    flaky.clear();
    await expectStale(lived, await lived.ingest(), 0);
  });

  test.each([
    ["removed", (first) => first.remove("in/a")],
    ["overwritten", (first) => first.write({ "in/a": "other" })],
  ])("while a changed pipeline cannot read a %s file, which counts as failed", async (_, lose) => {
    const first = await project(
      { "in/a": "private", "in/b": "b" },
      { sources: [{ on_removed: "keep" }], pipelines: { p: labelling() } },
    );
    await first.ingest();
    lose(first);
    await expectStale(first, await first.ingest(), 0);
    const lived = await first.reopen({ pipelines: { p: labelling({ prefix: "redacted " }) } });
    for (let runs = 0; runs < 2; runs++) {
      const run = await lived.ingest();
      expect(run).toMatchObject({
        counts: { failed: 1 },
        errors: [{ key: "a", code: "content_unavailable" }],
      });
      await expectStale(lived, run, 1, "a");
    }
    await lived.mill.forget({ file: sha256Of("private") });
    await expectStale(lived, await lived.ingest(), 0);
  });

  test.each([{}, { on_replaced: "keep" }])(
    "while a last good version stands in, under %j",
    async (source) => {
      const lived = await project(
        { "in/a": "good" },
        { sources: [{ ...source, keep_last_good: true }], pipelines: { p: labelling() } },
      );
      await lived.ingest();
      lived.write({ "in/a": "corrupt" });
      for (let runs = 0; runs < 2; runs++) await expectStale(lived, await lived.ingest(), 1, "a");
      lived.write({ "in/a": "mended" });
      await expectStale(lived, await lived.ingest(), 0);
    },
  );

  test("while a mass removal is held back", async () => {
    const files = Object.fromEntries(Array.from({ length: 20 }, (_, n) => [`in/sub/${n}`, `${n}`]));
    const lived = await project({ ...files, "in/a": "a" });
    await lived.ingest();
    lived.remove("in/sub");
    await expectStale(lived, await lived.ingest(), 20);
    await expectStale(lived, await lived.ingest({ allow_mass_removal: true }), 0);
  });

  test.each([{ exclude: ["*.md"] }, { include: ["*.txt"] }, { recursive: false }])(
    "while objects are outside the filter %j",
    async (filter) => {
      const first = await project({ "in/a.txt": "a", "in/sub/b.md": "b" });
      await first.ingest();
      const lived = await first.reopen({ sources: [filter] });
      await expectStale(lived, await lived.ingest(), 1, "sub/b.md");
      await lived.mill.forget({ file: sha256Of("b") });
      await expectStale(lived, await lived.ingest(), 0);
    },
  );
});

describe("status and verify say that objects are under earlier settings", () => {
  test.each([
    ["pipeline", { pipelines: { p: oneStep(words, { version: "2" }) } }],
    ["graph", { sources: [{ graph_name: "urn:other" }] }],
  ])("after a run with a new %s was stopped", async (_, change) => {
    const files = Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`in/${n}`, `${n}`]));
    const first = await project(files);
    await first.ingest();
    const lived = await first.reopen(change);
    const stop = new AbortController();
    const onTrace = () => stop.abort();
    expect((await lived.ingest({ signal: stop.signal, onTrace, concurrency: 1 })).status).toBe("failed");
    expect([lived.mill.status().sources[0].stale.length, codesOf(await lived.verify())]).toEqual([
      1,
      ["stale"],
    ]);
    await expectStale(lived, await lived.ingest(), 0);
  });
});

describe("nothing is stale", () => {
  test("for a file that fails for good, as it would in a clean run", async () => {
    const lived = await project({ "in/a": "good" }, { pipelines: { p: labelling() } });
    await lived.ingest();
    lived.write({ "in/a": "corrupt" });
    await expectStale(lived, await lived.ingest(), 0);
  });

  test("for a filter that one run was given", async () => {
    const lived = await project({ "in/a.txt": "a", "in/b.md": "b" });
    await lived.ingest();
    await expectStale(lived, await lived.ingest({ include: ["*.txt"] }), 0);
  });
});

describe("a step that times out", () => {
  async function slowAtFirst(slowCalls: number) {
    const counter = { calls: 0 };
    const run = async (context) => {
      if (++counter.calls <= slowCalls) await setTimeout(60_000, undefined, { signal: context.signal });
      return words(context);
    };
    const p = oneStep(run, { timeout: "500ms", retry: { max_retries: 3, delay: "1ms" } });
    return { ...(await project({ "in/a": "a" }, { pipelines: { p } })), counter };
  }

  test("once is tried again by the next run, and not by its own", async () => {
    const { ingest, labels, counter } = await slowAtFirst(1);
    expect([codesOf((await ingest()).errors), counter.calls]).toEqual([["timeout"], 1]);
    expect([(await ingest()).status, await labels()]).toEqual(["succeeded", ["a"]]);
  });

  test("in three runs has failed for good", async () => {
    const { ingest, mill, counter } = await slowAtFirst(Infinity);
    const retried = [];
    for (const retry_failed of [false, false, true]) {
      await ingest({ retry_failed });
      retried.push([...mill.failures()].map(({ retry_at }) => retry_at !== undefined));
    }
    expect(retried).toEqual([[true], [true], [false]]);
    expect([(await ingest()).status, counter.calls]).toEqual(["succeeded", 3]);
  });
});

describe("the graph is what a clean run builds", () => {
  test.each([
    ["adding", ["in"], ["in", "other"]],
    ["adding and removing", ["in", "other"], ["in"]],
  ])("after %s a source whose provenance graph a step names", async (_, before, after) => {
    const said = quad(namedNode("urn:s"), namedNode("urn:p"), literal("o"), namedNode("urn:g/provenance"));
    const pipelines = { p: oneStep(() => ({ quads: [said] })) };
    const all = {
      in: { graph_name: "urn:in" },
      other: { name: "other", input_path: "other", graph_name: "urn:g" },
    };
    const first = await project(
      { "in/a": "a", "other/.keep": "" },
      { pipelines, sources: before.map((name) => all[name]) },
    );
    await first.ingest({ source: "in" });
    const lived = await first.reopen({ sources: after.map((name) => all[name]) });
    await lived.ingest({ source: "in" });
    expect(await lived.select("SELECT ?g { GRAPH ?g { <urn:s> ?p ?o } }")).toEqual([
      after.includes("other") ? "urn:in" : "urn:g/provenance",
    ]);
    expect(await lived.verify()).toEqual([]);
  });

  test.each([false, true])(
    "after a step is renamed, with delete_from_input: %s",
    async (delete_from_input) => {
      const definition = { type: "words", version: "1", run: words };
      const named = (id: string) => ({ pipelines: { p: pipeline("p").add(step(id, definition)) } });
      const sources = [{ output_path: "out", delete_from_input }];
      const first = await project({ "in/a": "a", "in/copy": "a" }, { sources, ...named("before") });
      await first.ingest();
      const lived = await first.reopen(named("after"));
      expect((await lived.ingest()).steps.after.executed).toBe(0);
      expect(await lived.select("SELECT ?id { GRAPH ?g { ?result qm:stepId ?id } }")).toEqual(["after"]);
      expect(await lived.verify()).toEqual([]);
    },
  );
});
