// Work is counted, not timed: a ledger with no cache reads a page from its file each time that it needs one.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { Database } from "../../src/ledger/database.js";
import { folderConnector } from "../../src/storage/folder/open.js";
import { zipOf } from "../support/containers.js";
import { project } from "../support/project.js";

const IO = "/proc/thread-self/io";
const reads = () => Number(/syscr: (\d+)/.exec(readFileSync(IO, "utf8"))![1]);
const range = (count: number) => Array.from({ length: count }, (_, n) => n);

afterEach(() => void vi.restoreAllMocks());

/** Gives a function that counts the reads of some work, on the ledgers that are opened from now on. */
function meter() {
  vi.restoreAllMocks();
  const opened = vi.spyOn(Database, "open");
  // The checkpoint keeps the reads for earlier work out of the count.
  const setCache = (pages: number) => {
    for (const { value } of opened.mock.results)
      if (value.sqlite.open) value.sqlite.exec(`PRAGMA wal_checkpoint; PRAGMA cache_size = ${pages}`);
  };
  return async (work: () => unknown) => {
    setCache(1);
    const before = reads();
    await work();
    const count = reads() - before;
    setCache(2000);
    return count;
  };
}

/** The kinds of work that cost over half as much again among many. */
const grown = (few: Record<string, number>, many: Record<string, number>) =>
  Object.keys(few).flatMap((work) =>
    many[work] > 1.5 * few[work] ? `${work}: ${few[work]}, then ${many[work]}` : [],
  );

describe.skipIf(!existsSync(IO))("the work on a few does not grow with the number of other", () => {
  async function amongDuplicates(count: number) {
    const cost = meter();
    const zip = zipOf({ "inner.txt": "inner words" });
    const copies = (folder: string, n: number) => [
      [`${folder}/${n}.txt`, "same words"],
      [`${folder}/${n}.zip`, zip],
    ];
    const files = [
      ...range(count).flatMap((n) => copies("a", n)),
      ...range(3).flatMap((n) => copies("b", n)),
    ];
    const crowd = { name: "a", input_path: "a", graph_name: "urn:a", pipeline: "default" };
    const few = { name: "b", input_path: "b", graph_name: "urn:b", pipeline: "default", output_path: "out" };
    const first = await project(Object.fromEntries(files), { sources: [crowd, few] });
    await first.ingest({ source: "a" });
    const arriving = await cost(() => first.ingest({ source: "b" }));

    const sources = [
      crowd,
      { ...few, graph_name: "urn:a", processor_iri: "urn:other", on_removed: "retract" },
    ];
    const second = await first.reopen({ sources });
    second.mill.status();
    const moving = await cost(() => second.ingest({ source: "b" }));
    if (count < 100) {
      const clean = await second.reopen({ dataDir: "clean" });
      for (const source of ["b", "a"]) await clean.ingest({ source });
      expect(await second.graph()).toEqual(await clean.graph());
    }
    for (const path of ["b/0.txt", "b/0.zip"]) second.remove(path);
    const leaving = await cost(() => second.ingest({ source: "b" }));
    expect(await second.verify()).toEqual([]);
    return { arriving, moving, leaving };
  }

  test("duplicates", async () => {
    expect(grown(await amongDuplicates(30), await amongDuplicates(100))).toEqual([]);
  });

  async function amongSources(count: number) {
    const cost = meter();
    const sources = range(count).map((n) => ({
      name: `s${n}`,
      input_path: `in/${n}`,
      graph_name: `urn:g${n}`,
    }));
    const { mill, ingest } = await project(
      Object.fromEntries(range(count).map((n) => [`in/${n}/a.txt`, `w${n}`])),
      {
        sources,
      },
    );
    // The roots of sources are remembered for a time.
    vi.spyOn(performance, "now").mockReturnValue(performance.now());
    for (const { name } of sources) await ingest({ source: name });
    await ingest({ source: "s0" });
    const roots = vi.spyOn(folderConnector, "rootOf");
    const run = await cost(() => ingest({ source: "s1" }));
    const rootsOfRun = roots.mock.calls.length;
    const status = (await cost(() => mill.status())) / count;
    return { run, rootsOfRun, status, rootsOfStatus: (roots.mock.calls.length - rootsOfRun) / count };
  }

  test("sources", async () => {
    expect(grown(await amongSources(15), await amongSources(60))).toEqual([]);
  });
});

test("a run sees a source that another process has just added, and soon a link that has been moved", async () => {
  const sources = [{}, { name: "linked", input_path: "link" }];
  const { ingest, reopen, dir, remove } = await project(
    { "in/a.txt": "a", "in/sub/b.txt": "b", "other/c.txt": "c" },
    { sources },
  );
  symlinkSync(join(dir, "other"), join(dir, "link"));
  const now = vi.spyOn(performance, "now").mockReturnValue(0);
  await ingest({ source: "in" });
  const another = await reopen({ sources: [] });
  await another.ingest({ input_path: join(dir, "in/sub"), graph_name: "urn:sub", pipeline: "p" });
  const deleting = { source: "in", recursive: true, delete_from_input: true, output_path: join(dir, "out") };
  await expect(ingest(deleting)).rejects.toThrow("overlap, and one of them deletes");

  remove("link");
  symlinkSync(join(dir, "in"), join(dir, "link"));
  now.mockReturnValue(100);
  await expect(ingest({ source: "in" })).rejects.toThrow("overlap, and share a graph");
});
