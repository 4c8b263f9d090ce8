import { access, constants, realpath, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { codeOf, Refusal } from "../../errors.js";
import { realPath } from "../location.js";
import type { Input } from "../storage.js";
import { ifAbsent, isAbsent, reasonOf } from "./errors.js";
import { FolderStorage } from "./folder-storage.js";

export function refusalOf(error: unknown, doing: string, path: string): Refusal {
  if (error instanceof Refusal) return error;
  const details = { cause: error };
  if (isAbsent(error)) return new Refusal("folder_not_found", `${path}: no such folder or file.`, details);
  const code = ["EACCES", "EPERM", "EROFS"].includes(codeOf(error) ?? "") ? "access_denied" : "bad_location";
  return new Refusal(code, `${path}: cannot ${doing}: ${reasonOf(error)}.`, details);
}

export async function openFolderInput(path: string, wasFile: boolean): Promise<Input> {
  try {
    const stats = await (wasFile ? stat(path).catch(ifAbsent) : stat(path));
    if (stats && !stats.isFile() && !stats.isDirectory()) {
      throw new Refusal("bad_location", `${path}: neither a folder nor a regular file.`);
    }
    // A link to a file keeps its own name, so that deletion takes the link and not its target.
    const only = stats?.isDirectory() ? undefined : basename(path);
    const folder = await realpath(only === undefined ? path : dirname(path));
    if (only === undefined) await access(folder, constants.R_OK | constants.X_OK);
    const device = String((await stat(folder, { bigint: true })).dev);
    return { storage: new FolderStorage(folder, { device }), only, device };
  } catch (error) {
    throw refusalOf(error, "read", path);
  }
}

export async function openFolderArchive(path: string): Promise<FolderStorage> {
  const folder = realPath(path);
  try {
    let nearest = folder;
    while (!(await stat(nearest).catch(ifAbsent))) nearest = dirname(nearest);
    if (!(await stat(nearest)).isDirectory()) {
      throw new Refusal("bad_location", `${path}: cannot be an archive, because ${nearest} is not a folder.`);
    }
    await access(nearest, constants.W_OK | constants.X_OK);
  } catch (error) {
    throw refusalOf(error, "write", path);
  }
  return new FolderStorage(folder, { mayBeAbsent: true });
}
