import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { copyNames, digitsInCopyName } from "../../src/archive/copy-names.js";
import { PermanentError } from "../../src/index.js";
import { sha256Of } from "../support/ledger.js";
import { oneStep, project, textsIn, words } from "../support/project.js";

const inbox = { output_path: "out", delete_from_input: true };
const copyOf = (stem, content) => `${stem}.${sha256Of(content).slice(0, 16)}.txt`;

test("consumed files are archived once, under their first name, and stay in the graph", async () => {
  const { ingest, dir, objects, select } = await project(
    { "in/2026/a b.txt": "a", "in/z.txt": "a" },
    { sources: [inbox] },
  );
  expect((await ingest()).counts).toMatchObject({ ingested: 1, duplicates: 1, deleted: 2 });
  await ingest();
  expect([textsIn(join(dir, "in")), textsIn(join(dir, "out"))]).toEqual([
    {},
    { [copyOf("2026/a b", "a")]: "a" },
  ]);
  expect(await objects()).toEqual(["2026/a b.txt Consumed", "z.txt Consumed"]);
  expect(await select("SELECT ?path { ?f doc:path ?path }")).toEqual([
    join(dir, "out", copyOf("2026/a b", "a")),
  ]);
});

test("a consumed key that is used again is new, and what it held before stays", async () => {
  const { ingest, write, remove, objects, labels } = await project(
    { "in/scan.txt": "one" },
    { sources: [{ ...inbox, on_removed: "retract" }] },
  );
  await ingest();
  write({ "in/scan.txt": "two" });
  await ingest();
  write({ "in/scan.txt": "one" });
  await ingest({ delete_from_input: false });
  expect(await objects()).toEqual(["scan.txt Consumed", "scan.txt Present"]);
  remove("in/scan.txt");
  await ingest();
  expect([await objects(), await labels()]).toEqual([
    ["scan.txt Consumed", "scan.txt Consumed"],
    ["one", "two"],
  ]);
});

test.each([
  ["missing", (path, remove) => remove(path)],
  ["wrong", (path, _, write) => write({ [path]: "b" })],
])("a duplicate is deleted only once a %s copy has been made good", async (_, damage) => {
  const { ingest, write, remove, dir, select, verify } = await project(
    { "in/a.txt": "a" },
    { sources: [inbox] },
  );
  await ingest();
  damage(`out/${copyOf("a", "a")}`, remove, write);
  const others = Object.values(textsIn(join(dir, "out")));
  write({ "in/again.txt": "a" });
  expect((await ingest()).counts.deleted).toBe(1);
  const [path] = await select("SELECT ?path { ?f doc:path ?path }");
  const archive = textsIn(join(dir, "out"));
  expect([archive[path.slice(`${dir}/out/`.length)], Object.values(archive).sort()]).toEqual([
    "a",
    ["a", ...others],
  ]);
  expect(await verify()).toEqual([]);
});

test("an object whose steps failed or were blocked stays, unless on_failed says consume", async () => {
  const picky = (context) =>
    context.file.size === 3 ? Promise.reject(new PermanentError("corrupt", "no")) : words(context);
  const p = oneStep(picky).guard(({ value }) => (value.includes("secret") ? ["it tells a secret"] : []), {
    version: "1",
  });
  const { ingest, dir, labels } = await project(
    { "in/bad": "bad", "in/good": "good", "in/told": "secret" },
    { sources: [inbox], pipelines: { p } },
  );
  expect((await ingest()).errors.map(({ code }) => code).sort()).toEqual(["blocked", "corrupt"]);
  expect([Object.keys(textsIn(join(dir, "in"))), await labels()]).toEqual([["bad", "told"], ["good"]]);
  await ingest({ on_failed: "consume" });
  expect(textsIn(join(dir, "in"))).toEqual({});
});

test("a file whose writer pauses is ingested whole, and deleted after", async () => {
  const { ingest, dir, labels } = await project(
    { "in/scan.txt": "first " },
    { sources: [{ ...inbox, settle: "3s" }] },
  );
  const running = ingest();
  await setTimeout(2000);
  appendFileSync(join(dir, "in/scan.txt"), "second");
  await running;
  expect([await labels(), Object.values(textsIn(join(dir, "out"))), textsIn(join(dir, "in"))]).toEqual([
    ["first", "second"],
    ["first second"],
    {},
  ]);
});

test("a file that is overwritten between the read and the delete survives, and is ingested next", async () => {
  const overwriting = (context) => {
    if (context.file.size === 3) writeFileSync(join(dir, "in/a.txt"), "newer");
    return words(context);
  };
  const { ingest, dir, labels } = await project(
    { "in/a.txt": "old" },
    { sources: [inbox], pipelines: { p: oneStep(overwriting) } },
  );
  expect((await ingest()).counts.deleted).toBe(0);
  expect(textsIn(join(dir, "in"))).toEqual({ "a.txt": "newer" });
  expect((await ingest()).counts.deleted).toBe(1);
  expect(await labels()).toEqual(["newer", "old"]);
});

test("a new output_path gets a copy of what was consumed before", async () => {
  const first = await project({ "in/a.txt": "a" }, { sources: [inbox] });
  await first.ingest();
  const later = await first.reopen({ sources: [{ ...inbox, output_path: "new" }] });
  await later.ingest();
  first.remove("out");
  const rebuilt = await later.reopen({ dataDir: "rebuilt" });
  await rebuilt.mill.rebuild();
  expect([await rebuilt.graph(), await rebuilt.labels()]).toEqual([await later.graph(), ["a"]]);
});

test.each([
  ["report", `report.${"a".repeat(16)}`],
  ["x/a.tar.gz", `x/a.tar.${"a".repeat(16)}.gz`],
  [".env", `.env.${"a".repeat(16)}`],
  ["../../up//.quadmill/a.txt", `_../_../up/_/_.quadmill/a.${"a".repeat(16)}.txt`],
  [`${"é".repeat(200)}.pdf`, `${"é".repeat(117)}.${"a".repeat(16)}.pdf`],
  [`a.${"b".repeat(16)}.txt`, `a.${"b".repeat(16)}.${"a".repeat(16)}.txt`],
  [`a.${"b".repeat(16)}`, `a.${"b".repeat(16)}.${"a".repeat(16)}`],
])("the copy of %j has a name that fits, stays inside the archive, and tells its hash", (key, name) => {
  const [first, second] = copyNames(key, "a".repeat(64), "s3://lake/archive/");
  expect(first).toBe(name);
  expect([first, second].map(digitsInCopyName)).toEqual(["a".repeat(16), "a".repeat(16)]);
});
