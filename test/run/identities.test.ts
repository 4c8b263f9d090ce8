import {
  appendFileSync,
  closeSync,
  cpSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
} from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { sha256Of } from "../support/ledger.js";
import { oneStep, project, textsIn, words } from "../support/project.js";
import { backUp, codesOf } from "../support/versions.js";

const inbox = { output_path: "out", delete_from_input: true };
const refusal = (code: string) => ({ code });
const textsOf = ({ dir }, folder: string) => Object.values(textsIn(join(dir, folder))).sort();
const move = ({ dir }, from: string, to: string) => renameSync(join(dir, from), join(dir, to));

/** A project that has consumed in/a.txt into out/. */
async function consumed(source = {}, settings = {}) {
  const made = await project({ "in/a.txt": "a" }, { sources: [{ ...inbox, ...source }], ...settings });
  expect((await made.ingest()).counts.deleted).toBe(1);
  return made;
}

describe("a held file", () => {
  test.each([
    ["that does not delete", {}],
    ["that deletes", { ...inbox, output_path: "other" }],
  ])("outlasts the shorter hold of another data folder's source %s", async (_, source) => {
    const first = await project({ "in/log.txt": "one" }, { sources: [{ ...inbox, hold: "24h" }] });
    const writer = openSync(join(first.dir, "in/log.txt"), "a");
    onTestFinished(() => closeSync(writer));
    await first.ingest();
    await (await first.reopen({ dataDir: "second", sources: [{ ...source, hold: 0 }] })).ingest();
    appendFileSync(writer, " two");

    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 25 * 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await first.ingest();
    expect(textsOf(first, "out")).toEqual(["one", "one two"]);
  });

  test("keeps its deadline when its own source's hold is shortened, and goes after it", async () => {
    const { ingest, dir } = await consumed({ hold: "1h" });
    const held = () => readdirSync(join(dir, "in/.quadmill-held")).length;
    await ingest({ hold: 0 });
    expect(held()).toBe(2);
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 2 * 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await ingest();
    expect(held()).toBe(0);
  });
});

describe("two data folders that share an archive", () => {
  const ours = { ...inbox, name: "inbox", input_path: "ours", graph_name: "urn:ours" };
  const theirs = { ...inbox, name: "inbox", input_path: "theirs", graph_name: "urn:theirs" };
  async function both(second = theirs) {
    const first = await project({ "ours/a.txt": "ours" }, { sources: [ours] });
    await first.ingest();
    first.write({ [`${second.input_path}/b.txt`]: "theirs" });
    await (await first.reopen({ dataDir: "second", sources: [second] })).ingest();
    return first;
  }

  test.each([
    ["with its ledger", "data"],
    ["with no ledger", "new"],
  ])("rebuild %s takes nothing of the other's source of the same name", async (_, dataDir) => {
    const rebuilt = await (await both()).reopen({ dataDir });
    expect((await rebuilt.mill.rebuild()).status).toBe("succeeded");
    expect([await rebuilt.labels(), await rebuilt.verify()]).toEqual([["ours"], []]);
  });

  test("nor of one that differs only in its graph", async () => {
    const rebuilt = await (await both({ ...theirs, input_path: "ours" })).reopen({ dataDir: "new" });
    await rebuilt.mill.rebuild();
    expect(await rebuilt.labels()).toEqual(["ours"]);
  });

  test("nor, with its ledger, in an archive that it has just changed to", async () => {
    const first = await project({ "ours/a.txt": "ours" }, { sources: [{ ...ours, output_path: "old" }] });
    await first.ingest();
    first.write({ "theirs/b.txt": "theirs" });
    await (await first.reopen({ dataDir: "second", sources: [theirs] })).ingest();
    const moved = await first.reopen({ sources: [ours] });
    expect(codesOf((await moved.mill.rebuild()).warnings)).toContain("other_sources");
    expect([await moved.labels(), await moved.verify()]).toEqual([["ours"], []]);
  });

  test("an ordinary run takes nothing of the other's, and is not behind", async () => {
    const first = await both();
    expect([await first.verify(), (await first.ingest()).warnings]).toEqual([[], []]);
    expect(await first.labels()).toEqual(["ours"]);
  });

  test("a rebuild that could mean either is refused, and lists their ids for source_id", async () => {
    const first = await both();
    first.write({ "moved/.keep": "" });
    const sources = [{ ...ours, input_path: "moved" }];
    const refused = await (
      await first.reopen({ dataDir: "new", sources })
    ).mill
      .rebuild()
      .catch((error) => error);
    expect(refused).toMatchObject(refusal("ambiguous_source"));
    const ids = [...new Set(refused.message.match(/\b[0-9a-f][0-9a-f-]{14,}[0-9a-f]\b/g))];
    const found = [];
    for (const source_id of ids) {
      const rebuilt = await first.reopen({ dataDir: `new-${source_id}`, sources });
      await rebuilt.mill.rebuild({ source_id });
      found.push(await rebuilt.labels());
    }
    expect(found.sort()).toEqual([["ours"], ["theirs"]]);
  });
});

describe("rebuild finds what a source consumed", () => {
  test.each([
    ["a new name, then a new graph", [{ name: "later" }, { name: "later", graph_name: "urn:g" }]],
    ["a new graph, then a new name", [{ graph_name: "urn:g" }, { name: "later", graph_name: "urn:g" }]],
    ["a new name, then a new folder", [{ name: "later" }, { name: "later", input_path: "moved" }]],
  ])("before %s", async (_, changes) => {
    let lived = await consumed();
    lived.write({ "moved/.keep": "" });
    for (const change of changes) {
      lived = await lived.reopen({ sources: [{ ...inbox, ...change }] });
      await lived.ingest();
    }
    const rebuilt = await lived.reopen({ dataDir: "new" });
    await rebuilt.mill.rebuild();
    expect([await rebuilt.labels(), await rebuilt.graph()]).toEqual([["a"], await lived.graph()]);
  });

  test("before and after an earlier rebuild", async () => {
    const second = await (await consumed()).reopen({ dataDir: "second" });
    second.write({ "in/b.txt": "b" });
    await second.mill.rebuild();
    const third = await second.reopen({ dataDir: "third", sources: [{ ...inbox, name: "later" }] });
    await third.mill.rebuild();
    expect(await third.labels()).toEqual(["a", "b"]);
  });

  test("and not what the next owner of its old name consumed", async () => {
    const renamed = await (await consumed()).reopen({ sources: [{ ...inbox, name: "later" }] });
    await renamed.ingest();
    const sources = [
      { ...inbox, name: "later" },
      { ...inbox, input_path: "other", graph_name: "urn:other" },
    ];
    const two = await renamed.reopen({ sources });
    two.write({ "other/b.txt": "b" });
    await two.ingest({ source: "in" });
    const rebuilt = await two.reopen({ dataDir: "new" });
    await rebuilt.mill.rebuild({ source: "in" });
    expect(await rebuilt.labels()).toEqual(["b"]);
    await rebuilt.mill.rebuild({ source: "later" });
    expect(await rebuilt.graph()).toEqual(await two.graph());
  });
});

describe("an archive that is away", () => {
  test.each([
    ["its folder is gone", false],
    ["its mount point is bare", true],
  ])("refuses every run while %s, and nothing is made there", async (_, bare) => {
    const lived = await consumed();
    move(lived, "out", "away");
    if (bare) mkdirSync(join(lived.dir, "out"));
    lived.write({ "in/b.txt": "b" });
    for (const delete_from_input of [true, false])
      await expect(lived.ingest({ delete_from_input })).rejects.toMatchObject(refusal("archive_missing"));
    expect(existsSync(join(lived.dir, "out")) && readdirSync(join(lived.dir, "out"))).toEqual(bare && []);
    move(lived, "away", "out");
    expect((await lived.ingest()).counts.deleted).toBe(1);
    expect([textsOf(lived, "out"), await lived.verify()]).toEqual([["a", "b"], []]);
  });

  test("is not mistaken for another archive in its place", async () => {
    const lived = await consumed();
    lived.write({ "other/c.txt": "c", "in/b.txt": "b" });
    const sources = [{ ...inbox, input_path: "other", output_path: "theirs" }];
    await (await lived.reopen({ dataDir: "second", sources })).ingest();
    move(lived, "out", "away");
    move(lived, "theirs", "out");
    await expect(lived.ingest()).rejects.toMatchObject(refusal("archive_missing"));
    expect([textsOf(lived, "in"), textsOf(lived, "out")]).toEqual([["b"], ["c"]]);
  });

  test("stops the deletions of a run that is under way, and of the runs after it", async () => {
    let unmount = () => {};
    const p = oneStep((context) => (unmount(), words(context)));
    const lived = await consumed({ concurrency: 1 }, { pipelines: { p } });
    unmount = () => {
      unmount = () => {};
      move(lived, "out", "away");
      mkdirSync(join(lived.dir, "out"));
    };
    lived.write({ "in/b.txt": "b", "in/c.txt": "cc" });
    expect(codesOf((await lived.ingest()).errors)).toContain("archive_missing");
    await expect(lived.ingest()).rejects.toMatchObject(refusal("archive_missing"));
    expect([textsOf(lived, "in"), readdirSync(join(lived.dir, "out"))]).toEqual([["b", "cc"], []]);
    move(lived, "away", "out");
    await lived.ingest({ retry_failed: true });
    expect([textsOf(lived, "in"), textsOf(lived, "out")]).toEqual([[], ["a", "b", "cc"]]);
  });

  test("is not made again by forget, and hears of it from the next run", async () => {
    const lived = await consumed();
    move(lived, "out", "away");
    expect(await lived.mill.forget({ file: sha256Of("a") })).toMatchObject({ objects: 1 });
    lived.write({ "in/b.txt": "b" });
    await expect(lived.ingest()).rejects.toMatchObject(refusal("archive_missing"));
    expect([existsSync(join(lived.dir, "out")), textsOf(lived, "in")]).toEqual([false, ["b"]]);
    move(lived, "away", "out");
    await lived.ingest();
    const rebuilt = await lived.reopen({ dataDir: "new" });
    await rebuilt.mill.rebuild();
    expect(await rebuilt.labels()).toEqual(["b"]);
  });

  test("is made again only by verify with repair", async () => {
    const lived = await project({ "in/a.txt": "a" }, { sources: [{ output_path: "out" }] });
    await lived.ingest();
    lived.remove("out");
    expect(await lived.verify()).not.toEqual([]);
    await expect(lived.ingest()).rejects.toMatchObject(refusal("archive_missing"));
    await lived.verify({ repair: true });
    expect([(await lived.ingest()).status, textsOf(lived, "out")]).toEqual(["succeeded", ["a"]]);
  });
});

describe("a source that deletes", () => {
  const emptying = (input_path: string) => ({ ...inbox, name: "next", input_path, output_path: "elsewhere" });

  test.each([
    ["a former archive", "data", "out"],
    ["a folder of a former archive", "data", "out/sub"],
    ["another data folder's archive", "second", "out"],
    ["a folder of another data folder's archive", "second", "out/sub"],
  ])("is refused on %s", async (_, dataDir, path) => {
    const first = await project({ "in/sub/a.txt": "a" }, { sources: [inbox] });
    await first.ingest();
    const moved = { ...inbox, output_path: "new" };
    await (await first.reopen({ sources: [moved] })).ingest();
    const later = await first.reopen({ dataDir, sources: [moved, emptying(path)] });
    await expect(later.ingest({ source: "next" })).rejects.toMatchObject(refusal("in_archive"));
    expect(textsOf(first, "out")).toEqual(["a"]);
  });

  test("is refused on a former archive that has lost its marker", async () => {
    const first = await consumed();
    const moved = { ...inbox, output_path: "new" };
    await (await first.reopen({ sources: [moved] })).ingest();
    first.remove("out/.quadmill");
    const later = await first.reopen({ sources: [moved, emptying("out")] });
    await expect(later.ingest({ source: "next" })).rejects.toMatchObject(refusal("in_archive"));
  });

  test("leaves another data folder's archive below its folder as it is", async () => {
    const first = await consumed({ output_path: "share/deep/out" });
    first.write({ "share/b.txt": "b", "share/deep/out/note.txt": "note" });
    const second = await first.reopen({ dataDir: "second", sources: [emptying("share")] });
    expect(codesOf((await second.ingest()).errors)).toEqual(["in_archive", "in_archive"]);
    expect(existsSync(join(first.dir, "share/b.txt"))).toBe(false);
    expect([textsOf(first, "share/deep/out"), await second.labels()]).toEqual([
      ["a", "note"],
      ["a", "b", "note"],
    ]);
    expect(await first.verify()).toEqual([]);
  });

  test("leaves a copy that was taken out of its archive, but not a name that only looks like one", async () => {
    const first = await consumed();
    const [copy] = Object.keys(textsIn(join(first.dir, "out")));
    cpSync(join(first.dir, "out", copy), join(first.dir, "loose", copy));
    first.write({ "loose/b.0123456789abcdef.txt": "b" });
    const second = await first.reopen({ dataDir: "second", sources: [emptying("loose")] });
    expect((await second.ingest()).errors).toMatchObject([{ code: "in_archive", key: copy }]);
    expect([textsOf(first, "loose"), await second.labels()]).toEqual([["a"], ["a", "b"]]);
  });
});

describe("a restored ledger", () => {
  test("does not bring back a file that was forgotten after the backup", async () => {
    const first = await consumed();
    const restore = await backUp(first);
    await first.mill.forget({ file: sha256Of("a") });
    const restored = await restore();
    restored.write({ "in/b.txt": "b" });
    await restored.ingest();
    expect(await restored.labels()).toEqual(["b"]);
    await restored.mill.rebuild();
    const rebuilt = await first.reopen({ dataDir: "new" });
    await rebuilt.mill.rebuild();
    expect([await restored.labels(), await rebuilt.labels()]).toEqual([["b"], ["b"]]);
  });

  test("says that it is behind, and its first run catches up with what was consumed or went since", async () => {
    const first = await consumed();
    first.write({ "in/gone.txt": "gone" });
    await first.ingest({ delete_from_input: false });
    const restore = await backUp(first);
    first.remove("in/gone.txt");
    first.write({ "in/b.txt": "b" });
    await first.ingest();

    const restored = await restore();
    expect(codesOf(await restored.verify())).toContain("ledger_behind");
    await expect(restored.mill.forget({ file: sha256Of("a") })).rejects.toMatchObject(
      refusal("ledger_behind"),
    );
    expect(await restored.ingest()).toMatchObject({ status: "succeeded", warnings: [{ code: "caught_up" }] });
    expect(await restored.objects()).toEqual(["a.txt Consumed", "b.txt Consumed", "gone.txt Gone"]);
    expect([await restored.graph(), await restored.verify()]).toEqual([await first.graph(), []]);
    expect((await restored.ingest()).warnings).toEqual([]);
  });

  test("takes an object that was consumed after the backup for consumed, not for removed", async () => {
    const first = await project(
      { "in/a.txt": "a" },
      { sources: [{ output_path: "out", on_removed: "retract" }] },
    );
    await first.ingest();
    const restore = await backUp(first);
    await first.ingest({ delete_from_input: true });
    const restored = await restore();
    await restored.ingest();
    expect(await restored.objects()).toEqual(["a.txt Consumed"]);
  });

  test("catches up from an archive that was empty at the backup, and that the source has since left", async () => {
    const first = await project({ "in/.keep": "" }, { sources: [inbox] });
    await first.ingest();
    const restore = await backUp(first);
    first.write({ "in/a.txt": "a" });
    await first.ingest();
    const restored = await restore({ sources: [{ ...inbox, output_path: "second" }] });
    await restored.ingest();
    expect([await restored.objects(), textsOf(first, "second"), await restored.verify()]).toEqual([
      ["a.txt Consumed"],
      ["a"],
      [],
    ]);
  });

  test("names an archive that the source took on after the backup, from which a rebuild brings all back", async () => {
    const first = await consumed();
    const restore = await backUp(first);
    const later = { sources: [{ ...inbox, output_path: "second" }] };
    const moved = await first.reopen(later);
    moved.write({ "in/b.txt": "b" });
    expect((await moved.ingest()).warnings).toEqual([]);
    await moved.mill.close();

    const restored = await restore();
    expect((await restored.ingest()).warnings).toMatchObject([
      { code: "later_archive", message: expect.stringContaining(`${first.dir}/second`) },
    ]);
    const mended = await restored.reopen(later);
    expect((await mended.mill.rebuild()).warnings).toEqual([]);
    expect([await mended.objects(), await mended.verify()]).toEqual([
      ["a.txt Consumed", "b.txt Consumed"],
      [],
    ]);
  });

  test("catches up although the clock went back after the backup", async () => {
    const first = await consumed();
    const restore = await backUp(first);
    first.write({ "in/b.txt": "b" });
    await first.ingest({ delete_from_input: false });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    await first.mill.forget({ file: sha256Of("a") });
    vi.useRealTimers();
    const restored = await restore();
    await restored.ingest();
    expect(await restored.labels()).toEqual(["b"]);
  });

  test("is not behind if nothing happened after the backup", async () => {
    const restored = await (await backUp(await consumed()))();
    expect([await restored.verify(), (await restored.ingest()).warnings]).toEqual([[], []]);
  });
});

test("an archive keeps the id in its marker, whoever writes to it", async () => {
  const first = await consumed();
  const marker = () => JSON.parse(readFileSync(join(first.dir, "out/.quadmill/archive.json"), "utf8"));
  const { id } = marker();
  first.write({ "other/b.txt": "b" });
  await (await first.reopen({ dataDir: "second", sources: [{ ...inbox, input_path: "other" }] })).ingest();
  expect([id, marker().id]).toEqual([expect.stringMatching(/^.{16,}$/), id]);
});
