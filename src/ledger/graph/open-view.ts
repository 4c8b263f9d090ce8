import { provenanceGraph } from "../../rdf/iri.js";
import { ANY_TRIPLE, tripleFilter, type TriplePattern } from "../../rdf/pattern.js";
import { nquad, splitNquad, type Triple } from "../../rdf/statement.js";
import { Database, paged } from "../database.js";
import { DERIVED, fileOwner, nodesOwner, objectOwner, type Owner, provenanceOf } from "./derived.js";
import type { GraphView } from "./graph-view.js";
import { allGraphs, findGraph, type Graph, graphsInUse } from "./graphs.js";
import { isShared, ownershipTest, sharedTriples, unshared } from "./shared.js";
import { pastQuads } from "../history/past-quads.js";
import { beforeHistory, seqOfPoint, startOf } from "../history/points.js";
import { Tables } from "../tables/tables.js";

const BATCH_CHARS = 1_000_000;
const FEW_OBJECTS = 10_000;
const FILES_PAGE = 1000;

/** An empty view, if the folder has no ledger yet. */
export const openView = (dataDir: string): GraphView =>
  viewOf(Database.open(dataDir, { create: false }), dataDir);

/** On a connection that is open already, so that it sees that connection's transaction. */
export function viewOf(db: Database, dataDir: string): GraphView {
  const tables = new Tables(db);
  const { log, sources } = tables;
  const withRole = (role: Graph["role"]) =>
    graphsInUse(db).flatMap((graph) => (graph.role === role ? graph.iri : []));
  const quads: GraphView["quads"] = function* (only, patterns = [ANY_TRIPLE]) {
    for (const graph of allGraphs(db))
      if (graphFilter(only)(graph.iri)) yield* batches(triplesOf(db, graph, patterns), graph.iri);
  };
  return {
    ledgerId: db.value<string>("SELECT id FROM ledger")!,
    freeze() {
      db.run("BEGIN");
      log.head(); // A transaction gets its snapshot at its first read.
      return () => void (db.sqlite.open && db.run("COMMIT"));
    },
    head: () => log.head(),
    changesAfter: (position, options) => log.after(position, options),
    fidelityAfter: ({ seq }) => log.fidelityAfter(seq),
    seqOfPoint: (point) => seqOfPoint(db, dataDir, point),
    asOf(seq) {
      const start = startOf(db);
      if (seq < start.seq) throw beforeHistory("By now, that point", start);
      const everHad = (role: Graph["role"]) =>
        allGraphs(db).flatMap((graph) => (graph.role === role ? graph.iri : []));
      return {
        graphs: () => ({
          sources: everHad("source"),
          named: everHad("named"),
          provenance: everHad("provenance"),
        }),
        quads(only, patterns = [ANY_TRIPLE]) {
          const [isRead, matches] = [graphFilter(only), tripleFilter(patterns)];
          return pastQuads(quads(only, patterns), log.entriesAfter(seq), (line) => {
            const { triple, graph } = splitNquad(line);
            return isRead(graph) && matches(triple);
          });
        },
      };
    },
    files: () =>
      paged<string[]>((last) => {
        const next = (graph: Graph) => filesAfter(db, graph, last?.at(-1));
        const page = [...new Set(allGraphs(db).flatMap(next))].sort().slice(0, FILES_PAGE);
        return page.length > 0 ? [page] : [];
      }),
    quads,
    asserts(triple, iri) {
      const graph = findGraph(db, iri);
      if (!graph) return false;
      if (isShared(db, graph, triple) || ownershipTest(db)(graph, triple)) return true;
      const [described, sha256] = [describedBy(db, graph), /^<urn:sha256:([0-9a-f]{64})/.exec(triple)?.[1]];
      return Boolean(described && sha256 && provenanceOf(db, described, sha256).includes(triple));
    },
    imports(triple, iri) {
      const graph = findGraph(db, iri);
      return graph !== undefined && isShared(db, graph, triple);
    },
    witness(iri) {
      const graph = findGraph(db, iri);
      const oldest = db.get<{ sha256: string; iri: string }>(
        `SELECT sha256, iri FROM objects WHERE id = (
           SELECT min((SELECT min(id) FROM objects WHERE profile_id = profiles.id)) FROM profiles WHERE graph = ?)`,
        iri,
      );
      const [triple] = graph && oldest ? objectOwner(db, graph, oldest.sha256, oldest.iri).triples() : [];
      return triple;
    },
    size: () => tables.size(),
    graphs: () => ({
      sources: withRole("source"),
      named: withRole("named"),
      provenance: withRole("provenance"),
    }),
    ruleGraphs: () => tables.rules.all().flatMap(({ graph }) => graph ?? []),
    sources: () =>
      sources.all().map(({ name, root, settings }) => ({ name, root, graph: settings.graph_name })),
    close: () => void db.sqlite.close(),
  };
}

const graphFilter = (only: Parameters<GraphView["quads"]>[0]) =>
  typeof only === "function" ? only : (graph: string) => (only ?? graph) === graph;

/** The source graph that this provenance graph describes. */
function describedBy(db: Database, graph: Graph): Graph | undefined {
  if (graph.role !== "provenance") return undefined;
  return findGraph(db, graph.iri.slice(0, -provenanceGraph("").length));
}

const agree = (a?: string, b?: string) => a === undefined || b === undefined || a === b;

/** The patterns that a triple of this kind could match. */
const meeting = (patterns: readonly TriplePattern[], kind: TriplePattern[]) =>
  patterns.filter(({ predicate, object }) =>
    kind.some((said) => agree(said.predicate, predicate) && agree(said.object, object)),
  );

function* triplesOf(db: Database, graph: Graph, patterns: readonly TriplePattern[]): Generator<Triple> {
  if (patterns.length === 0) return;
  const isWanted = tripleFilter(patterns);
  const described = describedBy(db, graph);
  if (described && meeting(patterns, DERIVED.provenance).length > 0) {
    for (const sha256 of filesOf(db, described)) yield* provenanceOf(db, described, sha256).filter(isWanted);
  }
  if (graph.role === "source") {
    for (const owner of ownersOf(db, graph, patterns))
      yield* unshared(db, owner, [...owner.triples()].filter(isWanted));
  }
  for (const triple of sharedTriples(db, graph)) if (isWanted(triple)) yield triple;
}

function filesAfter(db: Database, graph: Graph, sha256 = ""): string[] {
  const sql = `SELECT sha256 FROM files WHERE graph_id = ? AND sha256 > ? ORDER BY sha256 LIMIT ${FILES_PAGE}`;
  return db.values(sql, graph.id, sha256);
}

const filesOf = (db: Database, graph: Graph) => paged<string>((last) => filesAfter(db, graph, last));

/** Leaves out the owners that cannot have a triple that matches. */
function* ownersOf(db: Database, graph: Graph, patterns: readonly TriplePattern[]): Generator<Owner> {
  const ofFiles = meeting(patterns, DERIVED.file);
  const ofObjects = meeting(patterns, DERIVED.object);
  // A step may say anything of its nodes.
  const ofNodes = db.value("SELECT 1 FROM fragments WHERE graph_id = ?", graph.id) ? patterns : [];
  const mayMatch = ({ prefix }: Owner, wanted: readonly TriplePattern[]) =>
    wanted.some(({ subject }) => subject?.startsWith(prefix) ?? true);
  const predicates = new Set(ofFiles.map(({ predicate }) => predicate?.slice(1, -1)));
  const wants = (predicate: string) => predicates.has(undefined) || predicates.has(predicate);

  for (const sha256 of ofFiles.length + ofNodes.length > 0 ? filesOf(db, graph) : []) {
    const [file, nodes] = [fileOwner(db, graph, sha256, wants), nodesOwner(db, graph, sha256)];
    if (mayMatch(file, ofFiles)) yield file;
    if (mayMatch(nodes, ofNodes)) yield nodes;
  }
  if (ofObjects.length === 0) return;
  for (const { sha256, iri } of objectsOf(db, graph)) {
    const object = objectOwner(db, graph, sha256, iri);
    if (mayMatch(object, ofObjects)) yield object;
  }
}

/** A graph with few objects has them sorted, so that a thousand such graphs do not each go through all objects. */
function objectsOf(db: Database, graph: Graph): Iterable<{ sha256: string; iri: string }> {
  const byProfile = "profiles CROSS JOIN objects INDEXED BY objects_by_profile";
  const where = "ON profiles.id = profile_id WHERE graph = ?";
  const many = db.value(`SELECT 1 FROM ${byProfile} ${where} LIMIT 1 OFFSET ${FEW_OBJECTS}`, graph.iri);
  return paged((last) =>
    db.all(
      `SELECT DISTINCT sha256, iri FROM ${many ? "objects CROSS JOIN profiles" : byProfile} ${where}
       AND (sha256, iri) > (?, ?) ORDER BY sha256, iri LIMIT 1000`,
      graph.iri,
      last?.sha256 ?? "",
      last?.iri ?? "",
    ),
  );
}

function* batches(triples: Iterable<Triple>, graph: string): Generator<string[]> {
  let [batch, chars] = [[] as string[], 0];
  for (const triple of triples) {
    batch.push(nquad(triple, graph));
    chars += triple.length;
    if (chars < BATCH_CHARS) continue;
    yield batch;
    [batch, chars] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
