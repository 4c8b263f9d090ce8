import { provenanceGraph } from "../../rdf/iri.js";
import type { Database } from "../database.js";

export interface Graph {
  id: number;
  iri: string;
  /** "named": only an RDF file named it. */
  role: "source" | "named" | "provenance";
}

export const allGraphs = (db: Database): Graph[] => db.all<Graph>("SELECT * FROM graphs ORDER BY id");

/** Leaves out the graphs that no source or file uses any more. Another program may be using those by now. */
export function graphsInUse(db: Database): Graph[] {
  const graphs = db.all<Graph & { used: number }>(
    `SELECT *, EXISTS (SELECT 1 FROM shared WHERE graph_id = graphs.id)
       OR iri IN (SELECT graph FROM profiles) AS used FROM graphs ORDER BY id`,
  );
  const described = new Set(
    graphs.flatMap(({ iri, role, used }) => (used && role === "source" ? provenanceGraph(iri) : [])),
  );
  return graphs.filter(({ iri, role, used }) => used || (role === "provenance" && described.has(iri)));
}

export const findGraph = (db: Database, iri: string): Graph | undefined =>
  db.get<Graph>("SELECT * FROM graphs WHERE iri = ?", iri);

/** Call it inside a transaction. */
export function ensureGraph(db: Database, iri: string, role: Graph["role"]): Graph {
  const known = findGraph(db, iri);
  if (known && (role === "named" || known.role === role)) return known;
  return db.get<Graph>(
    `INSERT INTO graphs VALUES (?, (SELECT ifnull(max(id), 0) + 1 FROM graphs), ?)
     ON CONFLICT (iri) DO UPDATE SET role = excluded.role RETURNING *`,
    iri,
    role,
  )!;
}
