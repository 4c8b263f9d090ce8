import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { oneStep, project, textsIn, words } from "../support/project.js";

test("a location keeps its last settings, but not the wish to delete", async () => {
  const { ingest, dir, write, select } = await project({ "in/a.txt": "a" }, { sources: [] });
  const input_path = join(dir, "in");
  const settings = { output_path: join(dir, "out"), graph_name: "urn:g", pipeline: "p", settle: 0, hold: 0 };
  const first = await ingest({ input_path, ...settings, delete_from_input: true });
  write({ "in/b.txt": "b" });
  expect(await ingest({ input_path: `${input_path}/` })).toMatchObject({
    source: first.source,
    counts: { ingested: 1, deleted: 0 },
  });
  expect(textsIn(input_path)).toEqual({ "b.txt": "b" });
  expect(await select("SELECT ?key { GRAPH <urn:g> { ?o qm:key ?key } }")).toEqual(["a.txt", "b.txt"]);
});

test("a source that is renamed keeps what it consumed", async () => {
  const source = { output_path: "out", delete_from_input: true };
  const first = await project({ "in/a.txt": "a" }, { sources: [source] });
  await first.ingest();
  const renamed = await first.reopen({ sources: [{ ...source, name: "inbox" }] });
  await renamed.ingest();
  expect(renamed.mill.status().sources).toMatchObject([{ name: "inbox", objects: { consumed: 1 } }]);
});

test.each([
  ["share a graph", [{}, { name: "b", input_path: "in/sub" }], /share a graph/],
  [
    "one deletes",
    [
      { output_path: "out", delete_from_input: true },
      { name: "b", input_path: "in/sub", graph_name: "urn:b" },
    ],
    /deletes/,
  ],
  [
    "one would empty the other's archive",
    [
      { input_path: "in/sub", output_path: "out", delete_from_input: true },
      { name: "b", input_path: "b", output_path: "in" },
    ],
    /from the archive/,
  ],
  [
    "the input is within its own archive",
    [{ input_path: "in/sub", output_path: "in" }],
    /within the output_path/,
  ],
])("sources are refused, with nothing created, when %s", async (_, sources, message) => {
  const { ingest, mill, dir } = await project({ "in/sub/a.txt": "a" }, { sources });
  await expect(ingest({ source: "in" })).rejects.toThrow(message);
  expect((await mill.validate()).problems).toEqual([expect.stringMatching(message)]);
  expect(existsSync(join(dir, "data"))).toBe(false);
});

test("an archive and a data folder inside the source are not ingested, even once the archive is given up", async () => {
  const first = await project(
    { "in/a.txt": "a" },
    { sources: [{ output_path: "in/archive" }], dataDir: "in/data" },
  );
  await first.ingest();
  await first.ingest();
  const later = await first.reopen({ sources: [{}] });
  await later.ingest();
  await later.ingest();
  expect(await later.objects()).toEqual(["a.txt Present"]);
});

test("a source has one run at a time", async () => {
  const [started, gate] = [deferred(), deferred()];
  const slow = async (context) => (started.resolve(0), await gate.promise, words(context));
  const first = await project({ "in/a.txt": "a" }, { pipelines: { p: oneStep(slow) } });
  const running = first.ingest();
  await started.promise;
  const second = await first.reopen();
  await expect(second.ingest()).rejects.toMatchObject({ code: "source_busy" });
  expect(second.mill.status().sources).toMatchObject([{ running: true, last_run: { status: "running" } }]);
  gate.resolve(0);
  expect((await running).status).toBe("succeeded");
});

function deferred() {
  let resolve;
  return { promise: new Promise((settle) => (resolve = settle)), resolve };
}

test("a source that is the data folder gives none of Quadmill's own files", async () => {
  const { ingest, objects } = await project({ "in/a.txt": "a" }, { dataDir: "in" });
  for (const unchanged of [0, 1]) expect((await ingest()).counts).toMatchObject({ listed: 1, unchanged });
  expect(await objects()).toEqual(["a.txt Present"]);
});
