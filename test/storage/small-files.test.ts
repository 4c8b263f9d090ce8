import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { FolderStorage } from "../../src/storage/folder/folder-storage.js";
import { readSmallFile } from "../../src/storage/folder/small-files.js";
import { scratch } from "../support/scratch.js";

const { signal } = new AbortController();
const FILES = { empty: "", small: "small", large: "x".repeat(100_000), "folder/a": "a" };

/** Each read seems to take this long. */
function diskTakes(ms: number) {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += ms));
  onTestFinished(() => clock.mockRestore());
}

function warmUp(path: string) {
  diskTakes(0);
  while (!readSmallFile(path));
}

test("on a quick disk, every kind of entry is read as it is listed", async () => {
  const folder = scratch(FILES);
  execFileSync("mkfifo", [join(folder, "pipe")]);
  warmUp(join(folder, "small"));
  const storage = new FolderStorage(folder);
  const read = (key) =>
    storage.read(key, async ({ body, version }) => [String(await buffer(body)), version], signal);
  for (const [key, text] of Object.entries(FILES))
    expect(await read(key)).toEqual([text, (await storage.stat(key, signal)).version]);
  for (const key of ["folder", "pipe", "missing"]) expect(await read(key)).toBeUndefined();
});

test("a disk that proves slow is left to the threads", () => {
  const path = join(scratch(FILES), "small");
  warmUp(path);
  diskTakes(5);
  expect(Array.from({ length: 100 }, () => readSmallFile(path)).filter(Boolean)).toHaveLength(12);
});
