import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { resolveConfig } from "../../src/config/load.js";
import { QuadmillError } from "../../src/errors.js";
import { ingest } from "../../src/run/ingest.js";
import { Workspace } from "../../src/workspace/workspace.js";
import { ledgerQuads } from "../store/fixture.js";
import { memoryFollower } from "../store/memory-follower.js";
import { oneStep } from "../support/project.js";
import { scratch, writeFiles } from "../support/scratch.js";

test("a follower beside the embedded store is fed, and nothing is deleted until it has the triples", async () => {
  const dir = scratch();
  writeFiles(dir, { "in/a.txt": "alpha" });
  const source = { name: "in", input_path: "in", output_path: "out", pipeline: "p", settle: 0, hold: 0 };
  const config = resolveConfig({ data_dir: "data", sources: [{ ...source, delete_from_input: true }] }, dir);
  const workspace = new Workspace(config, { p: oneStep() });
  onTestFinished(() => workspace.close());
  const { follower, quads } = memoryFollower();
  const down = { ...follower, apply: () => Promise.reject(new QuadmillError("store_failed", "It is down.")) };
  const runWith = (only) => ingest(Object.assign(workspace, { followers: [only] }), { source: "in" });

  expect(await runWith(down)).toMatchObject({ status: "partial", errors: [{ code: "store_failed" }] });
  expect(readdirSync(join(dir, "in"))).toContain("a.txt");

  expect(await runWith(follower)).toMatchObject({ status: "succeeded", counts: { deleted: 1 } });
  expect(await quads()).toEqual(ledgerQuads(workspace.dataDir));
});
