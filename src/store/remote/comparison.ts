import { createHash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import Database from "better-sqlite3";
import type { GraphView } from "../../ledger/graph/graph-view.js";
import { fileIri } from "../../rdf/iri.js";
import { qm } from "../../rdf/vocabulary.js";
import { Snapshot } from "../snapshot.js";
import type { Endpoint } from "./endpoint.js";
import { readGraph } from "./read-graph.js";

/** A quad of the ledger's that the store lacks, or one in our graphs there that no fragment asserts. */
export interface Difference {
  kind: "missing" | "leftover";
  nquad: string;
}

const CONTENT = `<${qm("content")}>`;
const OUR_FILES = `<${fileIri("")}`;

const digest = (line: string) => createHash("sha256").update(line).digest().subarray(0, 16);

/** Compares the store with the ledger. Its working data is on disk, so neither has to fit in memory. */
export class Comparison {
  // With no name, SQLite makes a temporary file and unlinks it at once, so not even a crash leaves it behind.
  readonly #db = new Database("");

  constructor() {
    this.#db.exec(`
      PRAGMA journal_mode = OFF;
      CREATE TABLE asserted (digest BLOB PRIMARY KEY, in_store INTEGER NOT NULL DEFAULT 0) WITHOUT ROWID;
      CREATE TABLE linked (subject TEXT PRIMARY KEY) WITHOUT ROWID;
      CREATE TABLE found (kind TEXT NOT NULL, nquad TEXT NOT NULL);
      BEGIN`);
  }

  async run(endpoint: Endpoint, view: GraphView, signal: AbortSignal): Promise<void> {
    const snapshot = new Snapshot(view);
    try {
      const graphs = new Set(Object.values(view.graphs()).flat());
      const batches = await snapshot.copy(() => view.quads(), signal);
      snapshot.thaw();
      await this.#compare(endpoint, graphs, batches, signal);
    } finally {
      snapshot.close();
    }
  }

  async #compare(
    endpoint: Endpoint,
    graphs: Set<string>,
    batches: Iterable<string[]>,
    signal: AbortSignal,
  ): Promise<void> {
    const expect = this.#db.prepare("INSERT OR IGNORE INTO asserted (digest) VALUES (?)");
    const markInStore = this.#db.prepare("UPDATE asserted SET in_store = 1 WHERE digest = ?");
    const isMissing = this.#db.prepare("SELECT 1 FROM asserted WHERE digest = ? AND NOT in_store");
    const note = this.#db.prepare("INSERT INTO found VALUES (?, ?)");
    const link = this.#db.prepare("INSERT OR IGNORE INTO linked VALUES (?)");
    const isLinked = this.#db.prepare("SELECT 1 FROM linked WHERE subject = ?");

    await eachQuad(batches, signal, (line) => {
      expect.run(digest(line));
      const [, predicate, object] = line.split(" ", 3);
      if (predicate === CONTENT && !object?.startsWith(OUR_FILES)) link.run(object);
    });
    for (const graph of graphs) {
      for await (const batch of readGraph(endpoint, graph, signal)) {
        for (const { canonical, spelled } of batch) {
          if (markInStore.run(digest(canonical)).changes > 0) continue;
          // If an object links to another program's File in place of ours, that File is no leftover.
          if (!isLinked.get(canonical.split(" ", 1)[0])) note.run("leftover", spelled);
        }
      }
    }
    if (!this.#db.prepare("SELECT 1 FROM asserted WHERE NOT in_store").get()) return;
    await eachQuad(batches, signal, (line) => isMissing.get(digest(line)) && note.run("missing", line));
  }

  differences(): Iterable<Difference> {
    return this.#db.prepare<[], Difference>("SELECT kind, nquad FROM found").iterate();
  }

  close(): void {
    this.#db.close();
  }
}

async function eachQuad(
  batches: Iterable<string[]>,
  signal: AbortSignal,
  visit: (line: string) => unknown,
): Promise<void> {
  for (const lines of batches) {
    for (const line of lines) visit(line);
    await setImmediate();
    signal.throwIfAborted();
  }
}
