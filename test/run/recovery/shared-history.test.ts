// Ledgers that have the same past: backups, copies and trial rebuilds.
import { copyFileSync, mkdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256Of } from "../../support/ledger.js";
import { project, textsIn } from "../../support/project.js";

const inbox = { output_path: "out", delete_from_input: true };
const codes = ({ warnings }) => warnings.map(({ code }) => code);

async function backUpTo(opened, dataDir: string) {
  mkdirSync(join(opened.dir, dataDir));
  await opened.mill.backup(join(opened.dir, dataDir, "ledger.sqlite"));
}

test("a backup with origins still to be written brings back nothing that was forgotten later", async () => {
  const first = await project({ "in/a.txt": "a", "in/b.txt": "b" }, { sources: [{ output_path: "out" }] });
  await first.ingest();
  const away = (from, to) => renameSync(join(first.dir, from), join(first.dir, to));
  // Forgetting while the archive is away leaves an origin in the queue.
  away("out", "disk");
  await first.mill.forget({ file: sha256Of("a") });
  await backUpTo(first, "restored");
  await first.mill.forget({ file: sha256Of("b") });
  away("disk", "out");
  first.remove("in/b.txt");
  await first.ingest({ delete_from_input: true });

  const restored = await first.reopen({ dataDir: "restored" });
  await restored.ingest();
  expect([await restored.objects(), await restored.verify()]).toEqual([["a.txt Consumed"], []]);
});

test("a copy of the ledger that goes to another folder and graph is another source from then on", async () => {
  const first = await project({ "in/a.txt": "ours", "other/b.txt": "theirs" }, { sources: [inbox] });
  await first.ingest();
  await backUpTo(first, "copy");
  const sources = [{ ...inbox, input_path: "other", graph_name: "urn:other" }];
  await (await first.reopen({ dataDir: "copy", sources })).ingest();
  expect(codes(await first.ingest())).toEqual(["other_ledger"]);
  expect([await first.labels(), await first.verify(), codes(await first.ingest())]).toEqual([
    ["ours"],
    [],
    [],
  ]);
  const rebuilt = await first.reopen({ dataDir: "new" });
  await rebuilt.mill.rebuild();
  expect(await rebuilt.graph()).toEqual(await first.graph());
});

test("forgetting the source of a trial rebuild takes nothing from the live data folder", async () => {
  const live = await project({ "in/a.txt": "a" }, { sources: [inbox] });
  await live.ingest();
  live.write({ "in/b.txt": "b" });
  const trial = await live.reopen({ dataDir: "trial" });
  await trial.mill.rebuild();
  await trial.mill.forget({ source: "in" });
  await live.ingest();
  const rebuilt = await live.reopen({ dataDir: "new" });
  await rebuilt.mill.rebuild();
  expect([await live.labels(), await rebuilt.labels(), await live.verify()]).toEqual([
    ["a", "b"],
    ["a", "b"],
    [],
  ]);
});

test.each([
  ["old", "in"],
  ["in", "old"],
])("a renamed source keeps its files though another takes its name (%s runs first)", async (...order) => {
  const first = await project({ "in/a.txt": "a", "new/b.txt": "b" }, { sources: [inbox] });
  await first.ingest();
  const later = await first.reopen({
    sources: [
      { ...inbox, name: "old" },
      { input_path: "new", graph_name: "urn:new" },
    ],
  });
  for (const source of order) await later.ingest({ source });
  expect(await later.select("SELECT ?key { GRAPH <urn:new> { ?o qm:key ?key } }")).toEqual(["b.txt"]);
  expect(await later.objects()).toEqual(["a.txt Consumed", "b.txt Present"]);
});

test("a rebuilt ledger that goes back to a former archive brings back nothing that was forgotten", async () => {
  const first = await project({ "in/a.txt": "a", "in/b.txt": "b" }, { sources: [inbox] });
  await first.ingest();
  const moved = await first.reopen({ sources: [{ ...inbox, output_path: "second" }] });
  await moved.ingest();
  await moved.mill.forget({ file: sha256Of("a") });
  await (await moved.reopen({ dataDir: "new" })).mill.rebuild();
  const back = await first.reopen({ dataDir: "new" });
  await back.ingest();
  const rebuilt = await first.reopen({ dataDir: "newer" });
  await rebuilt.mill.rebuild();
  expect([await back.labels(), await rebuilt.labels()]).toEqual([["b"], ["b"]]);
});

test("a rebuild on a bare mount point can be repeated once the disk is mounted", async () => {
  const first = await project({ "in/a.txt": "a" }, { sources: [inbox] });
  await first.ingest();
  renameSync(join(first.dir, "out"), join(first.dir, "disk"));
  const rebuilt = await first.reopen({ dataDir: "new" });
  expect(codes(await rebuilt.mill.rebuild())).toEqual(["empty_archive"]);
  first.remove("out");
  renameSync(join(first.dir, "disk"), join(first.dir, "out"));
  await rebuilt.mill.rebuild();
  expect([await rebuilt.labels(), await rebuilt.verify()]).toEqual([["a"], []]);
});

test("a copy in an archive with no marker is not deleted, though ours has the same", async () => {
  const { ingest, dir } = await project({ "in/a.txt": "a" }, { sources: [inbox] });
  await ingest();
  const [copy] = Object.keys(textsIn(join(dir, "out")));
  copyFileSync(join(dir, "out", copy), join(dir, "in", copy));
  expect([(await ingest()).errors, textsIn(join(dir, "in"))]).toMatchObject([
    [{ code: "in_archive" }],
    { [copy]: "a" },
  ]);
});

test("an old backup catches up with what a rebuilt ledger consumed under another id", async () => {
  const first = await project({ "in/a.txt": "a" }, { sources: [inbox] });
  await first.ingest();
  await backUpTo(first, "restored");
  first.write({ "in/b.txt": "b" });
  const rebuilt = await first.reopen({ dataDir: "new" });
  await rebuilt.ingest();
  await rebuilt.mill.rebuild();
  await rebuilt.mill.forget({ file: sha256Of("a") });

  const restored = await first.reopen({ dataDir: "restored" });
  expect(await restored.verify()).toMatchObject([{ code: "ledger_behind" }]);
  await restored.ingest();
  const last = await first.reopen({ dataDir: "last" });
  await last.mill.rebuild();
  expect([await restored.labels(), await last.labels(), await restored.verify()]).toEqual([["b"], ["b"], []]);
});
