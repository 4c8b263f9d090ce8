import { setImmediate } from "node:timers/promises";
import Sqlite from "better-sqlite3";
import type { GraphView } from "../ledger/graph/graph-view.js";
import { pack, unpack } from "../ledger/packing.js";

/** Copies stay in memory up to this size, so that most snapshots need no file. */
const MEMORY_CHARS = 4_000_000;

/**
 * The ledger at one moment, for a reader that will wait on a network or a consumer. SQLite's WAL grows for as long
 * as a view is frozen, so such a reader first calls `copy` for all that it needs, and then `thaw`.
 */
export class Snapshot {
  #thaw?: () => void;
  /** A copy failed, so its items are read from the view, which must stay frozen until `close`. */
  #pinned = false;
  #file?: Sqlite.Database;
  #chars = 0;

  constructor(view: GraphView) {
    this.#thaw = view.freeze();
  }

  /** Copies the items, which must be JSON values. The copy can be read any number of times until `close`. */
  async copy<Item>(read: () => Iterable<Item>, signal?: AbortSignal): Promise<Iterable<Item>> {
    const kept: (() => string)[] = [];
    for (const item of read()) {
      const stored = this.#store(JSON.stringify(item));
      if (!stored) {
        // Let the WAL grow instead: users must be able to read their graph even when the temporary folder is full.
        this.#pinned = true;
        return { [Symbol.iterator]: () => read()[Symbol.iterator]() };
      }
      kept.push(stored);
      // The ledger is read synchronously, so let the event loop handle signals and requests in between.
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

  /** Returns a function that reads the text back, or undefined if the temporary folder has no room for it. */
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

/** A function of its own, since a closure made inside `#store` would keep the text in memory. */
function rowReader(file: Sqlite.Database, { lastInsertRowid }: Sqlite.RunResult): () => string {
  return () =>
    unpack(file.prepare("SELECT data FROM kept WHERE rowid = ?").pluck().get(lastInsertRowid) as Buffer);
}
