import type { Database } from "./database.js";
import { duplicateRows } from "./graph/duplicates.js";

/** Each query counts the rows that break one rule of the ledger. */
const RULES = {
  "objects have no File": `SELECT count(*) FROM objects o JOIN profiles p ON p.id = o.profile_id JOIN graphs g ON g.iri = p.graph
    WHERE linked_to IS NULL AND NOT EXISTS (SELECT 1 FROM files WHERE graph_id = g.id AND sha256 = o.sha256)`,
  "Files have no object": `SELECT count(*) FROM (SELECT g.iri, sha256 FROM files JOIN graphs g ON g.id = graph_id
    EXCEPT SELECT graph, sha256 FROM objects JOIN profiles p ON p.id = profile_id
    EXCEPT SELECT graph, m.sha256 FROM members m JOIN objects o ON o.id = object_id JOIN profiles p ON p.id = profile_id)`,
  "members have no object or no File": `SELECT count(*) FROM members m WHERE NOT EXISTS (
    SELECT 1 FROM objects o JOIN profiles p ON p.id = o.profile_id JOIN graphs g ON g.iri = p.graph
      JOIN files f ON f.graph_id = g.id WHERE o.id = m.object_id AND f.sha256 = m.sha256)`,
  "objects name a copy that is not on record": `SELECT count(*) FROM objects o WHERE archive IS NOT NULL
    AND NOT EXISTS (SELECT 1 FROM copies WHERE sha256 = o.sha256 AND archive = o.archive)`,
  "objects are listed wrongly among their file's duplicates": `WITH
    listed AS (SELECT DISTINCT sha256 FROM duplicates), due AS MATERIALIZED (${duplicateRows("IN listed")})
    SELECT count(*) FROM (SELECT * FROM due EXCEPT SELECT * FROM duplicates)
    UNION ALL SELECT count(*) FROM (SELECT * FROM duplicates EXCEPT SELECT * FROM due)`,
  "results that objects hold are missing":
    "SELECT count(*) FROM links WHERE result_id NOT IN (SELECT id FROM results)",
  "answers that results hold are missing":
    "SELECT count(*) FROM answer_holds WHERE answer_id NOT IN (SELECT id FROM answers)",
  "triples of rules are missing from their graphs": `SELECT count(*) FROM rule_triples t JOIN rules r ON r.id = rule_id
    WHERE NOT EXISTS (SELECT 1 FROM shared WHERE graph_id = (SELECT id FROM graphs WHERE iri = r.graph) AND triple = t.triple)`,
  "fragments are held by other objects than counted": `SELECT count(*) FROM (
      SELECT graph_id, result_id, -holders AS n FROM fragments UNION ALL
      SELECT g.id, result_id, 1 FROM links JOIN objects o ON o.id = object_id
        JOIN profiles p ON p.id = o.profile_id JOIN graphs g ON g.iri = p.graph WHERE published
    ) GROUP BY graph_id, result_id HAVING sum(n) != 0`,
};

/** What is wrong inside the ledger, a phrase for each broken rule. */
export function audit(db: Database): string[] {
  const damage = db.read(() => {
    // FTS5 would check its index against a list of segments that it cached before another process wrote. A
    // query makes it read the list again.
    db.value("SELECT rowid FROM chunk_words LIMIT 1");
    return db.values<string>("PRAGMA quick_check(5)").filter((line) => line !== "ok");
  });
  if (damage.length > 0) return damage;
  return Object.entries(RULES).flatMap(([rule, sql]) => {
    const count = db.values<number>(sql).reduce((sum, n) => sum + n, 0);
    return count > 0 ? `${count} ${rule}` : [];
  });
}
