import { cpSync, existsSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sha256Of } from "../support/ledger.js";
import { project, textsIn } from "../support/project.js";

test("a second run reads nothing and changes no triple, in the provenance graph either", async () => {
  const { ingest, mill } = await project({
    "in/a.txt": "acme",
    "in/copy.txt": "acme",
    "in/sub/b.txt": "globex",
  });
  expect((await ingest()).counts).toMatchObject({ listed: 3, ingested: 2, duplicates: 1 });
  const { quads } = mill.status();
  expect((await ingest()).counts).toMatchObject({
    unchanged: 3,
    bytes_read: 0,
    quads_added: 0,
    quads_removed: 0,
  });
  expect(mill.status().quads).toBe(quads);
});

test("a new key is ingested although its time is older than any before", async () => {
  const { ingest, write, dir, labels } = await project({ "in/a.txt": "a" });
  await ingest();
  write({ "in/b.txt": "b" });
  utimesSync(join(dir, "in/b.txt"), 1, 1);
  await ingest();
  expect(await labels()).toEqual(["a", "b"]);
});

test("what two files say stays until both are gone", async () => {
  const { ingest, remove, labels, graph } = await project({ "in/a.txt": "acme one", "in/b.txt": "acme two" });
  await ingest();
  remove("in/a.txt");
  await ingest();
  expect(await labels()).toEqual(["acme", "two"]);
  remove("in/b.txt");
  await ingest();
  expect(await graph()).toEqual([]);
});

test("an overwrite replaces the facts, and counts only the net change", async () => {
  const { ingest, write, labels, graph } = await project({ "in/a.txt": "acme old" });
  await ingest();
  const before = await graph();
  write({ "in/a.txt": "acme new" });
  const { counts } = await ingest();
  const after = await graph();
  expect(await labels()).toEqual(["acme", "new"]);
  expect(counts).toMatchObject({
    retracted: 1,
    quads_added: after.filter((line) => !before.includes(line)).length,
    quads_removed: before.filter((line) => !after.includes(line)).length,
  });
});

test("a rename runs no step, and the File takes the new name", async () => {
  const { ingest, dir, select } = await project({ "in/a.txt": "acme" });
  await ingest();
  renameSync(join(dir, "in/a.txt"), join(dir, "in/b.txt"));
  expect((await ingest()).steps.words).toMatchObject({ executed: 0, cached: 1 });
  expect(await select("SELECT ?name ?path { ?f doc:name ?name ; doc:path ?path }")).toEqual([
    `b.txt ${dir}/in/b.txt`,
  ]);
});

test("a file that two sources share has both processors, and stays with the last of them", async () => {
  const sources = [
    { name: "a", input_path: "a", processor_iri: "urn:a" },
    { name: "b", input_path: "b", processor_iri: "urn:b" },
  ];
  const { ingest, remove, select, labels } = await project(
    { "a/x.txt": "acme", "b/y.txt": "acme" },
    { sources },
  );
  await Promise.all([ingest({ source: "a" }), ingest({ source: "b" })]);
  const facts = () => select("SELECT ?name ?by { ?f doc:name ?name ; doc:processedBy ?by }");
  expect(await facts()).toEqual(["x.txt urn:a", "x.txt urn:b"]);
  remove("a/x.txt");
  await ingest({ source: "a" });
  expect([await facts(), await labels()]).toEqual([["y.txt urn:b"], ["acme"]]);
});

test("with an archive, what leaves is kept as Gone unless on_removed says retract", async () => {
  const { ingest, remove, write, objects, labels, dir } = await project(
    { "in/a.txt": "a", "in/b.txt": "b", "in/c.txt": "c" },
    { sources: [{ output_path: "out" }] },
  );
  await ingest();
  remove("in/a.txt");
  write({ "in/b.txt": "b2" });
  await ingest();
  remove("in/c.txt");
  await ingest({ on_removed: "retract" });
  expect(await objects()).toEqual(["a.txt Gone", "b.txt Gone", "b.txt Present"]);
  expect(await labels()).toEqual(["a", "b", "b2"]);
  expect(Object.values(textsIn(join(dir, "out"))).sort()).toEqual(["a", "b", "b2", "c"]);
});

test("only what is within the run's own scope can be seen to be removed", async () => {
  const { ingest, remove, objects } = await project({ "in/a.txt": "a", "in/b.md": "b", "in/sub/c.txt": "c" });
  await ingest();
  for (const path of ["in/a.txt", "in/b.md", "in/sub"]) remove(path);
  await ingest({ recursive: false, include: ["*.txt"] });
  expect(await objects()).toEqual(["b.md Present", "sub/c.txt Present"]);
});

test("retracting over half of a source is held back until it is allowed", async () => {
  const files = Object.fromEntries(
    Array.from({ length: 20 }, (_, n) => [`in/${n < 10 ? "a" : "b"}/${n}.txt`, `w${n}`]),
  );
  const { ingest, remove, write, labels } = await project(files);
  await ingest();
  remove("in/a");
  remove("in/b/10.txt");
  write({ "in/new.txt": "new" });
  expect(await ingest()).toMatchObject({
    status: "partial",
    counts: { retracted: 0, ingested: 1 },
    errors: [{ code: "mass_removal" }],
  });
  expect(await labels()).toHaveLength(21);
  // A confirmation of fewer than are missing confirms nothing.
  expect((await ingest({ confirmed_removals: 1 })).errors).toMatchObject([{ code: "mass_removal" }]);
  expect(await ingest({ allow_mass_removal: true })).toMatchObject({
    status: "succeeded",
    counts: { retracted: 11 },
  });
});

test("a folder that is missing, or empty on another file system, retracts nothing", async () => {
  const { ingest, remove, dir, labels } = await project({ "in/a.txt": "a" });
  await ingest();
  remove("in/a.txt");
  const { Ledger } = await import("../../src/ledger/ledger.js");
  const ledger = Ledger.open(join(dir, "data"));
  ledger.sources.listingBelieved(ledger.sources.all()[0].id, "a disk that is now unmounted");
  ledger.close();
  expect((await ingest()).errors[0].message).toMatch(/not mounted/);
  remove("in");
  await expect(ingest()).rejects.toThrow(/does not exist|no such/i);
  expect(await labels()).toEqual(["a"]);
});

test("a source's files follow its graph and its location, and no step runs again", async () => {
  const first = await project({ "in/a.txt": "a" });
  await first.ingest();
  cpSync(join(first.dir, "in"), join(first.dir, "moved"), { recursive: true });
  const sources = [{ input_path: "moved", graph_name: "urn:elsewhere" }];
  const [moved, clean] = [await first.reopen({ sources }), await first.reopen({ sources, dataDir: "clean" })];
  expect((await moved.ingest()).steps.words.executed).toBe(0);
  await clean.ingest();
  expect(await moved.graph()).toEqual(await clean.graph());
});

test("a single file is a source, and its removal is seen", async () => {
  const { ingest, remove, objects } = await project(
    { "in/a.txt": "a", "in/b.txt": "b" },
    { sources: [{ input_path: "in/a.txt" }] },
  );
  await ingest();
  expect(await objects()).toEqual(["a.txt Present"]);
  remove("in/a.txt");
  await ingest();
  expect(await objects()).toEqual([]);
});

test("a file is forgotten by hash or location, with a word on what will bring it back", async () => {
  const { ingest, mill, remove, dir, labels } = await project({
    "in/a b.txt": "a",
    "in/copy.txt": "a",
    "in/c.txt": "c",
    "in/d.txt": "d",
  });
  await ingest();
  remove("in/copy.txt");
  expect(await mill.forget({ file: join(dir, "in/a b.txt") })).toMatchObject({
    objects: 2,
    returning: [join(dir, "in/a b.txt")],
  });
  await mill.forget({ file: sha256Of("c").slice(0, 8) });
  expect(await labels()).toEqual(["d"]);
  await expect(mill.forget({ file: "nothing.txt" })).rejects.toThrow(/No file has/);
  await ingest();
  expect(await labels()).toEqual(["a", "c", "d"]);
});

test("a forgotten source leaves no quad behind", async () => {
  const { ingest, mill, dir } = await project({ "in/a.txt": "a" }, { sources: [] });
  const { source } = await ingest({ input_path: join(dir, "in"), pipeline: "p" });
  await mill.forget({ source });
  expect(mill.status()).toMatchObject({ sources: [], quads: 0 });
  expect(existsSync(join(dir, "in/a.txt"))).toBe(true);
});

test("diff gives the net change of each key between two runs", async () => {
  const { ingest, mill, write, remove } = await project({
    "in/edited": "1",
    "in/removed": "2",
    "in/same": "3",
  });
  const first = await ingest();
  write({ "in/edited": "4", "in/passing": "5" });
  await ingest();
  write({ "in/added": "6" });
  remove("in/removed");
  remove("in/passing");
  const last = await ingest();
  const changes = (options) => [...mill.diff(options)].map(({ change, key }) => `${change} ${key}`);
  expect(changes({ from: first.run_id, to: last.run_id.slice(0, 8) })).toEqual([
    "added added",
    "changed edited",
    "removed removed",
  ]);
  expect(changes({})).toEqual(["added added", "removed passing", "removed removed"]);
});
