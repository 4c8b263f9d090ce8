import { access, constants, realpath, stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { Refusal } from "../../errors.js";
import { displayPath, folderRoot, realPath } from "../location.js";
import { RECORDS_FOLDER } from "../scope.js";
import type { ArchiveKind, Connector, Input } from "../storage.js";
import { ifAbsent, refusalOf } from "./errors.js";
import { FolderStorage } from "./folder-storage.js";
import { FOLDER_NAMING } from "./walk.js";

/** A missing folder throws on use, unless it is one for our records: those are made on demand. */
function folderAt(root: string): FolderStorage {
  const path = displayPath(root, "");
  return new FolderStorage(path, { mayBeAbsent: path.includes(`/${RECORDS_FOLDER}/`) });
}

export const folderConnector: Connector = {
  ...FOLDER_NAMING,
  timesFollowWrites: false,
  rootOf: (path) => folderRoot(realPath(path)),
  open: (path, { wasFile = false }) => openFolderInput(path, wasFile),
  at: folderAt,
};

export const folderArchives: ArchiveKind = { open: openFolderArchive, at: folderAt };

async function openFolderInput(path: string, wasFile: boolean): Promise<Input> {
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

async function openFolderArchive(path: string): Promise<FolderStorage> {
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
