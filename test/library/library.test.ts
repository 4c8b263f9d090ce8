import { join } from "node:path";
import { expect, test } from "vitest";
import { oneStep, project, textsIn } from "../support/project.js";

test("a misspelt option is refused, so that a dry run is never a real one", async () => {
  const { ingest, dir } = await project(
    { "in/a.txt": "a" },
    { sources: [{ output_path: "archive", delete_from_input: true }] },
  );
  await expect(ingest({ dryRun: true })).rejects.toThrow('dryRun: unknown key; the nearest is "dry_run"');
  await expect(ingest({ rerun: "words" })).rejects.toThrow("rerun: expected a list");
  expect(textsIn(join(dir, "in"))).toEqual({ "a.txt": "a" });
});

test("a run's triples are refused by name once the handle is closed", async () => {
  const { ingest, mill } = await project({ "in/a.txt": "a" });
  const run = await ingest();
  await mill.close();
  await expect(run.dataset()).rejects.toMatchObject({ code: "closed" });
});

test("validate finds two pipelines whose steps would be given each other's results", async () => {
  const pipelines = {
    p: oneStep(),
    same: oneStep(),
    copied: oneStep(async () => ({ value: [], quads: [] })),
  };
  const { mill } = await project({}, { pipelines });
  expect((await mill.validate()).problems).toEqual([
    expect.stringMatching(/^pipeline "copied": .* of pipeline "p" has the same type and version/),
  ]);
});
