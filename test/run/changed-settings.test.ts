import { renameSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { collect, oneStep, project, textsIn, words } from "../support/project.js";

const many = (folder: string, count: number) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${folder}${n}.txt`, `${folder}${n}`]));

test("a source that is pointed at another file of the same folder leaves nothing behind", async () => {
  const files = { "in/2025.txt": "old", "in/2026.txt": "new" };
  const first = await project(files, { sources: [{ input_path: "in/2025.txt" }] });
  await first.ingest();
  const second = await first.reopen({ sources: [{ input_path: "in/2026.txt" }] });
  await second.ingest();
  expect(await second.labels()).toEqual(["new"]);
});

test("a source that moves up a folder leaves nothing behind, whatever its filters", async () => {
  const files = { "in/sub/a.txt": "a", "in/sub/b.txt": "b" };
  const first = await project(files, { sources: [{ input_path: "in/sub" }] });
  await first.ingest();
  first.remove("in/sub/a.txt");
  const second = await first.reopen({ sources: [{ include: ["sub/**"] }] });
  await second.ingest();
  expect(await second.objects()).toEqual(["sub/b.txt Present"]);
});

test("when a source moves up a folder, an object whose old key another takes is not retired", async () => {
  const files = { "in/sub/a.txt": "slow", "in/sub/sub/a.txt": "quick" };
  const first = await project(files, { sources: [{ input_path: "in/sub", pipeline: "none" }] });
  await first.ingest();
  const slowly = async (context) => {
    const output = await words(context);
    if (output.value[0] === "slow") await setTimeout(200);
    return output;
  };
  const second = await first.reopen({ sources: [{}], pipelines: { p: oneStep(slowly) } });
  await second.ingest();
  expect(await second.objects()).toEqual(["sub/a.txt Present", "sub/sub/a.txt Present"]);
});

test("a mass removal stays held back although the run that held it brought in as many objects", async () => {
  const first = await project({ ...many("in/a", 20), ...many("wrong/b", 25) });
  await first.ingest();
  const second = await first.reopen({ sources: [{ input_path: "wrong" }] });
  for (const options of [{}, {}, { dry_run: true }]) {
    expect(await second.ingest(options)).toMatchObject({
      counts: { retracted: 0 },
      errors: [{ code: "mass_removal", message: expect.stringContaining("20 of the 20") }],
    });
  }
  expect((await second.ingest({ allow_mass_removal: true })).counts.retracted).toBe(20);
  for (let n = 0; n < 12; n++) second.remove(`wrong/b${n}.txt`);
  expect((await second.ingest()).counts.retracted).toBe(12);
});

test("a key that cannot be read stops being a failure once it is excluded", async () => {
  const { ingest, mill, dir } = await project({ "in/a.txt": "a" });
  symlinkSync("nowhere", join(dir, "in/broken"));
  await ingest();
  expect(await collect(mill.failures())).toHaveLength(1);
  await ingest({ exclude: ["broken"] });
  expect(await collect(mill.failures())).toEqual([]);
});

test("a consumed file that comes again after output_path was given up keeps its copy", async () => {
  const first = await project({ "in/a.txt": "a" }, { sources: [{ output_path: "out" }] });
  await first.ingest({ delete_from_input: true });
  const second = await first.reopen({ sources: [{}] });
  second.write({ "in/a.txt": "a" });
  await second.ingest();
  second.remove("in/a.txt");
  await second.ingest();
  expect(await second.select("SELECT ?path { ?f doc:path ?path }")).toEqual([
    expect.stringContaining("/out/a."),
  ]);
});

test("a copy is not deleted as a duplicate of itself, when it is named as a source", async () => {
  const first = await project({ "in/a.txt": "a" }, { sources: [{ output_path: "out" }] });
  await first.ingest({ delete_from_input: true });
  const archive = textsIn(join(first.dir, "out"));
  const input_path = `out/${Object.keys(archive)[0]}`;
  const second = await first.reopen({ sources: [{ input_path, output_path: "out" }] });
  const { errors } = await second.ingest({ delete_from_input: true });
  expect([textsIn(join(first.dir, "out")), errors]).toMatchObject([archive, [{ code: "own_copy" }]]);
});

test("nor when a link leads from the archive back into the source", async () => {
  const { ingest, dir } = await project(
    { "in/2026/a.txt": "a", "out/.keep": "" },
    { sources: [{ output_path: "out", delete_from_input: true }] },
  );
  symlinkSync(join(dir, "in/2026"), join(dir, "out/2026"));
  await ingest();
  await ingest();
  expect(Object.values(textsIn(join(dir, "in")))).toContain("a");
});

test("nothing is consumed into an archive that looks unmounted, until it is back or repaired", async () => {
  const { ingest, write, remove, verify, dir } = await project(
    { "in/a.txt": "a" },
    { sources: [{ output_path: "out", delete_from_input: true }] },
  );
  await ingest();
  renameSync(join(dir, "out"), join(dir, "disk"));
  write({ "in/b.txt": "b" });
  await expect(ingest()).rejects.toMatchObject({ code: "archive_missing" });
  renameSync(join(dir, "disk"), join(dir, "out"));
  expect((await ingest()).counts.deleted).toBe(1);
  remove("out");
  await verify({ repair: true });
  expect((await ingest()).status).toBe("succeeded");
});
