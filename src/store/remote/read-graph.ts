import type { Quad } from "n3";
import { codeOf, PermanentError } from "../../errors.js";
import { nquad, stringTerm } from "../../rdf/statement.js";
import type { Endpoint } from "./endpoint.js";
import { isMarkerQuad } from "./marker.js";
import type { ResultTerm } from "./result-rows.js";

/** A quad in the store, as a line of N-Quads in two spellings. */
export interface StoredQuad {
  canonical: string;
  /** As the store spells it, which is how it has to be deleted. */
  spelled: string;
}

/**
 * Streams a graph, without markers and without quads that no ledger could contain, such as those with a blank
 * node. It asks by SELECT, since servers build a CONSTRUCT's whole result before they send any of it.
 */
export async function* readGraph(
  endpoint: Endpoint,
  graph: string,
  signal: AbortSignal,
): AsyncIterable<StoredQuad[]> {
  const [{ DataFactory }, { resultRows }, spell] = await Promise.all([
    import("n3"),
    import("./result-rows.js"),
    loadSpeller(),
  ]);
  /** Undefined for a kind of term that no ledger has. */
  const termOf = (term: ResultTerm | undefined) => {
    if (term?.type === "bnode" || term?.type === "triple" || term?.["its:dir"]) return undefined;
    if (typeof term?.value !== "string") throw endpoint.unreadableRow();
    if (term.type === "uri") return DataFactory.namedNode(term.value);
    // "typed-literal" is from a draft of the format, which Virtuoso follows.
    if (term.type !== "literal" && term.type !== "typed-literal") throw endpoint.unreadableRow();
    const datatype = term.datatype ? DataFactory.namedNode(term.datatype) : undefined;
    return DataFactory.literal(term.value, term["xml:lang"] || datatype);
  };

  const form = new URLSearchParams({ query: `SELECT ?s ?p ?o { GRAPH <${graph}> { ?s ?p ?o } }` });
  // Not TSV, which is smaller: RDF4J and Blazegraph leave strings unquoted there, so they can pass for other terms.
  const accept = "application/sparql-results+json";
  const { body } = await endpoint.retrying(signal, () => endpoint.query(form, { accept, signal }));
  for await (const rows of resultRows(endpoint, body)) {
    const quads = rows.flatMap((row) => {
      const [subject, predicate, object] = [row?.s, row?.p, row?.o].map(termOf);
      return (subject && predicate && object && spell({ subject, predicate, object } as Quad, graph)) ?? [];
    });
    const data = quads.filter(({ canonical }) => !isMarkerQuad(canonical));
    if (data.length > 0) yield data;
  }
}

/** Loads a function that gives both spellings of a quad, or undefined if no ledger could contain it. */
export async function loadSpeller(): Promise<(quad: Quad, graph: string) => StoredQuad | undefined> {
  const { toStatement } = await import("../../rdf/canonical.js");
  const refuse = () => {
    throw new PermanentError("invalid_quad", "The ledger holds no blank nodes.");
  };
  return (quad, graph) => {
    const { subject, predicate, object } = quad;
    try {
      const canonical = nquad(toStatement({ subject, predicate, object } as Quad, refuse), graph);
      if (object.termType !== "Literal" || !canonical.endsWith(`> <${graph}> .`))
        return { canonical, spelled: canonical };
      const literal = `${stringTerm(object.value)}^^<${object.datatype.value}>`;
      return { canonical, spelled: nquad(`<${subject.value}> <${predicate.value}> ${literal}`, graph) };
    } catch (error) {
      if (codeOf(error) === "invalid_quad") return undefined;
      throw error;
    }
  };
}
