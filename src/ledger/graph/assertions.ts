// Who asserts a quad, and what a file asserts. No table says so, since it would take a row for each quad and holder.
// Both are read from the fragments, and the counts in "shared" say when every holder has been found.
import { provenanceGraph } from "../../rdf/iri.js";
import { splitStatement, type Statement, type Triple } from "../../rdf/statement.js";
import type { Database } from "../database.js";
import { fileOwner, objectOwner, partOfTriples, provenanceOf } from "./derived.js";
import { allGraphs, type Graph } from "./graphs.js";
import { fragmentParts, renamesOf } from "./renames.js";

export interface Holder {
  by: "file" | "rule" | "resolve" | "run";
  graph: string;
  sha256?: string;
  /** Not set for what Quadmill itself says of a File or an Object. */
  step?: string;
  rule?: string;
}

/** The triples that begin with some terms: a subject, perhaps a predicate, perhaps an object. */
export interface Pattern {
  terms: string[];
  graph?: string;
}

interface Batch {
  graph: Graph;
  step?: string;
  statements: Statement[];
  /** Whether they are counted in "shared". */
  counted?: boolean;
}

const sourceGraphs = (db: Database) => allGraphs(db).filter(({ role }) => role === "source");

/** What Quadmill says of a file and of the objects that have it. */
function* descriptions(db: Database, graph: Graph, sha256: string): Generator<Batch> {
  yield { graph, statements: [...fileOwner(db, graph, sha256).triples()] };
  for (const iri of db.values<string>(
    "SELECT DISTINCT iri FROM objects WHERE sha256 = ? ORDER BY iri",
    sha256,
  ))
    yield { graph, statements: [...objectOwner(db, graph, sha256, iri).triples()] };
  // Once for each object, as they are counted.
  const holdings = db.all<{ sha256: string; container: string }>(
    `SELECT DISTINCT m.sha256, container, object_id FROM members m CROSS JOIN objects o ON o.id = object_id
       CROSS JOIN profiles p ON p.id = o.profile_id WHERE m.sha256 = ? AND p.graph = ?`,
    sha256,
    graph.iri,
  );
  yield { graph, statements: holdings.flatMap((member) => partOfTriples([member])), counted: true };
}

function* fragments(
  db: Database,
  graph: Graph,
  sha256: string,
  kinds: readonly ("nodes" | "shared")[],
): Generator<Batch> {
  const renames = renamesOf(db, graph, sha256);
  const sql = "SELECT result_id, step_id FROM fragments WHERE graph_id = ? AND sha256 = ? ORDER BY step_id";
  for (const { result_id, step_id } of db.all<{ result_id: number; step_id: string }>(
    sql,
    graph.id,
    sha256,
  )) {
    for (const kind of kinds) {
      for (const statements of fragmentParts(db, result_id, kind, renames))
        yield { graph, step: step_id, statements, counted: kind === "shared" };
    }
  }
}

function* batchesOf(db: Database, graph: Graph, sha256: string): Generator<Batch> {
  yield* descriptions(db, graph, sha256);
  yield* fragments(db, graph, sha256, ["nodes", "shared"]);
}

/** In an order that stays the same while the file's fragments do. Repeats are dropped only within a batch. */
export function* assertedBy(
  db: Database,
  sha256: string,
): Generator<{ triple: Triple; graph: string; step?: string }> {
  for (const source of sourceGraphs(db)) {
    for (const { step, statements } of batchesOf(db, source, sha256)) {
      for (const statement of new Set(statements)) {
        const { triple, graph = source.iri } = splitStatement(statement);
        yield { triple, graph, step };
      }
    }
  }
}

/** The search for one pattern. It must not outlive the read transaction in which it is made. */
export class HolderSearch {
  readonly #sources: Graph[];
  /** The matching triples are those from the first of these to the second. */
  readonly #range: [string, string];
  /** Counted assertions whose holder has not been found yet. */
  #missing = 0;
  /** The holders that are not files. */
  readonly others: Holder[] = [];

  constructor(
    private readonly db: Database,
    private readonly pattern: Pattern,
  ) {
    const start = pattern.terms.join(" ");
    this.#range = pattern.terms.length === 3 ? [start, start] : [`${start} `, `${start}!`];
    this.#sources = sourceGraphs(db);
    for (const graph of allGraphs(db)) if (this.#wants(graph.iri)) this.#countIn(graph);
  }

  /** Each file's holders, in the order of hashes, from the first after this one. */
  *files(after: string): Generator<Holder[]> {
    // A file's nodes, blank nodes and objects have its hash in their IRIs.
    const named = new Map(this.#namedFiles().map((sha256) => [sha256, this.#inFile(sha256, true)]));
    const all =
      "SELECT DISTINCT sha256 FROM fragments WHERE graph_id IN (SELECT id FROM graphs) AND sha256 > ?";
    const others = this.#missing > 0 ? this.db.values<string>(all, after) : [];
    for (const sha256 of [...new Set([...named.keys(), ...others])].sort()) {
      const holders = named.get(sha256) ?? (this.#missing > 0 ? this.#inFile(sha256, false) : []);
      if (sha256 > after && holders.length > 0) yield holders;
    }
  }

  #wants = (graph: string) => this.pattern.graph === undefined || this.pattern.graph === graph;

  #matches = (triple: Triple) => triple >= this.#range[0] && triple <= this.#range[1];

  #countIn({ id, iri: graph, role }: Graph): void {
    const { db } = this;
    const sum = "SELECT total(holders) FROM shared WHERE graph_id = ? AND triple BETWEEN ? AND ?";
    const counted = db.value<number>(sum, id, ...this.#range)!;
    if (counted === 0) return;
    if (role === "provenance") return void this.others.push({ by: "run", graph });

    const rules = db.all<{ name: string; count: number }>(
      `SELECT name, count(*) AS count FROM rules CROSS JOIN rule_triples ON rule_id = rules.id
       WHERE graph = ? AND triple BETWEEN ? AND ? GROUP BY name`,
      graph,
      ...this.#range,
    );
    for (const { name } of rules) this.others.push({ by: "rule", graph, rule: name });
    const entities = "SELECT triples FROM resolved_entities WHERE graph_id = ? AND instr(triples, ?)";
    const resolved = db
      .values<string>(entities, id, this.#range[0])
      .flatMap((triples) => triples.split("\n").filter(this.#matches));
    if (resolved.length > 0) this.others.push({ by: "resolve", graph });
    this.#missing += rules.reduce((left, { count }) => left - count, counted - resolved.length);
  }

  #namedFiles(): string[] {
    const iris = this.pattern.terms.filter((term) => term.startsWith("<")).join(" ");
    return [...iris.matchAll(/:([0-9a-f]{64})\b|#([0-9a-f]{16})>/g)].flatMap(([, whole, digits]) =>
      whole
        ? [whole]
        : this.db.values<string>(
            "SELECT DISTINCT sha256 FROM objects WHERE sha256 > ? AND sha256 < ?",
            digits,
            `${digits}g`,
          ),
    );
  }

  /** Only a file that the pattern names can assert a match without counting it. */
  #inFile(sha256: string, isNamed: boolean): Holder[] {
    const { db } = this;
    const found = new Map<string, Holder>();
    const add = (graph: string, step?: string) =>
      found.set(`${graph} ${step ?? ""}`, { by: "file", graph, sha256, step });
    for (const source of this.#sources) {
      const batches = isNamed ? batchesOf(db, source, sha256) : fragments(db, source, sha256, ["shared"]);
      for (const { step, statements, counted } of batches) {
        for (const statement of statements) {
          if (!statement.startsWith(this.#range[0])) continue;
          const { triple, graph = source.iri } = splitStatement(statement);
          if (!this.#matches(triple) || !this.#wants(graph)) continue;
          if (counted) this.#missing--;
          add(graph, step);
        }
      }
      const provenance = provenanceGraph(source.iri);
      if (isNamed && this.#wants(provenance) && provenanceOf(db, source, sha256).some(this.#matches))
        add(provenance);
    }
    return [...found.values()];
  }
}
