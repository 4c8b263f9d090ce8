import * as fs from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { openInput, openRemover } from "../../src/storage/open.js";
import { scratch } from "../support/scratch.js";
import { expectedOf, keysOf, listAll, signal, textOf } from "./calls.js";

// Lets a test act, or fail as a crash would, just before a call that changes a folder.
const faults = vi.hoisted(() => ({ before: undefined as undefined | ((call: string) => void) }));
vi.mock("node:fs/promises", async (original) => {
  const real = await original<Record<string, (...args: unknown[]) => unknown>>();
  const watched = ["rename", "link", "unlink", "rm", "mkdir", "open", "writeFile"].map((call) => [
    call,
    async (...args: unknown[]) => (faults.before?.(call), real[call](...args)),
  ]);
  return { ...real, ...Object.fromEntries(watched) };
});

afterEach(() => {
  faults.before = undefined;
  vi.useRealTimers();
});

async function setUp(files: Record<string, string>, settleMs = 0) {
  const folder = scratch(files);
  const { storage } = await openInput(folder, {}, signal);
  const remover = await openRemover(storage, { allowUnguarded: false, settleMs }, signal);
  return {
    storage,
    remover,
    path: (key: string) => join(folder, key),
    consume: async (key: string) => remover.remove(await expectedOf(storage, key), signal),
    held: () => fs.readdirSync(join(folder, ".quadmill-held")),
    contents: async () =>
      Object.fromEntries(
        await Promise.all((await keysOf(storage)).map(async (key) => [key, await textOf(storage, key)])),
      ),
    /** A writer that has the file open from before its deletion. */
    appender(key: string) {
      const descriptor = fs.openSync(join(folder, key), "a");
      onTestFinished(() => fs.closeSync(descriptor));
      return (text: string) => fs.writeSync(descriptor, text);
    },
  };
}

const later = (ms: number) => vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms });

test("a scanner that pauses is waited for", async () => {
  const { storage, remover, appender } = await setUp({ scan: "half" }, 600);
  const append = appender("scan");
  const [listed] = await listAll(storage);
  const settled = remover
    .settled(listed, signal)
    .then(async (still) => [still, await textOf(storage, "scan")]);
  await setTimeout(100);
  append(" and the rest");
  expect(await settled).toEqual([true, "half and the rest"]);
});

test("a file that never keeps still is left, after a bounded wait", async () => {
  const { storage, remover, appender } = await setUp({ log: "" }, 200);
  const writing = setInterval(appender("log"), 5, "line\n");
  try {
    expect(await remover.settled((await listAll(storage))[0], signal)).toBe(false);
  } finally {
    clearInterval(writing);
  }
});

test("a deleted file is held, and unlinked no sooner than the hold", async () => {
  const key = `d/${"n".repeat(255)}`;
  const { storage, consume, held } = await setUp({ [key]: "a" });
  expect(await storage.sweepHeld(0, signal)).toEqual({ unlinked: 0, restored: [] });
  expect(await consume(key)).toBe("deleted");
  later(500_000);
  expect(await storage.sweepHeld(600_000, signal)).toEqual({ unlinked: 0, restored: [] });
  expect(held()).toHaveLength(2);
  later(100_000);
  expect(await storage.sweepHeld(600_000, signal)).toEqual({ unlinked: 1, restored: [] });
  expect(held()).toEqual([]);
});

test("a held file that is written to goes back, even if its folder has gone", async () => {
  const { storage, consume, appender, path, contents, held } = await setUp({ "d/a": "old" });
  const append = appender("d/a");
  await consume("d/a");
  append("+late");
  fs.rmdirSync(path("d"));
  expect(await storage.sweepHeld(0, signal)).toEqual({ unlinked: 0, restored: ["d/a"] });
  expect([await contents(), held()]).toEqual([{ "d/a": "old+late" }, []]);
});

test.for(["a.pdf", `${"é".repeat(125)}.pdf`])("it never goes back over a newer file", async (key) => {
  const { storage, consume, appender, path, contents } = await setUp({ [key]: "old" });
  const append = appender(key);
  await consume(key);
  append("+late");
  fs.writeFileSync(path(key), "newer");
  const [spare] = (await storage.sweepHeld(0, signal)).restored;
  expect(spare).toMatch(/\.restored-\w{8}\.pdf$/);
  expect(await contents()).toEqual({ [key]: "newer", [spare]: "old+late" });
});

test("a file that is replaced between the check and the rename is put back", async () => {
  const { consume, path, contents, held } = await setUp({ a: "old", ".next": "new" });
  faults.before = (call) => call === "rename" && fs.renameSync(path(".next"), path("a"));
  expect(await consume("a")).toBe("changed");
  expect([await contents(), held()]).toEqual([{ a: "new" }, []]);
});

test("a rewrite that keeps the size and the mtime is noticed", async () => {
  const { storage, remover, path } = await setUp({ a: "old" });
  fs.utimesSync(path("a"), 1, 1);
  const expected = await expectedOf(storage, "a");
  await setTimeout(20);
  fs.writeFileSync(path("a"), "new");
  fs.utimesSync(path("a"), 1, 1);
  expect(await remover.remove(expected, signal)).toBe("changed");
});

test("hard links are all consumed in one pass, and a symbolic link goes without its target", async () => {
  const outside = join(scratch({ target: "t" }), "target");
  const { storage, remover, path } = await setUp({ a: "a" });
  fs.linkSync(path("a"), path("b"));
  fs.symlinkSync("a", path("c"));
  fs.symlinkSync(outside, path("d"));
  const all = await Promise.all(["a", "b", "c", "d"].map((key) => expectedOf(storage, key)));
  await setTimeout(20);
  for (const expected of all) expect(await remover.remove(expected, signal)).toBe("deleted");
  expect(await storage.sweepHeld(0, signal)).toEqual({ unlinked: 4, restored: [] });
  expect([await keysOf(storage), fs.readFileSync(outside, "utf8")]).toEqual([[], "t"]);
});

test("a crash at any point of deleting, sweeping or putting back loses no late write", async () => {
  let crashAt = 0;
  for (let crashed = true; crashed; crashAt++) {
    const { storage, remover, appender, contents, path } = await setUp({ "d/a": "old" });
    const append = appender("d/a");
    const expected = await expectedOf(storage, "d/a");
    let calls = 0;
    faults.before = () => {
      if (calls++ >= crashAt) throw new Error("crashed");
    };
    await remover.remove(expected, signal).catch(() => {});
    append("+late");
    await storage.sweepHeld(0, signal).catch(() => {});
    crashed = calls > crashAt;

    faults.before = undefined;
    later(120_000);
    await storage.sweepHeld(0, signal);
    vi.useRealTimers();
    expect(await contents(), `crash at call ${crashAt}`).toEqual({ "d/a": "old+late" });
    expect(fs.existsSync(path(".quadmill-held")) ? fs.readdirSync(path(".quadmill-held")) : []).toEqual([]);
  }
  expect(crashAt).toBeGreaterThan(10);
});
