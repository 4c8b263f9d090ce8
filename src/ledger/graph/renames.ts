// `resolve` never changes a result. It gives a file a list of IRIs to replace, and the file's fragments are read
// through that list. So taking a merge back is exact.
import { splitStatement, splitTriple, type Statement } from "../../rdf/statement.js";
import { rdf, schema } from "../../rdf/vocabulary.js";
import type { Database } from "../database.js";
import { fromJson } from "../packing.js";
import { readParts } from "../tables/parts.js";
import type { Graph } from "./graphs.js";

/** From an entity's IRI to its resolved entity's, both in angle brackets. */
export type Renames = Record<string, string>;

export const ENTITY_PREFIX = "<urn:quadmill:entity:";
const TYPE = `<${rdf("type")}>`;
const ENDS = [`<${rdf("subject")}>`, `<${rdf("object")}>`];
const CLASSES = ["Person", "Organization", "Place"].map((kind) => `<${schema(kind)}>`);

export function renamesOf(db: Database, graph: Graph, sha256: string): Renames | undefined {
  const sql = "SELECT renames FROM resolved_files WHERE graph_id = ? AND sha256 = ?";
  return fromJson(db.value<string | null>(sql, graph.id, sha256) ?? null);
}

/** A merge makes nonsense of a fact between its two names, such as a company that owns itself. */
const becomeOne = (a: string, b: string, renames: Renames) =>
  a !== b && (renames[a] ?? a) === (renames[b] ?? b);

/** The `rdf:Statement` nodes of such facts. A node's triples may be in parts of either kind. */
function collapsedNodes(db: Database, resultId: number, renames: Renames): Set<string> {
  const [firstEnd, collapsed] = [new Map<string, string>(), new Set<string>()];
  for (const kind of ["nodes", "shared"] as const)
    for (const batch of readParts(db, resultId, kind)) {
      for (const statement of batch) {
        const [node, predicate, end] = splitTriple(statement);
        if (!ENDS.includes(predicate)) continue;
        if (becomeOne(firstEnd.get(node) ?? end, end, renames)) collapsed.add(node);
        firstEnd.set(node, end);
      }
    }
  return collapsed;
}

function renamed(statement: Statement, renames: Renames, collapsed: Set<string>): Statement[] {
  if (collapsed.has(statement.slice(0, statement.indexOf(" ")))) return [];
  // Another graph is resolved on its own.
  if (!statement.includes(ENTITY_PREFIX) || splitStatement(statement).graph !== undefined) return [statement];
  const [subject, predicate, object] = splitTriple(statement);
  // The resolved entity states its own class, which may not be this file's.
  if (subject in renames && predicate === TYPE && CLASSES.includes(object)) return [];
  if (becomeOne(subject, object, renames)) return [];
  return [`${renames[subject] ?? subject} ${predicate} ${renames[object] ?? object}`];
}

/** One kind of a result's statements, as its fragment has them. */
export function* fragmentParts(
  db: Database,
  resultId: number,
  kind: "nodes" | "shared",
  renames: Renames | undefined,
): Generator<Statement[]> {
  const collapsed = renames && collapsedNodes(db, resultId, renames);
  for (const batch of readParts(db, resultId, kind))
    yield collapsed ? batch.flatMap((statement) => renamed(statement, renames, collapsed)) : batch;
}
