// What a graph says of a File comes from the first of its objects there. The indexes of objects and members do not
// know graphs, so finding that one may take a step for each duplicate in another graph. Only a file with many objects
// is worth more rows: it is listed here, and then with all of its objects.
import type { Database } from "../database.js";
import type { Graph } from "./graphs.js";

const MANY = 16;

const IS_LISTED = "SELECT 1 FROM duplicates WHERE sha256 = :sha256";
const PROFILE = "CROSS JOIN profiles p ON p.id = o.profile_id CROSS JOIN graphs g ON g.iri = p.graph";

/** The rows that the table has for the files whose hash meets a condition, if they are listed. */
export const duplicateRows = (hash: string, ofObjects = "", ofMembers = ""): string => `
  SELECT o.sha256, g.id, iif(o.linked_to IS NULL, 'own', 'linked'), o.iri, o.id, p.processor, o.archive IS NOT NULL
  FROM objects o ${PROFILE} WHERE o.sha256 ${hash} ${ofObjects}
  UNION ALL SELECT m.sha256, g.id, 'member', m.iri, o.id, p.processor, 0
  FROM members m CROSS JOIN objects o ON o.id = m.object_id ${PROFILE} WHERE m.sha256 ${hash} ${ofMembers}`;

const INSERT = "INSERT OR IGNORE INTO duplicates";
const LIST_ALL = INSERT + duplicateRows("= :sha256");
const LIST_ONE =
  INSERT + duplicateRows("= :sha256", "AND o.id = :id", "AND m.iri = :iri AND m.object_id = :id");

const TO_LIST = `SELECT CASE WHEN EXISTS (${IS_LISTED}) THEN 'one'
  WHEN (SELECT 1 FROM objects WHERE sha256 = :sha256 LIMIT 1 OFFSET ${MANY})
    OR (SELECT 1 FROM members WHERE sha256 = :sha256 LIMIT 1 OFFSET ${MANY}) THEN 'all' END`;

/** Call it once the object and its members are saved, with the hashes of all those. */
export function listObject(db: Database, { id, iri }: { id: number; iri: string }, hashes: string[]): void {
  for (const sha256 of hashes) {
    const which = db.value(TO_LIST, { sha256 });
    if (which === "one") db.run(LIST_ONE, { sha256, id, iri });
    else if (which === "all") db.run(LIST_ALL, { sha256 });
  }
}

/** Call it when an object is deleted, and before one that has changed is listed again. */
export function unlistObject(db: Database, id: number): void {
  db.run("DELETE FROM duplicates WHERE object_id = ?", id);
}

export const isListed = (db: Database, sha256: string): boolean => Boolean(db.value(IS_LISTED, { sha256 }));

const IN_GRAPH = "WHERE sha256 = ? AND graph_id = ?";
const FIRST = {
  own: `SELECT min(iri) FROM duplicates ${IN_GRAPH} AND kind = 'own'`,
  member: `SELECT min(iri) FROM duplicates ${IN_GRAPH} AND kind = 'member'`,
  archived: `SELECT min(iri) FROM duplicates INDEXED BY duplicates_archived ${IN_GRAPH} AND kind = 'own' AND archived`,
};

/** The IRI from which to look for the file's first such object in the graph. Null if it has none there. */
export function firstIri(
  db: Database,
  graph: Graph,
  sha256: string,
  such: keyof typeof FIRST,
): string | null {
  return isListed(db, sha256) ? db.value<string | null>(FIRST[such], sha256, graph.id)! : "";
}

export function processorsOfListed(db: Database, graph: Graph, sha256: string): string[] {
  const next = `SELECT min(processor) FROM duplicates INDEXED BY duplicates_by_processor
    ${IN_GRAPH} AND kind = ? AND processor > ?`;
  const found = new Set<string>();
  for (const kind of ["own", "member"])
    for (let last: string | undefined = ""; (last = db.value<string>(next, sha256, graph.id, kind, last));)
      found.add(last);
  return [...found];
}
