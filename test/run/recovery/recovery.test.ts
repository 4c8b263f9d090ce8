import { mkdirSync, readdirSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { sha256Of } from "../../support/ledger.js";
import { fact, oneStep, project, textsIn } from "../../support/project.js";

const codes = (findings) => findings.map(({ code, repaired }) => `${code} ${repaired}`).sort();

test("rebuild brings back consumed, gone and renamed objects, and not forgotten ones", async () => {
  const files = { "in/consumed.txt": "a", "in/forgotten.txt": "b" };
  const first = await project(files, { sources: [{ output_path: "out" }] });
  await first.ingest({ delete_from_input: true });
  await first.mill.forget({ file: sha256Of("b") });
  first.write({ "in/gone.txt": "c", "in/before.txt": "d" });
  await first.ingest();
  first.remove("in/gone.txt");
  await first.ingest();
  renameSync(join(first.dir, "in/before.txt"), join(first.dir, "in/after.txt"));
  await first.ingest({ on_removed: "retract" });
  const archive = textsIn(join(first.dir, "out"));

  const rebuilt = await first.reopen({ dataDir: "new" });
  expect(await rebuilt.mill.rebuild()).toMatchObject({
    status: "succeeded",
    warnings: [{ code: "unclaimed_copies" }],
  });
  expect(await rebuilt.objects()).toEqual(["after.txt Present", "consumed.txt Consumed", "gone.txt Gone"]);
  expect([await rebuilt.graph(), textsIn(join(first.dir, "out"))]).toEqual([await first.graph(), archive]);
});

test("an ordinary run in a lost ledger's place warns, and rebuild still works after it", async () => {
  const first = await project(
    { "in/a.txt": "a" },
    { sources: [{ output_path: "out", delete_from_input: true }] },
  );
  await first.ingest();
  first.write({ "in/b.txt": "b" });
  const later = await first.reopen({ dataDir: "new" });
  expect((await later.ingest()).warnings).toMatchObject([{ code: "other_ledger" }]);
  await later.mill.rebuild();
  expect(await later.labels()).toEqual(["a", "b"]);
});

test("rebuild gives a file that was consumed twice at one key its later time", async () => {
  const first = await project({}, { sources: [{ output_path: "out", delete_from_input: true }] });
  for (const seconds of [1e9, 2e9]) {
    first.write({ "in/a.txt": "a" });
    utimesSync(join(first.dir, "in/a.txt"), seconds, seconds);
    await first.ingest();
  }
  const rebuilt = await first.reopen({ dataDir: "new" });
  await rebuilt.mill.rebuild();
  expect(await rebuilt.graph()).toEqual(await first.graph());
});

test("a rebuild that was cut short is finished by the next ordinary run", async () => {
  const first = await project(
    { "in/forgotten.txt": "a" },
    { sources: [{ output_path: "out", delete_from_input: true }] },
  );
  await first.ingest();
  await first.mill.forget({ file: sha256Of("a") });
  first.write({ "in/kept.txt": "b" });
  await first.ingest();
  const records = "out/.quadmill/origins";
  const second = Object.entries(textsIn(join(first.dir, records))).sort()[1];
  first.write({ [`${records}/${second[0]}`]: "{" });
  const rebuilt = await first.reopen({ dataDir: "new" });
  expect((await rebuilt.mill.rebuild()).status).toBe("failed");
  first.write({ [`${records}/${second[0]}`]: second[1] });
  await rebuilt.ingest();
  expect(await rebuilt.objects()).toEqual(["kept.txt Consumed"]);
  first.write({ [`${records}/${second[0]}`]: "{" });
  expect((await rebuilt.ingest()).status).toBe("succeeded");
});

test("a rebuild says so if its archive is empty", async () => {
  const { mill } = await project({ "in/a.txt": "a" }, { sources: [{ output_path: "typo" }] });
  expect((await mill.rebuild()).warnings).toMatchObject([{ code: "empty_archive" }]);
});

test("a damaged record stops a rebuild, and is named", async () => {
  const first = await project(
    { "in/a.txt": "a" },
    { sources: [{ output_path: "out", delete_from_input: true }] },
  );
  await first.ingest();
  const [record] = readdirSync(join(first.dir, "out/.quadmill/origins")).filter((name) =>
    name.endsWith(".jsonl"),
  );
  first.write({ [`out/.quadmill/origins/${record}`]: "{" });
  const { status, errors } = await (await first.reopen({ dataDir: "new" })).mill.rebuild();
  expect([status, errors[0].message]).toEqual(["failed", expect.stringContaining(record)]);
});

test("a backup of a live ledger restores to the same graph, and catches up in one run", async () => {
  const first = await project({ "in/a.txt": "a" });
  await first.ingest();
  mkdirSync(join(first.dir, "restored"));
  const path = join(first.dir, "restored/ledger.sqlite");
  await first.mill.backup(path);
  await expect(first.mill.backup(path)).rejects.toThrow(/exists/);
  const restored = await first.reopen({ dataDir: "restored" });
  expect(await restored.graph()).toEqual(await first.graph());
  first.write({ "in/b.txt": "b" });
  expect((await restored.ingest()).counts).toMatchObject({ unchanged: 1, ingested: 1 });
});

test("a rebuild on a restored backup brings back what was consumed after it", async () => {
  const first = await project(
    { "in/early.txt": "a" },
    { sources: [{ output_path: "out", on_removed: "retract" }] },
  );
  await first.ingest();
  mkdirSync(join(first.dir, "restored"));
  await first.mill.backup(join(first.dir, "restored/ledger.sqlite"));
  first.write({ "in/late.txt": "b" });
  await first.ingest({ delete_from_input: true });
  const restored = await first.reopen({ dataDir: "restored" });
  expect((await restored.mill.rebuild()).steps.words.executed).toBe(1);
  expect([await restored.graph(), await restored.verify()]).toEqual([await first.graph(), []]);
});

test("verify finds missing and wrong copies, and repairs those whose source is still there", async () => {
  const { ingest, write, remove, dir, verify } = await project(
    { "in/lost.txt": "1" },
    { sources: [{ output_path: "out" }] },
  );
  await ingest({ delete_from_input: true });
  write({ "in/missing.txt": "2", "in/wrong.txt": "3" });
  await ingest();
  expect(await verify()).toEqual([]);
  const [lost, missing, wrong] = Object.keys(textsIn(join(dir, "out"))).sort();
  remove(`out/${lost}`);
  remove(`out/${missing}`);
  write({ [`out/${wrong}`]: "x" });
  expect(codes(await verify())).toEqual(["copy_missing false", "copy_missing false", "copy_wrong false"]);
  expect(codes(await verify({ repair: true }))).toEqual([
    "copy_missing false",
    "copy_missing true",
    "copy_wrong true",
  ]);
  expect(codes(await verify())).toEqual(["copy_missing false"]);
});

test("verify finds that the archive's records are lost, and writes them again for a rebuild", async () => {
  const first = await project(
    { "in/a.txt": "a" },
    { sources: [{ output_path: "out", delete_from_input: true }] },
  );
  await first.ingest();
  first.remove("out/.quadmill");
  expect(codes(await first.verify())).toEqual(["origins_missing false"]);
  expect([codes(await first.verify({ repair: true })), await first.verify()]).toEqual([
    ["origins_missing true"],
    [],
  ]);
  const rebuilt = await first.reopen({ dataDir: "new" });
  await rebuilt.mill.rebuild();
  expect(await rebuilt.graph()).toEqual(await first.graph());
});

test("verify makes a lost archive folder again from the source", async () => {
  const { ingest, remove, verify } = await project(
    { "in/a.txt": "a" },
    { sources: [{ output_path: "out" }] },
  );
  await ingest();
  remove("out");
  expect([codes(await verify({ repair: true })), await verify()]).toEqual([["copy_missing true"], []]);
});

test("a deep verify notices a step that changed without a new version, and repairs its quads", async () => {
  let answer = "old";
  const pipelines = { p: oneStep(({ file }) => ({ quads: [fact(file.iri, "urn:label", answer)] })) };
  const { ingest, verify, labels } = await project({ "in/a": "a" }, { pipelines });
  await ingest();
  expect(await verify({ deep: true })).toEqual([]);
  answer = "new";
  expect([await verify(), codes(await verify({ deep: true })), await labels()]).toEqual([
    [],
    ["result_differs false"],
    ["old"],
  ]);
  expect([codes(await verify({ deep: true, repair: true })), await labels()]).toEqual([
    ["result_differs true"],
    ["new"],
  ]);
});

test.each([
  "DELETE FROM shared",
  "DELETE FROM files",
  "DELETE FROM links",
  "DELETE FROM results",
  "UPDATE parts SET data = x'ff'",
])("verify notices a ledger after %s", async (damage) => {
  const { ingest, verify, dir } = await project({ "in/a": "a" });
  await ingest();
  new Sqlite(join(dir, "data/ledger.sqlite")).exec(damage).close();
  expect(codes(await verify())).toContain("ledger_damaged false");
});
