import type { Readable } from "node:stream";
import type { S3Config } from "../config/schema.js";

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

/** One kind of place that a source can read, chosen by the scheme of its location. open.ts lists them. */
export interface Connector {
  /** The root IRI that a location has as a folder or prefix. It need not exist. */
  rootOf(location: string): string;

  /**
   * Checks that a source can be reached, or throws a Refusal. With `wasFile`, a location that is no longer there
   * is still taken for a single file, so that its removal can be seen.
   */
  open(location: string, options: { s3?: S3Config; wasFile?: boolean }, signal: AbortSignal): Promise<Input>;

  /** Checks nothing. */
  at(root: string, s3?: S3Config): Reader;

  /** Names that start with ".", and node_modules, are listed only if `include` spells them out. */
  readonly hidesDotNames: boolean;
  /**
   * True if an object's time is always when it was written, and no copy can keep an older one. Times then order a
   * key's versions.
   */
  readonly timesFollowWrites: boolean;
}

/** One kind of place that can be an archive. */
export interface ArchiveKind {
  /** Checks that it can be reached, or throws a Refusal. A folder need not exist: the first write makes it. */
  open(location: string, s3: S3Config | undefined, signal: AbortSignal): Promise<ArchiveStorage>;
  /** Checks nothing. */
  at(root: string, s3?: S3Config): ArchiveStorage;
}

/**
 * The objects at one location. Methods retry what is worth retrying, and then throw a QuadmillError.
 * A full local disk has the code "disk_full".
 */
export interface Reader {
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

  /** Finds a safe way to delete, or throws a Refusal. Left out where there is none. */
  openRemover?(options: RemoverOptions, signal: AbortSignal): Promise<Remover>;

  /**
   * Where deleted files first wait in a holding folder: unlinks those whose time has come and that the caller
   * `mayRelease`, and puts back any of them that changed. `holdMs` serves for files with no deadline of their own.
   */
  sweepHeld?(
    holdMs: number,
    signal: AbortSignal,
    mayRelease?: (file: HeldFile, ageMs: number) => boolean,
  ): Promise<Swept>;
}

export interface HeldFile {
  key: string;
  sha256: string;
  /** When it may be unlinked, and the source that deleted it. Format 1 has neither. */
  until_ms?: number;
  source_id?: string;
}

export interface Swept {
  unlinked: number;
  /** The keys under which changed files went back. */
  restored: string[];
}

/** A place that Quadmill also writes to: an archive, or the place through which large results reach workers. */
export interface ArchiveStorage extends Reader {
  /** True if it can be unmounted at any moment. A write would then go to the disk under the mount point. */
  readonly canBeUnmounted: boolean;

  /**
   * Stores exactly `size` bytes durably, or nothing at all: not if the stream throws (even after its last
   * byte), nor if the process dies. `open` is called again for a retry. Memory is bounded at any size.
   * Resolves to false, writing nothing, if the key is taken.
   */
  write(key: string, size: number, open: () => Readable, signal: AbortSignal): Promise<boolean>;

  /** Removes a scratch object with no guard; with no key, all of them. Throws anywhere but in a scratch folder. */
  discard(key: string | undefined, signal: AbortSignal): Promise<void>;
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

  /** Whether deleting an object can make an older version of its key visible. */
  readonly uncoversVersions?: boolean;

  /** Whether deleting the key would take the file at `path` too: they are one, or a link or a mount makes them one. */
  wouldTake(key: string, path: string): Promise<boolean>;

  /** "changed": the key has other content, which was left alone. "missing": it was not there. */
  remove(expected: Expected, signal: AbortSignal): Promise<"deleted" | "changed" | "missing">;
}

export interface RemoverOptions {
  /** Check and then delete, on an S3 server that offers no guard. */
  allowUnguarded: boolean;
  /** How long a local file must have gone unchanged. */
  settleMs: number;
  /** How long a deleted local file waits in the holding folder. */
  holdMs?: number;
  /** Writes no probe, so a server without a guard goes unnoticed. `remove` throws. */
  dryRun?: boolean;
}

export interface Input {
  storage: Reader;
  /** The key, when the path names a single file. The storage is then its folder. */
  only?: string;
  /** A folder's st_dev, which changes when it is unmounted. */
  device?: string;
}
