import { setImmediate } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import type { GraphView } from "../ledger/graph/graph-view.js";
import { pack, unpack } from "../ledger/packing.js";

/** What is kept stays in memory up to this size, so that most snapshots need no file. */
const MEMORY_CHARS = 4_000_000;

/**
 * One moment's state of the ledger, for a reader that will wait on a network or a consumer. SQLite cannot reuse its
 * WAL while a view is frozen, so such a reader first has `keep` copy all that it needs, and then calls `thaw`.
 */
export class Snapshot {
  #thaw?: () => void;
  /** Something could not be copied, and is read from the frozen view. */
  #pinned = false;
  #file?: Sqlite.Database;
  #chars = 0;

  constructor(view: GraphView) {
    this.#thaw = view.freeze();
  }

  /** The items, which must be JSON values. They can be read any number of times until `close`. */
  async keep<Item>(read: () => Iterable<Item>, signal?: AbortSignal): Promise<Iterable<Item>> {
    const kept: (() => string)[] = [];
    for (const item of read()) {
      const stored = this.#store(JSON.stringify(item));
      if (!stored) {
        // A longer WAL is the lesser harm: a full disk must not stand between users and their graph.
        this.#pinned = true;
        return { [Symbol.iterator]: () => read()[Symbol.iterator]() };
      }
      kept.push(stored);
      // The ledger is read synchronously; a signal or a request needs a turn of the event loop.
      await setImmediate();
      signal?.throwIfAborted();
    }
    return {
      *[Symbol.iterator]() {
        for (const json of kept) yield JSON.parse(json()) as Item;
      },
    };
  }

  thaw(): void {
    if (this.#pinned) return;
    this.#thaw?.();
    this.#thaw = undefined;
  }

  close(): void {
    this.#file?.close();
    this.#pinned = false;
    this.thaw();
  }

  /** A way to get the text back, or undefined if the temporary folder cannot take it. */
  #store(json: string): (() => string) | undefined {
    if ((this.#chars += json.length) <= MEMORY_CHARS) return () => json;
    try {
      // With no name, SQLite makes a temporary file and unlinks it at once, so not even a crash leaves it behind.
      this.#file ??= new Sqlite("").exec("PRAGMA cache_size = -2000; CREATE TABLE kept (data BLOB NOT NULL)");
      return rowReader(this.#file, this.#file.prepare("INSERT INTO kept VALUES (?)").run(pack(json)));
    } catch (error) {
      if (error instanceof Sqlite.SqliteError) return undefined;
      throw error;
    }
  }
}

/** Apart from `#store`, whose closures would keep the text in memory. */
function rowReader(file: Sqlite.Database, { lastInsertRowid }: Sqlite.RunResult): () => string {
  return () =>
    unpack(file.prepare("SELECT data FROM kept WHERE rowid = ?").pluck().get(lastInsertRowid) as Buffer);
}
