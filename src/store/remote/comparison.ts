import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import Database from "better-sqlite3";
import type { GraphView } from "../../ledger/graph-view.js";
import { splitNquad } from "../../rdf/statement.js";
import type { Difference } from "../store.js";
import type { Endpoint } from "./endpoint.js";
import { readGraph } from "./read-graph.js";

const digest = (line: string) => createHash("sha256").update(line).digest().subarray(0, 16);

/** The store against the ledger. Neither need fit in memory: what was seen and found is kept on disk. */
export class Comparison {
  // With no name, SQLite makes a temporary file and unlinks it at once, so not even a crash leaves it behind.
  readonly #db = new Database("");

  constructor() {
    this.#db.exec(`
      PRAGMA journal_mode = OFF;
      CREATE TABLE held (digest BLOB PRIMARY KEY) WITHOUT ROWID;
      CREATE TABLE found (kind TEXT NOT NULL, nquad TEXT NOT NULL);
      BEGIN`);
  }

  async run(endpoint: Endpoint, view: GraphView, signal: AbortSignal): Promise<void> {
    const hold = this.#db.prepare("INSERT OR IGNORE INTO held VALUES (?)");
    const isHeld = this.#db.prepare("SELECT 1 FROM held WHERE digest = ?");
    const note = this.#db.prepare("INSERT INTO found VALUES (?, ?)");

    for (const graph of new Set(Object.values(view.graphs()).flat())) {
      for await (const batch of readGraph(endpoint, graph, signal)) {
        for (const { canonical, spelled } of batch) {
          if (view.asserts(splitNquad(canonical).triple, graph)) hold.run(digest(canonical));
          else note.run("leftover", spelled);
        }
      }
    }
    for (const lines of view.quads()) {
      for (const line of lines) if (!isHeld.get(digest(line))) note.run("missing", line);
      await setImmediate();
      signal.throwIfAborted();
    }
  }

  differences(): Iterable<Difference> {
    return this.#db.prepare<[], Difference>("SELECT kind, nquad FROM found").iterate();
  }

  close(): void {
    this.#db.close();
  }
}
