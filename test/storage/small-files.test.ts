import { execFileSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { FolderStorage } from "../../src/storage/folder/folder-storage.js";
import { SmallFiles } from "../../src/storage/folder/small-files.js";
import { scratch } from "../support/scratch.js";

const { signal } = new AbortController();
const FILES = { empty: "", small: "small", large: "x".repeat(100_000), "folder/a": "a" };

/** Each read seems to take this long. */
function diskTakes(ms: number) {
  let now = 0;
  const clock = vi.spyOn(performance, "now").mockImplementation(() => (now += ms));
  onTestFinished(() => clock.mockRestore());
}

/** Reads until a file comes without the threads. */
const warmUp = (files: SmallFiles, path: string) =>
  vi.waitUntil(() => Array.from({ length: 101 }, () => files.read(path)).some(Boolean), { timeout: 30_000 });

const onLinux = test.runIf(process.platform === "linux");

onLinux("on a quick disk, every kind of entry is read as it is listed", async () => {
  const folder = scratch(FILES);
  execFileSync("mkfifo", [join(folder, "pipe")]);
  symlinkSync("small", join(folder, "link"));
  diskTakes(0);
  const direct = vi.spyOn(SmallFiles.prototype, "read");
  onTestFinished(() => direct.mockRestore());
  const storage = new FolderStorage(folder);
  const read = (key) =>
    storage.read(key, async ({ body, version }) => [String(await buffer(body)), version], signal);
  await read("small");
  await warmUp(direct.mock.contexts[0], join(folder, "small"));

  for (const [key, text] of Object.entries({ ...FILES, link: "small" }))
    expect(await read(key)).toEqual([text, (await storage.stat(key, signal)).version]);
  for (const key of ["folder", "pipe", "missing"]) expect(await read(key)).toBeUndefined();
});

onLinux("a disk that proves slow is left to the threads", async () => {
  const folder = scratch(FILES);
  const [files, path] = [new SmallFiles(folder), join(folder, "small")];
  diskTakes(0);
  await warmUp(files, path);
  diskTakes(5);
  expect(Array.from({ length: 100 }, () => files.read(path)).filter(Boolean)).toHaveLength(12);
});
