import type { BigIntStats } from "node:fs";
import { access, constants, lstat, realpath, stat } from "node:fs/promises";
import { basename, dirname, isAbsolute } from "node:path";
import { pause } from "../retry.js";
import type { Expected, Remover, RemoverOptions } from "../storage.js";
import { folderError, ifAbsent, refusalOf } from "./errors.js";
import { hasHash, pathOf, versionOf } from "./files.js";
import { hold, restore } from "./holding.js";

interface Folder {
  folder: string;
  checkRoot(): Promise<boolean>;
}

/** A file that is still being written after this many waits is left for the next run. */
const MAX_WAITS = 3;

/** A rename changes the ctime, so this is all that can be compared across one. */
const sameFile = (a: BigIntStats, b: BigIntStats) =>
  a.ino === b.ino && a.size === b.size && a.mtimeNs === b.mtimeNs;

/** Whether `path` resolves to exactly that directory entry. Another hard link to the same file does not count. */
async function leadsTo(path: string, entry: string): Promise<boolean> {
  const real = await realpath(path);
  if (basename(real) !== basename(entry)) return false;
  const [a, b] = await Promise.all(
    [real, entry].map((each) => stat(dirname(each), { bigint: true }).catch(ifAbsent)),
  );
  return a?.dev === b?.dev && a?.ino === b?.ino;
}

async function settled(path: string, settleMs: number, signal: AbortSignal): Promise<boolean> {
  let waitedOn: string | undefined;
  for (let waits = 0; ; waits++) {
    // A file that is gone or cannot be read is for the read to report.
    const stats = await stat(path, { bigint: true }).catch(() => undefined);
    if (!stats || versionOf(stats) === waitedOn) return true;
    // The ctime, since a copy can keep an old mtime. A file server's clock may be ahead of ours.
    const stillMs = Math.max(0, Date.now() - Number(stats.ctimeMs));
    if (stillMs >= settleMs) return true;
    if (waits === MAX_WAITS) return false;
    waitedOn = versionOf(stats);
    await pause(settleMs - stillMs, signal);
  }
}

async function isExpected(path: string, own: BigIntStats, expected: Expected, signal: AbortSignal) {
  const stats = own.isSymbolicLink() ? await stat(path, { bigint: true }).catch(ifAbsent) : own;
  // A link whose target has been consumed before it has nothing left to lose.
  if (!stats) return true;
  if (!stats.isFile()) return false;
  if (versionOf(stats) === expected.version) return true;
  // Moving one hard link changes the ctime of all the others, so then the bytes decide.
  return (
    expected.version.startsWith(`${stats.size}:${stats.mtimeNs}:`) && hasHash(path, expected.sha256, signal)
  );
}

async function remove(storage: Folder, expected: Expected, { holdMs }: RemoverOptions, signal: AbortSignal) {
  const { key, sha256 } = expected;
  const path = pathOf(storage.folder, key);
  const missing = () => storage.checkRoot().then(() => "missing" as const);

  const before = await lstat(path, { bigint: true }).catch(ifAbsent);
  if (!before) return missing();
  if (!(await isExpected(path, before, expected, signal))) return "changed";
  const held = await hold(storage.folder, {
    key,
    sha256,
    link: before.isSymbolicLink() || undefined,
    until_ms: holdMs === undefined ? undefined : Date.now() + holdMs,
    source_id: expected.owner,
  });
  if (!held) return missing();
  // The file may have been written to or replaced between the check and the rename.
  if (sameFile(before, await lstat(held.path, { bigint: true }))) return "deleted";
  await restore(storage.folder, held);
  return "changed";
}

export async function openFolderRemover(storage: Folder, options: RemoverOptions): Promise<Remover> {
  await access(storage.folder, constants.W_OK).catch((error: unknown) => {
    throw refusalOf(error, "delete from it", storage.folder);
  });
  return {
    settled: async ({ key }, signal) => settled(pathOf(storage.folder, key), options.settleMs, signal),
    wouldTake: async (key, path) => isAbsolute(path) && leadsTo(path, storage.folder + key),
    async remove(expected, signal) {
      signal.throwIfAborted();
      try {
        return await remove(storage, expected, options, signal);
      } catch (error) {
        throw folderError(error, "delete", storage.folder + expected.key);
      }
    },
  };
}
