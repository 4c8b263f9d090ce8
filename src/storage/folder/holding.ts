// A deleted file first waits in a holding folder, in case a writer still has it open.
//
// Each has a record, `<ms>-<uuid>.json`, in the root's holding folder, and is itself renamed to `<ms>-<uuid>`.
// The record is on disk before the file moves and goes after the file has, so a crash can leave a record
// without a file, but never a file that nobody knows how to put back.
import { randomUUID } from "node:crypto";
import { link, lstat, opendir, readFile, rename, rm, rmdir, unlink } from "node:fs/promises";
import { basename, dirname, extname, join } from "node:path";
import { codeOf } from "../../errors.js";
import { HOLDING_FOLDER } from "../scope.js";
import type { HeldFile, Swept } from "../storage.js";
import { cannotLink, makeFolder, syncFolder, writeNew } from "./durable.js";
import { folderError, ifAbsent } from "./errors.js";
import { hasHash, MAX_NAME_BYTES, pathOf } from "./files.js";

/** A younger record without a file may belong to a deletion that another process is making now. */
const ORPHAN_AFTER_MS = 60_000;

interface HeldRecord extends HeldFile {
  /** It is a symbolic link, which has no bytes to lose. Its target is never touched. */
  link?: boolean;
  /** It is on another mount than the root, so it waits in a holding folder beside where it was. */
  beside?: boolean;
}

export interface Held extends HeldRecord {
  id: string;
  path: string;
}

const recordPath = (root: string, id: string) => join(root, HOLDING_FOLDER, `${id}.json`);

function locate(root: string, id: string, record: HeldRecord): Held {
  const home = dirname(pathOf(root, record.key));
  return { ...record, id, path: join(record.beside ? home : root, HOLDING_FOLDER, id) };
}

/** Moves a file out of the source. Undefined if it was not there. */
export async function hold(root: string, record: HeldRecord): Promise<Held | undefined> {
  const held = locate(root, `${Date.now()}-${randomUUID()}`, record);
  const source = pathOf(root, record.key);
  const holding = join(root, HOLDING_FOLDER);
  await makeFolder(holding);
  if (record.beside) await makeFolder(dirname(held.path));
  try {
    await writeNew(recordPath(root, held.id), JSON.stringify(record));
    await syncFolder(holding);
    await rename(source, held.path);
  } catch (error) {
    // Over NFS, a rename can report an error although it was done.
    if (!(await lstat(held.path).catch(ifAbsent))) {
      await rm(recordPath(root, held.id), { force: true });
      if (codeOf(error) === "EXDEV" && !record.beside) return hold(root, { ...record, beside: true });
      if (!(await lstat(source).catch(ifAbsent))) return undefined;
      throw error;
    }
  }
  await Promise.all([syncFolder(dirname(held.path)), syncFolder(dirname(source)).catch(ifAbsent)]);
  return held;
}

/** "a/b.pdf" becomes "a/b.restored-1f0c2a9e.pdf", or lands in the root if `inRoot`. */
function spareKey({ key, id }: Held, inRoot: boolean): string {
  const name = basename(key);
  const extension = extname(name).length <= 16 ? extname(name) : "";
  const ending = `.restored-${id.slice(-8)}${extension}`;
  const stem = [...name.slice(0, name.length - extension.length)];
  while (Buffer.byteLength(stem.join("") + ending) > MAX_NAME_BYTES) stem.pop();
  return (inRoot ? "" : key.slice(0, -name.length)) + stem.join("") + ending;
}

/** A link, unlike a rename, never replaces a newer file. True also if an earlier try got this far. */
async function linkBack(held: string, path: string): Promise<boolean> {
  try {
    await link(held, path);
    return true;
  } catch (error) {
    if (cannotLink(error)) return false;
    if (codeOf(error) !== "EEXIST") throw error;
    const [ours, theirs] = await Promise.all([held, path].map((each) => lstat(each, { bigint: true })));
    return ours?.ino === theirs?.ino;
  }
}

/** Puts a held file back, under a spare name if its own is taken. Resolves to its key. */
export async function restore(root: string, held: Held): Promise<string> {
  const home = pathOf(root, held.key);
  const homeless = await makeFolder(dirname(home)).then(
    () => false,
    (error: unknown) => {
      // A file has taken the name of one of its folders.
      if (codeOf(error) === "EEXIST" || codeOf(error) === "ENOTDIR") return true;
      throw error;
    },
  );
  const linked = !homeless && (await linkBack(held.path, home));
  const key = linked ? held.key : spareKey(held, homeless);
  if (!linked) await rename(held.path, pathOf(root, key));
  await syncFolder(dirname(pathOf(root, key)));
  if (linked) await unlink(held.path);
  await forget(root, held);
  return key;
}

async function forget(root: string, held: Held): Promise<void> {
  await syncFolder(dirname(held.path));
  await rm(recordPath(root, held.id), { force: true });
  if (held.beside) await rmdir(dirname(held.path)).catch(() => {});
}

async function readRecord(root: string, id: string): Promise<Held> {
  const text = await readFile(recordPath(root, id), "utf8");
  try {
    return locate(root, id, JSON.parse(text) as HeldRecord);
  } catch {
    // A crash cut the record short, before its file was moved. If there is a file even so, it is put back.
    return locate(root, id, { key: `restored-${id}`, sha256: "" });
  }
}

async function release(root: string, held: Held, ageMs: number, swept: Swept, signal: AbortSignal) {
  const stats = await lstat(held.path).catch(ifAbsent);
  if (!stats) {
    // If its holding folder is missing, the file's disk is unmounted. Keep the record for when it is back.
    if (ageMs >= ORPHAN_AFTER_MS) await forget(root, held).catch(ifAbsent);
  } else if (stats.isSymbolicLink() ? held.link : await hasHash(held.path, held.sha256, signal)) {
    await unlink(held.path);
    await forget(root, held);
    swept.unlinked++;
  } else {
    swept.restored.push(await restore(root, held));
  }
}

/**
 * Releases the caller's held files whose deadline has passed. `holdMs` is used for records that have no deadline.
 * `root` ends in "/". A file that cannot be dealt with stays held, and is reported after the others.
 */
export async function sweep(
  root: string,
  holdMs: number,
  signal: AbortSignal,
  mayRelease: (record: HeldRecord, ageMs: number) => boolean,
): Promise<Swept> {
  const swept: Swept = { unlinked: 0, restored: [] };
  const holding = join(root, HOLDING_FOLDER);
  let failure: unknown;
  try {
    for await (const { name } of (await opendir(holding).catch(ifAbsent)) ?? []) {
      signal.throwIfAborted();
      const [, id, heldAtMs] = /^((\d+)-[\da-f-]+)\.json$/.exec(name) ?? [];
      const ageMs = Date.now() - Number(heldAtMs);
      if (id === undefined) continue;
      try {
        const held = await readRecord(root, id).catch(ifAbsent);
        if (held && Date.now() >= (held.until_ms ?? Number(heldAtMs) + holdMs) && mayRelease(held, ageMs))
          await release(root, held, ageMs, swept, signal);
      } catch (error) {
        failure ??= folderError(error, "release the held file", join(holding, id));
      }
    }
  } catch (error) {
    throw folderError(error, "list", holding);
  }
  if (failure) throw failure as Error;
  return swept;
}
