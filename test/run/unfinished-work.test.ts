// What a run that was cut short had computed, and not yet committed.
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { pipeline, step } from "../../src/index.js";
import { answersByText } from "../../src/pipeline/define/by-text.js";
import { oneStep, project } from "../support/project.js";

/** The source "a" is interrupted in its second step, after that has paid for an answer. "b" has run before. */
async function interrupted(settings = {}) {
  const paid: string[] = [];
  const controller = new AbortController();
  const first = () => ({ value: paid.push("step") && "done" });
  async function second({ ask }) {
    const compute = async (texts) => texts.map(() => Buffer.from(`${paid.push("answer")}`));
    await answersByText(ask, ["question"], { topic: "t", batchSize: 1, concurrency: 1, compute });
    controller.abort();
  }
  const slow = pipeline("slow").add(
    step("first", first, { version: "1" }),
    step("second", second, { version: "1" }),
  );
  const made = await project(
    { "a/1.txt": "one", "b/2.txt": "two", "b/3.txt": "three" },
    {
      sources: [
        { name: "a", input_path: "a", pipeline: "slow" },
        { name: "b", input_path: "b" },
      ],
      pipelines: { slow, p: oneStep() },
      ...settings,
    },
  );
  await made.ingest({ source: "b" });
  expect((await made.ingest({ source: "a", signal: controller.signal })).status).toBe("failed");
  const kept = () => {
    const db = new Sqlite(join(made.dir, "data/ledger.sqlite"), { readonly: true });
    const count = (table) => db.prepare(`SELECT count(*) FROM ${table}`).pluck().get();
    const counts = { results: count("results"), answers: count("answers") };
    db.close();
    return counts;
  };
  expect([paid, kept()]).toEqual([["step", "answer"], { results: 3, answers: 1 }]);
  return { ...made, paid, kept };
}

test("is not paid for again after another source has run, forgotten a file and been forgotten", async () => {
  const { ingest, mill, dir, remove, paid, kept } = await interrupted();
  await mill.forget({ file: join(dir, "b/2.txt") });
  expect(kept()).toEqual({ results: 2, answers: 1 });
  remove("b/2.txt");
  await ingest({ source: "b" });
  await mill.forget({ source: "b" });
  expect(kept()).toEqual({ results: 1, answers: 1 });
  expect([(await ingest({ source: "a" })).status, paid]).toEqual(["succeeded", ["step", "answer"]]);
});

test("outlasts later failures that push its run out of the history", async () => {
  const { ingest, mill, paid } = await interrupted({ keep_runs: 2 });
  const [before] = mill.runs({ source: "a" });
  await ingest({ source: "b" });
  for (let again = 0; again < 2; again++)
    expect((await ingest({ source: "a", signal: AbortSignal.abort() })).status).toBe("failed");
  expect(mill.runs({ source: "a" }).map(({ run_id }) => run_id === before.run_id)).toEqual([false, false]);
  await ingest({ source: "b" });
  expect([(await ingest({ source: "a" })).status, paid]).toEqual(["succeeded", ["step", "answer"]]);
});

test("goes once its source has run to its end without it", async () => {
  const { ingest, remove, write, kept } = await interrupted();
  remove("a/1.txt");
  write({ "a/.keep": "" });
  await ingest({ source: "a" });
  expect(kept()).toEqual({ results: 2, answers: 0 });
});

test("goes when its source is forgotten", async () => {
  const { mill, kept } = await interrupted();
  await mill.forget({ source: "a" });
  expect(kept()).toEqual({ results: 2, answers: 0 });
});
