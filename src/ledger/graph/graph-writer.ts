// Keeps the change log exact while a commit changes rows. The graph is the union of what owners derive and
// what is counted, and each method here leaves the log equal to that union before the next one starts.
import { provenanceGraph } from "../../rdf/iri.js";
import { nquad, splitStatement, type Statement, type Triple } from "../../rdf/statement.js";
import { ChangeWriter } from "./change-log.js";
import type { Database } from "../database.js";
import type { Owner } from "./derived.js";
import type { ChangedFile, Stamp } from "./graph-view.js";
import { ensureGraph, type Graph } from "./graphs.js";
import { countAssertion, ownershipTest, unshared } from "./shared.js";

export class GraphWriter {
  /** The net change outside the provenance graphs. */
  readonly quads = { added: 0, removed: 0 };
  readonly #log: ChangeWriter;
  readonly #graphs = new Map<string, Graph>();

  constructor(
    private readonly db: Database,
    stamp: Stamp,
  ) {
    this.#log = new ChangeWriter(db, stamp);
  }

  graph(iri: string): Graph {
    let graph = this.#graphs.get(iri);
    if (!graph) this.#graphs.set(iri, (graph = ensureGraph(this.db, iri, "named")));
    return graph;
  }

  /** Runs `change`, which may alter the rows behind these owners, and logs how their triples differ after it. */
  watching<T>(owners: Owner[], change: () => T): T {
    const before = owners.map((owner) => owner.triples());
    const result = change();
    owners.forEach((owner, index) => {
      const [was, is] = [before[index]!, owner.triples()];
      const left = [...was].filter((triple) => !is.has(triple));
      const came = [...is].filter((triple) => !was.has(triple));
      for (const triple of unshared(this.db, owner, left)) this.#note(owner.graph, triple, -1);
      for (const triple of unshared(this.db, owner, came)) this.#note(owner.graph, triple, 1);
    });
    return result;
  }

  count(graph: Graph, batches: Iterable<Statement[]>, sign: 1 | -1): void {
    const isOwned = ownershipTest(this.db);
    for (const batch of batches) {
      for (const statement of batch) {
        const { triple, graph: named } = splitStatement(statement);
        const target = named === undefined ? graph : this.graph(named);
        if (countAssertion(this.db, target, triple, sign) && !isOwned(target, triple))
          this.#note(target, triple, sign);
      }
    }
  }

  /** For triples that one row alone derives in the provenance graph of `graph`. */
  provenance(graph: Graph, triples: Triple[], sign: 1 | -1): void {
    const iri = provenanceGraph(graph.iri);
    for (const triple of triples) this.#log.note(nquad(triple, iri), sign);
  }

  finish(files: readonly ChangedFile[]): void {
    this.#log.flush(files);
  }

  #note(graph: Graph, triple: Triple, sign: 1 | -1): void {
    const undone = this.#log.note(nquad(triple, graph.iri), sign);
    if (graph.role === "provenance") return;
    if (undone) this.quads[sign > 0 ? "removed" : "added"]--;
    else this.quads[sign > 0 ? "added" : "removed"]++;
  }
}
