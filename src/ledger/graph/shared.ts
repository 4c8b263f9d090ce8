// Quads that fragments of different files can share. Each is counted, and leaves with the last fragment that asserts
// it.
import type { Triple } from "../../rdf/statement.js";
import { type Database, paged } from "../database.js";
import { type Owner, ownerOf } from "./derived.js";
import type { Graph } from "./graphs.js";

export function isShared(db: Database, graph: Graph, triple: Triple): boolean {
  return db.value("SELECT 1 FROM shared WHERE graph_id = ? AND triple = ?", graph.id, triple) !== undefined;
}

/** Those of an owner's triples that no counted fragment also asserts. That happens when an export is imported again. */
export function unshared(db: Database, { graph, prefix }: Owner, triples: Triple[]): Triple[] {
  if (triples.length === 0) return triples;
  const any = db.value(
    "SELECT 1 FROM shared WHERE graph_id = ? AND triple > ? AND triple < ?",
    graph.id,
    prefix,
    `${prefix}\u{10FFFF}`,
  );
  return any ? triples.filter((triple) => !isShared(db, graph, triple)) : triples;
}

/** Adds (1) or removes (-1) one fragment's assertion of the triple. True if it was the first or the last. */
export function countAssertion(db: Database, graph: Graph, triple: Triple, sign: 1 | -1): boolean {
  const sole =
    sign > 0
      ? "INSERT OR IGNORE INTO shared VALUES (?, ?, 1)"
      : "DELETE FROM shared WHERE graph_id = ? AND triple = ? AND holders = 1";
  if (db.run(sole, graph.id, triple).changes > 0) return true;
  db.run("UPDATE shared SET holders = holders + ? WHERE graph_id = ? AND triple = ?", sign, graph.id, triple);
  return false;
}

export function sharedTriples(db: Database, graph: Graph): Iterable<Triple> {
  return paged<Triple>((last) =>
    db.values(
      "SELECT triple FROM shared WHERE graph_id = ? AND triple > ? ORDER BY triple LIMIT 2000",
      graph.id,
      last ?? "",
    ),
  );
}

/** Tells whether a triple's owner asserts it. Remembers the last owner, so it must not outlive a change of rows. */
export function ownershipTest(db: Database): (graph: Graph, triple: Triple) => boolean {
  let last: { owner: Owner; triples: Set<Triple> } | undefined;
  return (graph, triple) => {
    if (last?.owner.graph.id !== graph.id || !triple.startsWith(last.owner.prefix)) {
      const owner = ownerOf(db, graph, triple);
      if (!owner) return false;
      last = { owner, triples: owner.triples() };
    }
    return last.triples.has(triple);
  };
}
