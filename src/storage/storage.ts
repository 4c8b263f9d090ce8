import type { Readable } from "node:stream";
import type { AzureConfig } from "../config/kinds/azure.js";
import type { S3Config, SourceConfig } from "../config/schema.js";

/** The time of an object whose source gives none. The time of reading would make the graph depend on history. */
export const UNKNOWN_TIME_MS = 0;

export interface Listed {
  /** Below the storage's root, with "/" between folders. Never normalised, and never empty. */
  key: string;
  /**
   * Changes whenever the content may have. S3: ETag and size. Folder: size, mtime and ctime. Left out where only a
   * read can tell: the object is then read in every run, and if it proves not to be there, that is a removal.
   */
  version?: string;
  size?: number;
  /** Whole milliseconds. On S3 only a listing's is exact: never compare it with one from `stat` or `read`. */
  modifiedMs?: number;
  /** Set when the entry is there but can never be read, such as a name that is not UTF-8. Says why. */
  unreadable?: string;
  /** The content, where it comes with the listing. `read` is then not called. Give a `version` too, such as its hash. */
  content?: Buffer | string;
  /** These two go with `content`, and are as in a Reading. */
  mediaType?: string;
  metadata?: Record<string, string>;
  /** A tombstone: the key's object is removed, in the same batch of edits as its neighbours in the listing. */
  removed?: boolean;
}

/** All that a file system or a bucket knows of an object without reading it. */
export interface Stat extends Listed {
  version: string;
  size: number;
  modifiedMs: number;
}

/** The version and size are those of the bytes in `body`, whatever a listing said before. */
export interface Reading {
  key: string;
  /** Left out, like the time and type: that of the listing, or else the hash of the bytes. */
  version?: string;
  size?: number;
  modifiedMs?: number;
  /** What the source says that the bytes are, with no parameters. It counts for more than the key's extension. */
  mediaType?: string;
  /** S3 user metadata, with lower-case names and no "x-amz-meta-". Empty for folders. */
  metadata: Record<string, string>;
  /** Ends only after all the bytes of that one version, which are `size` if that is given. Otherwise it throws. */
  body: AsyncIterable<Buffer>;
  /** Nothing else uses the body's chunks, so its consumer may move them to another thread. */
  givesChunks?: boolean;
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

/** A source's settings. `input_path` has no secret in it; `secretLocation(settings)` is for connecting. */
export type SourceSettings = Pick<SourceConfig, "input_path"> & Partial<SourceConfig>;

/** How to reach each kind of object storage: a source's own settings, or else the default ones. */
export interface Access {
  s3?: S3Config;
  azure?: AzureConfig;
}

export interface ConnectorOptions extends Access {
  settings: SourceSettings;
  /** What files that the settings name are relative to. */
  baseDir?: string;
  /** Gives a module's default export, or throws a Refusal. */
  loadPlugin?: (path: string) => Promise<unknown>;
}

export interface OpenOptions extends ConnectorOptions {
  /** It was a single file at its last run. If it is not there now, it is still taken for one, so its removal is seen. */
  wasFile?: boolean;
  /** It has been run at this location, and was no single file. */
  wasListing?: boolean;
}

/** One kind of place that a source can read, chosen by the scheme of its location. open.ts lists them. */
export interface Connector {
  /**
   * The root IRI that a source has as a folder or prefix: its identity. It need not exist. Sources are the same if
   * these are equal, and overlap if one starts with the other. `settings` may be as the ledger remembers them.
   */
  rootOf(location: string, settings: SourceSettings): string;

  /** Checks that a source can be reached, or throws a Refusal. `location` is `settings.input_path`. */
  open(location: string, options: OpenOptions, signal: AbortSignal): Promise<Input>;

  /**
   * For reading by key outside a run, given the root that `open` gave. It checks nothing, and is never closed, so it
   * keeps no connection open. Unless its kind can be an archive, the root is always that of `options.settings`.
   */
  at(root: string, options: ConnectorOptions): Reader;

  /** Keys are not the paths of files: one may end in "/", and no name, such as ".keep", is passed over. */
  readonly anyKey?: boolean;
  /** Names that start with ".", and node_modules, are listed only if `include` spells them out. */
  readonly hidesDotNames: boolean;
  /**
   * True if an object's time is always when it was written, and no copy can keep an older one. Times then order a
   * key's versions.
   */
  readonly timesFollowWrites: boolean;
}

/** One kind of place that can be an archive. */
export interface ArchiveKind<Settings = S3Config> {
  /** Checks that it can be reached, or throws a Refusal. A folder need not exist: the first write makes it. */
  open(location: string, settings: Settings | undefined, signal: AbortSignal): Promise<ArchiveStorage>;
  /** Checks nothing. */
  at(root: string, settings?: Settings): ArchiveStorage;
}

/**
 * The objects at one location. Methods retry what is worth retrying, and then throw a QuadmillError.
 * A full local disk has the code "disk_full".
 */
export interface Reader {
  /** Ends in "/". The IRI of an object's location is `locationAt(root, key)`. */
  readonly root: string;

  /** Content comes only with a listing, and `stat` and `read` throw. See listing-only.ts. */
  readonly listingOnly?: boolean;

  /**
   * Yields each key in scope once, in pages, in an order that depends on the keys alone.
   * Throws if anything was missed (after yielding all that it could), so that a partial listing never
   * looks like removals.
   */
  list(scope: Scope, signal: AbortSignal): AsyncIterable<Listed[]>;

  /**
   * In place of `list`: what has changed since a cursor, up to now, with each key once. Giving an entry a second time,
   * after a kill, must do no harm.
   */
  changes?(scope: Scope, since: Since, signal: AbortSignal): AsyncIterable<Changes>;

  /** Resolves once `changes` would have something after this cursor. */
  awaitChanges?(cursor: string, signal: AbortSignal): Promise<void>;

  /** What `list` would now give for this key, at a cost that does not grow with the source. Otherwise as `stat`. */
  lookUp?(key: string, signal: AbortSignal): Promise<Listed | undefined>;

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

  /** As `read`, where the source can be asked whether it still has a version. It then sends no content. */
  readIfChanged?<T>(
    key: string,
    version: string,
    consume: (reading: Reading) => Promise<T>,
    signal: AbortSignal,
  ): Promise<T | "unchanged" | undefined>;

  /** Called once on the reader that `open` gave, however the run ends, also if it is refused. */
  close?(): Promise<void>;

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

export interface Since {
  /** Left out: from the beginning. */
  cursor?: string;
  /** The versions of earlier entries that are wanted again, if the source still has them. */
  again: Iterable<string>;
}

export interface Changes {
  entries: Listed[];
  /** Where to go on from, once these entries and all before them are committed. */
  cursor?: string;
  /** What the source lost before it could be read, each as the start of a sentence. */
  gaps?: string[];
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
  /**
   * No listing of it is ever complete, as with a feed or a topic. A key that is not listed counts as still there, and
   * the archive records each object, since only there can a rebuild find it.
   */
  partial?: boolean;
}
