import type { Readable } from "node:stream";

export interface Listed {
  /** Below the storage's root, with "/" between folders. Never normalised. */
  key: string;
  /** Changes whenever the content may have. S3: ETag and size. Folder: size, mtime and ctime. */
  version: string;
  size: number;
  /** Whole milliseconds. On S3 only a listing's is exact: never compare it with one from `stat` or `read`. */
  modifiedMs: number;
  /** Set when the entry is there but can never be read, such as a name that is not UTF-8. Says why. */
  unreadable?: string;
}

/** The version and size are those of the bytes in `body`, whatever a listing said before. */
export interface Reading extends Listed {
  /** S3 user metadata, with lower-case names and no "x-amz-meta-". Empty for folders. */
  metadata: Record<string, string>;
  /** Ends only after exactly `size` bytes of that one version. Otherwise it throws. */
  body: AsyncIterable<Buffer>;
}

/** Which keys a listing covers. */
export interface Scope {
  recursive: boolean;
  include: readonly string[];
  exclude: readonly string[];
  /** Key prefixes (each ending in "/") to leave out: an archive or data folder inside the source. */
  without: readonly string[];
  /** The one key, when the source is a single file. */
  only?: string;
  /** Also list what is otherwise passed over (hidden files, node_modules, `.keep`), as an archive's listing must. */
  hidden?: boolean;
}

/**
 * An S3 prefix or a local folder. Methods retry what is worth retrying, and then throw a QuadmillError.
 * A full local disk has the code "disk_full".
 */
export interface ObjectStorage {
  /** Ends in "/". The IRI of an object's location is this plus `encodeKey(key)`. */
  readonly root: string;

  /**
   * Yields each key in scope once, in pages, in an order that depends on the keys alone.
   * Throws if anything was missed (after yielding all that it could), so that a partial listing never
   * looks like removals.
   */
  list(scope: Scope, signal: AbortSignal): AsyncIterable<Listed[]>;

  /** Undefined only if the object is known not to be there; a missing bucket or root folder throws. */
  stat(key: string, signal: AbortSignal): Promise<Listed | undefined>;

  /**
   * Hands the object's current content to `consume`, which is called afresh if the body breaks or the object
   * changes under it. Undefined if the object is not there. Errors of `consume`'s own pass through as they are.
   */
  read<T>(
    key: string,
    consume: (reading: Reading) => Promise<T>,
    signal: AbortSignal,
  ): Promise<T | undefined>;

  /**
   * Stores exactly `size` bytes durably, or nothing at all: not if the stream throws (even after its last
   * byte), nor if the process dies. `open` is called again for a retry. Memory is bounded at any size.
   * Resolves to false, writing nothing, if the key is taken.
   */
  write(key: string, size: number, open: () => Readable, signal: AbortSignal): Promise<boolean>;
}

/** What an object must still be for it to be deleted. */
export interface Expected {
  key: string;
  version: string;
  sha256: string;
  /** The id of the source that deletes it, for a held file's record. */
  owner?: string;
}

/** Deletes source objects without ever destroying bytes other than those that were read. */
export interface Remover {
  /** Waits until the object is safe to read for deletion. False if it is still being written: leave it. */
  settled(listed: Listed, signal: AbortSignal): Promise<boolean>;

  /** Whether deleting an object can bring an older version of its key to the surface. */
  readonly uncoversVersions?: boolean;

  /** "changed": the key holds something else, which was left alone. "missing": it was not there. */
  remove(expected: Expected, signal: AbortSignal): Promise<"deleted" | "changed" | "missing">;
}

export interface RemoverOptions {
  /** Check and then delete, on an S3 server that offers no guard. */
  allowUnguarded: boolean;
  /** How long a local file must have been still. */
  settleMs: number;
  /** How long a deleted local file waits in the holding folder. */
  holdMs?: number;
  /** Writes no probe, so a server without a guard goes unnoticed. `remove` throws. */
  dryRun?: boolean;
}

export interface Input {
  storage: ObjectStorage;
  /** The key, when the path names a single file. The storage is then its folder. */
  only?: string;
  /** A folder's st_dev, which changes when it is unmounted. */
  device?: string;
}
