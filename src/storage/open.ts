// The way in to storage: from a path or a root IRI to an ObjectStorage or a Remover.
import type { S3Config } from "../config/schema.js";
import { FolderStorage } from "./folder/folder-storage.js";
import { type HeldRecord, sweep, type Swept } from "./folder/holding.js";
import { openFolderArchive, openFolderInput } from "./folder/open.js";
import { leadsTo, openFolderRemover } from "./folder/remover.js";
import { displayPath, isS3, parseS3 } from "./location.js";
import { Bucket } from "./s3/bucket.js";
import { openS3Archive, openS3Input } from "./s3/open.js";
import { openS3Remover } from "./s3/remover.js";
import { S3Storage } from "./s3/s3-storage.js";
import { RECORDS_FOLDER } from "./scope.js";
import type { Input, ObjectStorage, Remover, RemoverOptions } from "./storage.js";

export { displayPath, rootOf } from "./location.js";

/**
 * Checks that a source can be reached, or throws a Refusal. With `wasFile`, a path that is no longer there
 * is still taken for a single file, so that its removal can be seen.
 */
export async function openInput(
  path: string,
  { s3, wasFile = false }: { s3?: S3Config; wasFile?: boolean },
  signal: AbortSignal,
): Promise<Input> {
  return isS3(path) ? openS3Input(path, s3, wasFile, signal) : openFolderInput(path, wasFile);
}

/** Like `openInput`, but a folder need not exist: it is empty until the first write makes it. */
export async function openArchive(
  path: string,
  { s3 }: { s3?: S3Config },
  signal: AbortSignal,
): Promise<ObjectStorage> {
  return isS3(path) ? openS3Archive(path, s3, signal) : openFolderArchive(path);
}

/** Checks nothing. A missing folder throws on use, unless it is one for our records: those are made on demand. */
export function storageAt(root: string, s3?: S3Config): ObjectStorage {
  const path = displayPath(root, "");
  if (!isS3(root)) return new FolderStorage(path, { mayBeAbsent: path.includes(`/${RECORDS_FOLDER}/`) });
  const { bucket, key } = parseS3(path);
  return new S3Storage(new Bucket(bucket, s3), key);
}

/** Finds a safe way to delete from a storage that this module opened, or throws a Refusal. */
export async function openRemover(
  storage: ObjectStorage,
  options: RemoverOptions,
  signal: AbortSignal,
): Promise<Remover> {
  let remover: Remover;
  if (storage instanceof S3Storage) remover = await openS3Remover(storage, options, signal);
  else if (storage instanceof FolderStorage) remover = await openFolderRemover(storage, options);
  else throw new TypeError(`${storage.root} was not opened by openInput or storageAt`);
  if (!options.dryRun) return remover;
  return { ...remover, remove: () => Promise.reject(new TypeError("A dry run deletes nothing")) };
}

/** Whether deleting the object would take the copy with it: they are one key, or a link or a mount makes them one. */
export async function wouldTakeCopy(
  object: { storage: ObjectStorage; key: string },
  copy: { storage: ObjectStorage; key: string },
): Promise<boolean> {
  const [own, its] = [displayPath(object.storage.root, object.key), displayPath(copy.storage.root, copy.key)];
  return isS3(own) || isS3(its) ? own === its : leadsTo(its, own);
}

/** Unlinks the files whose hold has ended, and puts back those of them that changed. */
export async function sweepHeld(
  storage: ObjectStorage,
  holdMs: number,
  signal: AbortSignal,
  isOurs: (record: HeldRecord, ageMs: number) => boolean = () => true,
): Promise<Swept> {
  if (isS3(storage.root)) return { unlinked: 0, restored: [] };
  return sweep(displayPath(storage.root, ""), holdMs, signal, isOurs);
}
